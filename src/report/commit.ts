import { spawnSync } from "node:child_process";

/** The commit that is checked out, if the folder is in a git repository. */
export function currentCommit(folder: string): string | undefined {
  return revParse(folder, "--verify", "--quiet", "HEAD");
}

/** The folder's path from the root of its git repository, if it is in one. */
export function projectPath(folder: string): string | undefined {
  const prefix = revParse(folder, "--show-prefix");
  return prefix === undefined ? undefined : prefix.replace(/\/$/, "") || ".";
}

function revParse(folder: string, ...args: string[]): string | undefined {
  const { status, stdout } = spawnSync("git", ["rev-parse", ...args], { cwd: folder, encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}
