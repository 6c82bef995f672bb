import type { PluginFailure } from "../../evidence/plugin.ts";
import { KitError } from "../../system/errors.ts";
import { acceptsConnections, PortTaken, strangerAt } from "../../system/ports.ts";
import type { StartedProcess } from "../../system/processes.ts";
import { quoted } from "../../system/values.ts";
import { waitUntil } from "../../system/waiting.ts";
import { TAP_FAILURE } from "../../tap/node/events.ts";
import type { TappedHandlerRun } from "../../tap/node/handler-reader.ts";
import type { TapReader } from "../../tap/node/reader.ts";
import { type HostState, LOADING_ALLOWANCE_MS } from "../session.ts";
import { hostCall } from "./call-ids.ts";
import { type GatewayAddress, isConnected } from "./client.ts";
import type { Deployment } from "./deployment.ts";
import { logOf } from "./log.ts";

/** A crash ends a process with a status, or with a signal such as SIGABRT. These are sent. */
const KILLED = /^was ended by (SIG(?:KILL|TERM|INT|HUP))$/;

/** Waits until a gateway is ready or has ended, and gives an error if another process has its port. */
export async function untilConnected(address: GatewayAddress, process: StartedProcess): Promise<PortTaken | undefined> {
  const { url } = address;
  const until = (holds: () => Promise<boolean>): Promise<boolean> =>
    waitUntil(() => process.ending() !== undefined || holds(), { deadlineMs: Infinity, intervalMs: 100 });
  await until(() => acceptsConnections(url));
  const stranger = process.ending() ? undefined : strangerAt(url, process.pid);
  if (stranger) return new PortTaken(`The gateway's port, ${new URL(url).port}, is taken by ${stranger}.`);
  await until(() => isConnected(address));
  return undefined;
}

/** What the tap has seen of the plugins' code. `blocking` is the handler that has held the main thread for too long. */
export function stateOfPlugins(
  tap: TapReader,
  deployment: Pick<Deployment, "sourceOf">,
  blocking: TappedHandlerRun | undefined,
  timeoutMs: number,
): HostState {
  const { fatal, loading, isBusy } = tap.vitals();
  const loadingMs = Date.now() - (loading?.at ?? Infinity);
  const isStuck = blocking !== undefined || loadingMs > Math.max(timeoutMs, LOADING_ALLOWANCE_MS);
  const suspect = fatal?.work ?? blocking ?? (loadingMs > LOADING_ALLOWANCE_MS ? loading : undefined);
  const plugin = deployment.sourceOf(suspect?.instance);
  const handler = fatal ? fatal.work.handler : blocking;
  const where = handler && `${handler.kind} ${quoted([handler.name])}`;
  const detail = fatal
    ? `${where ? `in its ${where}, ` : ""}${fatal.detail}`
    : `its ${where ?? loading?.phase} blocks the main thread for good.`;
  return {
    phase: isStuck ? "stuck" : isBusy ? "busy" : "ready",
    runs: tap.runs().map((run) => ({ ...run, ...hostCall(run), hasSettled: run.outcome !== undefined })),
    failures: plugin && new Map<string, PluginFailure>([[plugin.id, { kind: "crashed", detail }]]),
    culprit: fatal && {
      plugin,
      call: fatal.work.call && hostCall(fatal.work.call),
      detail: fatal.detail,
      isWrongCode: fatal.isWrongCode,
      denials: tap.denials().ofCopy(fatal.work.instance),
    },
  };
}

/** A signal that no plugin has sent, or the tap's own failure. */
export function outsideCauseOf(process: StartedProcess, tap: TapReader, label: string): KitError | undefined {
  // The host takes its time over a signal that it can catch, and then exits as if all were well.
  const { fatal, signal = KILLED.exec(process.ending()?.description ?? "")?.[1] } = tap.vitals();
  if (fatal || !signal) return undefined;
  const tapFailure = logOf(process).find((line) => line.includes(TAP_FAILURE));
  if (tapFailure) return new KitError(tapFailure.slice(tapFailure.indexOf(TAP_FAILURE)));
  const running = tap.runs().flatMap(({ tool, outcome }) => (outcome ? [] : tool));
  return new KitError(
    `The ${label} gateway was sent ${signal} from outside${running.length > 0 ? ` while it ran ${quoted(running)}` : ""}.` +
      (signal === "SIGKILL" ? " A system that is out of memory does that too." : ""),
  );
}
