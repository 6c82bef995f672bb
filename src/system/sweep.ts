import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";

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
  for (const id of [-leader, ...descendantsOf(leader)]) {
    try {
      process.kill(id, "SIGKILL");
    } catch {
      // It has ended already.
    }
  }
}

/** A child can leave its parent's group. */
export function descendantsOf(leader: number): number[] {
  const childrenOf = process.platform === "linux" ? childrenInProc : childrenByPs();
  const below = (id: number): number[] => childrenOf(id).flatMap((child) => [child, ...below(child)]);
  return below(leader);
}

/** What Linux tells of a process or a thread, unless it has gone. */
export function lineageOf(id: number): { name: string; parent: number; group: number } | undefined {
  const [, name, parent, group] = unlessGone(() =>
    /\((.*)\) \S+ (\d+) (\d+)/s.exec(readFileSync(`/proc/${id}/stat`, "utf8")),
  );
  return name === undefined ? undefined : { name, parent: Number(parent), group: Number(group) };
}

/** A slim Linux image has no `ps`. */
function childrenInProc(id: number): number[] {
  return unlessGone(() => readdirSync(`/proc/${id}/task`))
    .flatMap((thread) => unlessGone(() => readFileSync(`/proc/${id}/task/${thread}/children`, "utf8").match(/\d+/g)))
    .map(Number);
}

function childrenByPs(): (id: number) => number[] {
  const rows = unlessGone(() =>
    execFileSync("ps", ["-A", "-o", "pid=", "-o", "ppid="], { encoding: "utf8" }).match(/\d+ +\d+/g),
  ).map((row) => row.split(/ +/));
  return (id) => rows.filter(([, parent]) => Number(parent) === id).map(([child]) => Number(child));
}

function unlessGone(list: () => string[] | null): string[] {
  try {
    return list() ?? [];
  } catch {
    return [];
  }
}
