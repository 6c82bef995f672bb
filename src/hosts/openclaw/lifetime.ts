import { KitError, messageOf } from "../../system/errors.ts";
import { acceptsConnections, PortTaken, strangerAt } from "../../system/ports.ts";
import { quoted } from "../../system/values.ts";
import { TAP_FAILURE } from "../../tap/node/events.ts";
import { isConnected } from "./client.ts";
import type { OwnedGateway } from "./owned-gateway.ts";

/** The host copies each plugin's dependencies several times as it boots, which for a large one takes minutes. */
const BOOT_DEADLINE_MS = 600_000;
/** A crash ends a process with a status, or with a signal such as SIGABRT. These are sent. */
const KILLED = /^was ended by (SIG(?:KILL|TERM|INT|HUP))$/;

export async function untilReady(gateway: OwnedGateway): Promise<string | undefined> {
  const { url, process } = gateway;
  let listens = false;
  const isReady = async (): Promise<boolean> => {
    if (gateway.isStuckLoading(0)) throw new Error("A plugin blocks the gateway while it loads.");
    if (!listens) {
      if (!(listens = await acceptsConnections(url))) return false;
      const stranger = strangerAt(url, process.pid);
      if (stranger) throw new PortTaken(`The gateway's port, ${new URL(url).port}, is taken by ${stranger}.`);
    }
    return isConnected(gateway);
  };
  try {
    await process.waitUntil("ready", isReady, BOOT_DEADLINE_MS);
    return undefined;
  } catch (error) {
    if (error instanceof PortTaken) throw error;
    return messageOf(error);
  }
}

export function assertNotStopped(gateway: OwnedGateway): void {
  const { tap, facts, process } = gateway;
  if (tap.fatal() || gateway.handlers.isShuttingDown) return;
  // The host takes its time over a signal that it can catch, and then exits as if all were well.
  const signal = tap.signal() ?? KILLED.exec(process.ending()?.description ?? "")?.[1];
  if (!signal) return;
  const tapFailure = gateway.log().find((line) => line.includes(TAP_FAILURE));
  if (tapFailure) throw new KitError(tapFailure.slice(tapFailure.indexOf(TAP_FAILURE)));
  const running = tap.runs().flatMap(({ tool, outcome }) => (outcome ? [] : tool));
  throw new KitError(
    `The ${facts.label} gateway was sent ${signal} from outside${running.length > 0 ? ` while it ran ${quoted(running)}` : ""}.` +
      (signal === "SIGKILL" ? " A system that is out of memory does that too." : ""),
  );
}
