import { isDeepStrictEqual } from "node:util";
import type { Form } from "../evidence/forms.ts";
import type { Setup } from "../hosts/session.ts";
import type { PluginConfig } from "../settings/schema.ts";
import { KitError, UsageError } from "../system/errors.ts";
import { say, step } from "../system/progress.ts";
import { merge } from "../system/values.ts";
import { waitUntil } from "../system/waiting.ts";
import { callControl } from "./control.ts";
import { setupOf, type Stack } from "./stack.ts";

export type SetupChange = Partial<Pick<Setup, "agents" | "pluginConfig">>;

/** Makes the session have these agents and plugin settings. What it has already costs nothing. */
export async function ensureSetup(
  stack: Stack,
  { agents = {}, pluginConfig = {} }: SetupChange,
): Promise<"found" | "created"> {
  const { config } = stack.session;
  const setup = setupOf(stack);
  const wanted = {
    ...setup,
    agents: merge(setup.agents, agents) as Setup["agents"],
    pluginConfig: merge(setup.pluginConfig, pluginConfig) as PluginConfig,
  };
  if (isDeepStrictEqual(wanted, setup)) return "found";
  if (!config) throw new UsageError(`The config of ${stack.facts.label} cannot be changed while it runs.`);
  if (!(await config.change(wanted))) return "found";
  await untilStable(stack);
  await proveChange(stack);
  return "created";
}

export async function useForm(stack: Stack, form: Form): Promise<void> {
  if (await stack.session.config?.prepareFor?.(form)) await proveChange(stack);
}

export async function untilStable({ session, resources, facts }: Stack): Promise<void> {
  if (!session.untilStable || (facts.isApp && !resources.settings.app?.ready)) return;
  const { windowSeconds, deadlineSeconds } = resources.settings.stability;
  const onDrop = (): void => say("The gateway dropped, so the window starts again.");
  const wait = async (): Promise<void> =>
    session.untilStable?.({ windowMs: windowSeconds * 1000, deadlineMs: deadlineSeconds * 1000, onDrop });
  await (windowSeconds > 0
    ? step(`Waiting for ${facts.isApp ? "the app" : "the gateway"} to stay connected for ${windowSeconds} s`, wait)
    : wait());
}

/** Waits until a turn runs on the config as last written. */
export async function proveChange(stack: Stack): Promise<void> {
  const { session, resources } = stack;
  let problem: string | undefined;
  const hasArrived = async (): Promise<boolean> => {
    const { ending } = session.state();
    if (ending) throw new KitError(ending);
    problem = await session.config?.whyPending?.((form) => callControl(stack, form));
    return problem === undefined;
  };
  const { deadlineSeconds } = resources.settings.stability;
  if (await waitUntil(hasArrived, { deadlineMs: deadlineSeconds * 1000, intervalMs: 250 })) return;
  const reload = session
    .log()
    .filter((line) => /reload|invalid config/i.test(line))
    .slice(-3);
  throw new KitError(
    [`The gateway did not apply a config change within ${deadlineSeconds} s. ${problem}`, ...reload].join("\n  "),
  );
}
