import { chooseForms } from "../hosts/forms.ts";
import type { Host } from "../hosts/host.ts";
import type { Plugin } from "../hosts/plugin.ts";
import { changesUsersStack, type RunningStack } from "../settings/attachment.ts";
import type { Settings } from "../settings/load.ts";
import { KitError, messageOf, UsageError } from "../system/errors.ts";
import { say, step } from "../system/progress.ts";
import { quoted } from "../system/values.ts";
import { sessionPlan } from "./boot.ts";
import { proveChange, untilStable } from "./change.ts";
import { callControl } from "./control.ts";
import { Driver } from "./driver.ts";
import { lookAt } from "./look.ts";
import { startResources } from "./resources.ts";
import { addPlugins } from "./secrets.ts";
import type { Stack } from "./stack.ts";

export interface AttachPlan {
  host: Host;
  settings: Settings;
  running: RunningStack;
  plugins: Plugin[];
  services: string[];
}

/** Joins a stack that somebody else runs. Whatever it lacks is named here, before any probe. */
export async function attachStack(plan: AttachPlan): Promise<Driver> {
  const { host, settings, running, plugins, services } = plan;
  assertAttachable(plan);
  const release = await host.attach?.(running, settings.environment.DISPATCH_PROBE_FORMS);
  if (!release) throw new UsageError("This host is no server, so a run cannot be attached to it.");

  const resources = await startResources(host, settings, services, {
    running: { ...running, workspace: release.workspace },
  });
  addPlugins(resources, plugins);
  let stack: Driver | undefined;
  try {
    await resources.services.ready;
    const { facts } = release;
    const joining = { resources, release, plugins, forms: chooseForms(facts, undefined) };
    const planned = sessionPlan(joining);
    const session = await release.start(planned);
    stack = new Driver(joining, { ...joining, facts, session, excluded: [], folder: planned.folder });
    if (facts.isApp) await reachApp(stack);
    // Otherwise it is joined once the run has begun: until then, Playwright runs no teardown that could undo a change.
    if (!changesUsersStack(settings)) await joinStack(stack);
    return stack;
  } catch (error) {
    await (stack ?? resources).stop().catch((failure: unknown) => say(messageOf(failure)));
    throw error;
  }
}

/** Gives the host what the run needs, and has a turn prove the way to the model. */
export async function joinStack(stack: Stack): Promise<void> {
  const hasChanged = await stack.session.provide?.();
  await untilStable(stack);
  if (hasChanged) await proveChange(stack);
  if (!stack.facts.isApp) return proveWiring(stack);
  const { requests } = await lookAt(stack, ["session_status"], { form: stack.forms[0] });
  stack.forms[0] = requests.findLast(({ offeredTools }) => offeredTools.length > 0)?.form ?? stack.forms[0];
}

async function reachApp({ session, resources }: Stack): Promise<void> {
  await resources.model.assertAnswers();
  const deadlineMs = resources.settings.stability.deadlineSeconds * 1000;
  await step("Waiting for the app", async () => session.untilStable?.({ windowMs: 0, deadlineMs }));
}

function assertAttachable({ settings, running, services }: AttachPlan): void {
  const unplaced = services.filter((name) => Object.hasOwn(settings.services, name) && !running.services[name]);
  if (unplaced.length > 0 && !settings.app)
    throw new UsageError(
      `The suites need the service ${quoted(unplaced)}. Give its address in DISPATCH_PROBE_SERVICES.`,
    );
  const claiming = services.filter((name) => settings.services[name]?.hosts.length);
  if (claiming.length > 0)
    throw new UsageError(
      `The service ${quoted(claiming)} claims hosts, which needs a gateway of the kit's own: an attached one would send those requests to the real hosts.`,
    );
  if (Object.keys(settings.hostConfig).length > 0)
    say("The gateway keeps its own config, so hostConfig is not applied.");
}

async function proveWiring(stack: Stack): Promise<void> {
  const result = await callControl(stack, stack.forms[0]).catch((error: unknown) => ({ problem: messageOf(error) }));
  if ("problem" in result)
    throw new KitError(
      `The control tool does not make the round trip, so no plugin is judged. ${result.problem}\n` +
        "Check that DISPATCH_PROBE_MODEL_URL is the fake-Ollama that the gateway calls, that DISPATCH_PROBE_DATABASE_URL is the recorder's database, and that the first agent's policy allows the recorder's tool.",
    );
}
