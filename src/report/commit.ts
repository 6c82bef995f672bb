import { spawnSync } from "node:child_process";

/** The commit that is checked out, and the folder's path from the root of its git repository, if it is in one. */
export function placeInGit(folder: string): { commit?: string; project?: string } {
  const revParse = (...args: string[]): string | undefined => {
    const { status, stdout } = spawnSync("git", ["rev-parse", ...args], { cwd: folder, encoding: "utf8" });
    return status === 0 ? stdout.trim() : undefined;
  };
  const prefix = revParse("--show-prefix");
  if (prefix === undefined) return {};
  return { commit: revParse("--verify", "--quiet", "HEAD"), project: prefix.replace(/\/$/, "") || "." };
}
