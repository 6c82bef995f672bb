import { MODEL_NAME } from "../../../model/server.ts";
import type { RunningStack } from "../../../settings/attachment.ts";
import type { FormChoice } from "../../../settings/schema.ts";
import { KitError, messageOf, UsageError } from "../../../system/errors.ts";
import { fetchDirectly } from "../../../system/http.ts";
import { say } from "../../../system/progress.ts";
import { chooseForms, type Forms } from "../../forms.ts";
import type { Attachment } from "../../host.ts";
import { throughApp } from "../app/session.ts";
import { askRecorder, bearer, type GatewayAddress } from "../client.ts";
import type { GatewayPlan } from "../deployment.ts";
import { hostFacts } from "../facts.ts";
import { formsOnOffer } from "../forms.ts";
import { CONTROL_TOOL, type Description, PROTOCOL, RECORDER_ID } from "../recorder/protocol.ts";
import { ConfigChanges } from "./config-changes.ts";
import { AttachedGateway, type Contact, formsThrough } from "./gateway.ts";

const TIMEOUT_MS = 60_000;

export async function attach(running: RunningStack, choice: FormChoice | undefined): Promise<Attachment> {
  const address = running.entry;
  if ("app" in address) return throughApp(address.app);
  const description = await makeContact(address);
  const changes = running.mayChangeConfig ? await ConfigChanges.open(address) : undefined;
  const contact = { address, description, changes };
  const forms = usableForms(contact, choice);
  const facts = { ...hostFacts(description.version), forms, defaultForms: forms, location: address.url };
  say(`Attached to ${facts.label} at ${address.url}.`);
  return {
    facts: { ...facts, isOwned: false, controlTool: CONTROL_TOOL },
    workspace: description.workspace,
    start: async (plan: GatewayPlan) => new AttachedGateway(contact, plan, facts.label),
  };
}

/** Asks a gateway that somebody else runs to describe itself, and names whatever stands in the way. */
async function makeContact(gateway: GatewayAddress): Promise<Description> {
  const { url, token } = gateway;
  const where = `The gateway at ${url}`;
  const ask = (path: string): Promise<Response> =>
    fetchDirectly(url + path, { headers: bearer(token), signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(
      (error: unknown) => {
        throw new KitError(`No gateway answers at DISPATCH_PROBE_GATEWAY_URL (${url}): ${messageOf(error)}`);
      },
    );

  const ready = await ask("/readyz");
  if (!ready.ok) throw new KitError(`${where} is not ready: /readyz answers ${ready.status}.`);
  const models = await ask("/v1/models");
  if (models.status === 401 || models.status === 403)
    throw new UsageError(`${where} does not accept DISPATCH_PROBE_GATEWAY_TOKEN.`);
  if (models.status === 429) throw new KitError(`${where} has locked this client out for a while, after wrong tokens.`);
  // With the endpoint off, the chat page answers to its path.
  if (!models.ok || !models.headers.get("content-type")?.includes("json"))
    throw new KitError(
      `${where} serves no chat API. Set gateway.http.endpoints.chatCompletions.enabled in its config.`,
    );

  const description = await askRecorder(gateway, { action: "describe" }).catch((error: unknown) => {
    throw new KitError(
      `${where} has no working recorder. Install and enable the plugin ${RECORDER_ID} there, as docs/attach.md of dispatch-probe shows. (${messageOf(error)})`,
    );
  });
  if (description.protocol !== PROTOCOL)
    throw new KitError(
      `${where} has the recorder of another release of dispatch-probe. Install this release's there, as docs/attach.md shows, and restart the gateway.`,
    );
  return description;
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
