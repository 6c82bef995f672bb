import { rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Gateway } from "../hosts/openclaw/gateway.ts";
import { TAP_FAILURE } from "../tap/node/events.ts";
import type { Stack } from "./stack.ts";
import { KitError, messageOf } from "../system/errors.ts";
import { quoted } from "../system/values.ts";

/** A crash ends a process with a status, or with a signal such as SIGABRT. These are sent. */
const KILLED = /^.* was ended by (SIG(?:KILL|TERM|INT|HUP))\./;
/** More than a file system keeps beside a file's name, so it needs blocks of its own. */
const DISK_SAMPLE = Buffer.alloc(65_536, "dispatch-probe");

/**
 * Throws if something that no plugin answers for has failed. A tool that then refuses, hangs or loses its gateway says
 * nothing about its plugin, so this comes before any judgement.
 */
export async function assertHealthy({ resources, gateway }: Stack): Promise<void> {
  // A full disk is what ends the others, so it goes first.
  assertRoomIn(resources.scratch);
  assertNotStopped(gateway);
  resources.database.assertRunning();
  await Promise.all([resources.model.assertAnswers(), resources.services.assertRunning()]);
}

function assertRoomIn(scratch: string): void {
  const file = join(scratch, "disk-sample");
  try {
    writeFileSync(file, DISK_SAMPLE);
  } catch (error) {
    throw unwritable(scratch, messageOf(error));
  } finally {
    rmSync(file, { force: true });
  }
}

export function unwritable(scratch: string, reason: string): KitError {
  return new KitError(`The run cannot write to its folder in ${dirname(scratch)}, which TMPDIR moves: ${reason}`);
}

function assertNotStopped(gateway: Gateway): void {
  const { tap, host } = gateway;
  if (tap?.fatal()) return;
  // The host takes its time over a signal that it can catch, and then exits as if all were well.
  const signal = tap?.signal() ?? signalThatEnded(gateway);
  if (!signal) return;
  const tapFailure = gateway.log().find((line) => line.includes(TAP_FAILURE));
  if (tapFailure) throw new KitError(tapFailure.slice(tapFailure.indexOf(TAP_FAILURE)));
  const running = tap?.runs().flatMap(({ tool, outcome }) => (outcome ? [] : tool)) ?? [];
  throw new KitError(
    `The ${host.label} gateway was sent ${signal} from outside${running.length > 0 ? ` while it ran ${quoted(running)}` : ""}.` +
      (signal === "SIGKILL" ? " A system that is out of memory does that too." : ""),
  );
}

function signalThatEnded(gateway: Gateway): string | undefined {
  try {
    gateway.assertRunning();
    return undefined;
  } catch (error) {
    return KILLED.exec(messageOf(error))?.[1];
  }
}
