import { KitError, messageOf, UsageError } from "../../../system/errors.ts";
import { fetchDirectly } from "../../../system/http.ts";
import { askRecorder, bearer, type GatewayAddress } from "../client.ts";
import { type Description, PROTOCOL, RECORDER_ID } from "../recorder/protocol.ts";

const TIMEOUT_MS = 60_000;

/** Asks a gateway that somebody else runs to describe itself, and names whatever stands in the way. */
export async function makeContact(gateway: GatewayAddress): Promise<Description> {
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
