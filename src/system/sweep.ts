import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { attempt } from "./values.ts";

export type Leftover = { processGroup: number } | { folder: string } | { file: string };

/** Synchronous, so that it can run while the process exits. Processes go first, as they write to the folders. */
export function sweep(leftovers: Leftover[]): void {
  for (const leftover of leftovers) if ("processGroup" in leftover) killGroup(leftover.processGroup);
  for (const leftover of leftovers)
    if (!("processGroup" in leftover)) remove("file" in leftover ? leftover.file : leftover.folder);
}

/** One that will not go must neither keep the others nor change how the run ends. */
function remove(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true, maxRetries: 5 });
  } catch (error) {
    process.stderr.write(`dispatch-probe could not remove ${path}: ${String(error)}\n`);
  }
}

function killGroup(leader: number): void {
  // One may have ended already.
  for (const id of [-leader, ...descendantsOf(leader)]) attempt(() => process.kill(id, "SIGKILL"));
}

/** A child can leave its parent's group. */
export function descendantsOf(leader: number): number[] {
  const childrenOf = process.platform === "linux" ? childrenInProc : childrenByPs();
  const below = (id: number): number[] => childrenOf(id).flatMap((child) => [child, ...below(child)]);
  return below(leader);
}

/** What Linux tells of a process or a thread, unless it has gone. */
export function lineageOf(id: number): { name: string; parent: number; group: number } | undefined {
  const [, name, parent, group] = /\((.*)\) \S+ (\d+) (\d+)/s.exec(readInProc(`${id}/stat`)) ?? [];
  return name === undefined ? undefined : { name, parent: Number(parent), group: Number(group) };
}

/** A slim Linux image has no `ps`. */
function childrenInProc(id: number): number[] {
  return (attempt(() => readdirSync(`/proc/${id}/task`)) ?? [])
    .flatMap((thread) => readInProc(`${id}/task/${thread}/children`).match(/\d+/g) ?? [])
    .map(Number);
}

function childrenByPs(): (id: number) => number[] {
  const table = attempt(() => execFileSync("ps", ["-A", "-o", "pid=", "-o", "ppid="], { encoding: "utf8" }));
  const rows = (table?.match(/\d+ +\d+/g) ?? []).map((row) => row.split(/ +/));
  return (id) => rows.filter(([, parent]) => Number(parent) === id).map(([child]) => Number(child));
}

/** Empty once the process has gone. */
export function readInProc(path: string): string {
  return attempt(() => readFileSync(`/proc/${path}`, "utf8")) ?? "";
}
