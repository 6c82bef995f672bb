import type { Form } from "../evidence/forms.ts";
import { MODEL_NAME } from "../model/server.ts";
import { ConfigChanges } from "../hosts/openclaw/attached/config-changes.ts";
import { makeContact } from "../hosts/openclaw/attached/contact.ts";
import { AttachedGateway } from "../hosts/openclaw/attached/gateway.ts";
import { askRecorder } from "../hosts/openclaw/client.ts";
import { formsOf } from "../hosts/openclaw/forms.ts";
import type { PluginSource } from "../hosts/openclaw/plugins/source.ts";
import type { Description } from "../hosts/openclaw/recorder/protocol.ts";
import type { RunningStack } from "../settings/attachment.ts";
import type { Settings } from "../settings/load.ts";
import { startResources } from "./resources.ts";
import { type Stack, stopStack } from "./stack.ts";
import { KitError, messageOf, UsageError } from "../system/errors.ts";
import { say } from "../system/progress.ts";
import { quoted } from "../system/values.ts";
import { proveChange, settle } from "./change.ts";
import { briefRecorder, callControl } from "./control.ts";

export interface AttachPlan {
  settings: Settings;
  running: RunningStack;
  plugins: PluginSource[];
  services: string[];
}

/** Joins a stack that somebody else runs. Whatever it lacks is named here, before any probe. */
export async function attachStack({ settings, running, plugins, services }: AttachPlan): Promise<Stack> {
  const unplaced = services.filter((name) => Object.hasOwn(settings.services, name) && !running.services[name]);
  if (unplaced.length > 0)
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

  const address = running.gateway;
  const description = await makeContact(address);
  const changes = running.mayChangeConfig ? await ConfigChanges.open(address) : undefined;
  const gateway = new AttachedGateway({ address, description, plugins, changes });
  const forms = usableForms(gateway, settings);
  say(`Attached to ${gateway.host.label} at ${gateway.url}.`);

  const resources = await startResources(settings, services, { ...running, workspace: description.workspace });
  const stack = { resources, gateway, forms, excluded: [] };
  try {
    await resources.services.ready;
    const changed = await provide(stack, description);
    await settle(gateway, settings);
    if (changed) await proveChange(stack);
    await proveWiring(stack);
    await briefRecorder(stack);
    return stack;
  } catch (error) {
    await stopStack(stack).catch((failure: unknown) => say(messageOf(failure)));
    throw error;
  }
}

function usableForms(gateway: AttachedGateway, { environment }: Settings): [Form, ...Form[]] {
  const [first, ...rest] = gateway.forms();
  if (!first)
    throw new KitError(
      `The gateway at ${gateway.url} has no provider with the model "${MODEL_NAME}". Add one for fake-Ollama to its config.`,
    );
  const asked = environment.DISPATCH_PROBE_FORMS ? formsOf(gateway.host.version, environment.DISPATCH_PROBE_FORMS) : [];
  const lacking = asked.filter((form) => form !== first && !rest.includes(form));
  if (lacking.length > 0)
    throw new UsageError(
      `The gateway at ${gateway.url} cannot be used as ${lacking.join(", ")}. Each form needs its model there, and switching Tool Search needs DISPATCH_PROBE_CHANGE_CONFIG=1.`,
    );
  return [first, ...rest];
}

/** Adds the agents and the plugins' settings that the gateway has none of, and tells whether there were any. */
async function provide({ gateway, resources }: Stack, { configuredPlugins }: Description): Promise<boolean> {
  const given = Object.entries(resources.pluginConfig).filter(([id]) =>
    gateway.plugins().some((each) => each.id === id),
  );
  const isThere = ([id]: [string, unknown]): boolean => configuredPlugins.includes(id);

  const reused = Object.fromEntries(given.filter(isThere));
  const { lacking } = await askRecorder(gateway, { action: "compare", pluginConfig: reused });
  for (const [id, settings] of Object.entries(lacking))
    say(`${id} keeps the gateway's own settings, which differ from yours in ${quoted(Object.keys(settings))}.`);

  const { setup, revision } = gateway;
  const { agents } = resources.settings;
  // The settings' agents come first, because probes use the first by default.
  const all = { ...agents, ...setup.agents, ...agents };
  await gateway.write({
    ...setup,
    agents: all,
    pluginConfig: Object.fromEntries(given.filter((each) => !isThere(each))),
  });
  return gateway.revision !== revision;
}

async function proveWiring(stack: Stack): Promise<void> {
  const answer = await callControl(stack, stack.forms[0]).catch((error: unknown) => ({ problem: messageOf(error) }));
  if ("problem" in answer)
    throw new KitError(
      `The control tool does not make the round trip, so no plugin is judged. ${answer.problem}\n` +
        "Check that DISPATCH_PROBE_MODEL_URL is the fake-Ollama that the gateway calls, that DATABASE_URL is the recorder's database, and that the first agent's policy allows the recorder's tool.",
    );
}
