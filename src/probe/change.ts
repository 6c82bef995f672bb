import { isDeepStrictEqual } from "node:util";
import type { Form } from "../evidence/forms.ts";
import { isConnected } from "../openclaw/client.ts";
import type { GatewaySetup } from "../openclaw/config.ts";
import { gatewaySurface } from "../openclaw/forms.ts";
import type { Gateway } from "../openclaw/gateway.ts";
import { policyRevision } from "../openclaw/operator/sections.ts";
import type { Settings } from "../settings/load.ts";
import type { PluginConfig } from "../settings/schema.ts";
import { waitForOpenClawStable } from "../stack/stable.ts";
import type { Stack } from "../stack/stack.ts";
import { KitError } from "../system/errors.ts";
import { say, step } from "../system/progress.ts";
import { merge } from "../system/values.ts";
import { waitUntil } from "../system/waiting.ts";
import { callControl } from "./control.ts";

export type SetupChange = Partial<Pick<GatewaySetup, "agents" | "pluginConfig">>;

/** Makes the gateway have these agents and plugin settings. What it has already costs nothing. */
export async function ensureSetup(
  stack: Stack,
  { agents = {}, pluginConfig = {} }: SetupChange,
): Promise<"found" | "created"> {
  const { gateway, backing } = stack;
  const { setup, revision } = gateway;
  const wanted = {
    ...setup,
    agents: { ...setup.agents, ...agents },
    pluginConfig: merge(setup.pluginConfig, pluginConfig) as PluginConfig,
  };
  if (isDeepStrictEqual(wanted, setup)) return "found";
  await gateway.write(wanted);
  if (gateway.revision === revision) return "found";
  await settle(gateway, backing.settings);
  await proveChange(stack);
  return "created";
}

/** Switches the gateway to a form's surface, unless a turn can pick that for itself. */
export async function useForm(stack: Stack, form: Form): Promise<void> {
  const { gateway } = stack;
  const surface = gatewaySurface(gateway.release, form, gateway.setup.surface);
  if (surface === gateway.setup.surface) return;
  await gateway.write({ ...gateway.setup, surface });
  await proveChange(stack);
}

export function settle(gateway: Gateway, { stability: { windowSeconds, deadlineSeconds } }: Settings): Promise<void> {
  const onDrop = (): void => say("The gateway dropped, so the window starts again.");
  const wait = (): Promise<void> =>
    waitForOpenClawStable(gateway, { windowMs: windowSeconds * 1000, deadlineMs: deadlineSeconds * 1000, onDrop });
  return windowSeconds > 0 ? step(`Waiting for the gateway to stay connected for ${windowSeconds} s`, wait) : wait();
}

/**
 * Waits until a turn runs on the config as last written. Neither "connected" nor a 200 shows that: the gateway stays
 * ready while it applies a change, and some releases run a turn for any agent id. `refusal` may tell that it never will.
 */
export async function proveChange(stack: Stack, refusal?: () => string | undefined): Promise<void> {
  const { gateway, backing } = stack;
  const api = gateway.modelOf("openai/direct") ? "openai" : "ollama";
  let problem = "it was not connected";
  const hasArrived = async (): Promise<boolean> => {
    gateway.assertRunning();
    const reason = refusal?.();
    if (reason !== undefined) throw new KitError(`The gateway cannot apply a config change. ${reason}`);
    if (!(await isConnected(gateway))) return false;
    const answer = await callControl(stack, `${api}/${gateway.setup.surface}`);
    problem = "problem" in answer ? answer.problem : "Turns still run on the old config.";
    if ("problem" in answer) return false;
    return (
      (!gateway.setup.operator || answer.agentName === policyRevision(gateway.setup.operator)) &&
      answer.revisions.every((seen) => seen === gateway.revision) &&
      Object.keys(gateway.setup.agents).every((id) => answer.agents.includes(id))
    );
  };
  const { deadlineSeconds } = backing.settings.stability;
  if (await waitUntil(hasArrived, { deadlineMs: deadlineSeconds * 1000, intervalMs: 250 })) return;
  const reload = gateway
    .log()
    .filter((line) => /reload|invalid config/i.test(line))
    .slice(-3);
  throw new KitError(
    [`The gateway did not apply a config change within ${deadlineSeconds} s. ${problem}`, ...reload].join("\n  "),
  );
}
