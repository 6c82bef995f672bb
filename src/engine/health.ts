import { rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Stack } from "./stack.ts";
import { KitError, messageOf } from "../system/errors.ts";

/** More than a file system keeps beside a file's name, so it needs blocks of its own. */
const DISK_SAMPLE = Buffer.alloc(65_536, "dispatch-probe");

/**
 * Throws if something that no plugin answers for has failed. A tool that then refuses, hangs or loses its host says
 * nothing about its plugin, so this comes before any judgement.
 */
export async function assertHealthy({ resources, session }: Stack): Promise<void> {
  // A full disk is what ends the others, so it goes first.
  assertRoomIn(resources.scratch);
  const { outsideCause } = session.state();
  if (outsideCause) throw outsideCause;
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
