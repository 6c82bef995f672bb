import { MODEL_NAME } from "../../../model/server.ts";
import type { RunningStack } from "../../../settings/attachment.ts";
import type { FormChoice } from "../../../settings/schema.ts";
import { KitError, messageOf, UsageError } from "../../../system/errors.ts";
import { say } from "../../../system/progress.ts";
import { quoted } from "../../../system/values.ts";
import { chooseForms, type Forms } from "../../forms.ts";
import type { Attachment } from "../../host.ts";
import { askRecorder } from "../client.ts";
import type { GatewayPlan } from "../deployment.ts";
import { hostFacts } from "../facts.ts";
import { formsOnOffer } from "../forms.ts";
import { CONTROL_TOOL } from "../recorder/protocol.ts";
import { ConfigChanges } from "./config-changes.ts";
import { makeContact } from "./contact.ts";
import { AttachedGateway, type Contact, formsThrough } from "./gateway.ts";

export async function attach(running: RunningStack, choice: FormChoice | undefined): Promise<Attachment> {
  const address = running.gateway;
  const description = await makeContact(address);
  const changes = running.mayChangeConfig ? await ConfigChanges.open(address) : undefined;
  const contact = { address, description, changes };
  const forms = usableForms(contact, choice);
  const facts = { ...hostFacts(description.version), forms, defaultForms: forms, location: address.url };
  say(`Attached to ${facts.label} at ${address.url}.`);
  return {
    facts: { ...facts, isOwned: false, controlTool: CONTROL_TOOL },
    workspace: description.workspace,
    async start(plan: GatewayPlan) {
      const session = new AttachedGateway(contact, plan, facts.label);
      try {
        return Object.assign(session, { hasChanged: await provide(session, description.configuredPlugins) });
      } catch (error) {
        await session.stop().catch((failure: unknown) => say(messageOf(failure)));
        throw error;
      }
    },
  };
}

function usableForms(contact: Contact, choice: FormChoice | undefined): Forms {
  const { url } = contact.address;
  const [first, ...rest] = formsThrough(contact);
  if (!first)
    throw new KitError(
      `The gateway at ${url} has no provider with the model "${MODEL_NAME}". Add one for fake-Ollama to its config.`,
    );
  const asked = choice ? chooseForms(formsOnOffer(contact.description.version), choice) : [];
  const lacking = asked.filter((form) => form !== first && !rest.includes(form));
  if (lacking.length > 0)
    throw new UsageError(
      `The gateway at ${url} cannot be used as ${lacking.join(", ")}. Each form needs its model there, and switching Tool Search needs DISPATCH_PROBE_CHANGE_CONFIG=1.`,
    );
  return [first, ...rest];
}

/** Adds the agents and the plugins' settings that the gateway has none of, and tells whether there were any. */
async function provide(gateway: AttachedGateway, configuredPlugins: string[]): Promise<boolean> {
  const { address, setup } = gateway;
  const { run } = address;
  const given = Object.entries(run.pluginConfig).filter(([id]) => gateway.plugins().some((each) => each.id === id));
  const isThere = ([id]: [string, unknown]): boolean => configuredPlugins.includes(id);

  const reused = Object.fromEntries(given.filter(isThere));
  const { lacking } = await askRecorder(address, { action: "compare", pluginConfig: reused });
  for (const [id, settings] of Object.entries(lacking))
    say(`${id} keeps the gateway's own settings, which differ from yours in ${quoted(Object.keys(settings))}.`);

  const { agents } = run.settings;
  return gateway.change({
    // The settings' agents come first, because probes use the first by default.
    agents: { ...agents, ...setup.agents, ...agents },
    pluginConfig: Object.fromEntries(given.filter((each) => !isThere(each))),
  });
}
