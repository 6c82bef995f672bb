import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { packageFacts } from "../../system/package.ts";
import { ancestry } from "../../system/paths.ts";
import { runOrFail } from "../../system/processes.ts";
import { step } from "../../system/progress.ts";

const PLAYWRIGHT = "@playwright/test";
const BY_LOCKFILE = {
  "package-lock.json": "npm ci",
  "pnpm-lock.yaml": "corepack pnpm install --frozen-lockfile",
  "yarn.lock": "corepack yarn install --frozen-lockfile",
  "bun.lock": "npx bun install --frozen-lockfile",
};

/** What installs the project in CI. A workspace has its lockfile further up. */
export function installCommand(): string {
  const folders = ancestry(resolve("."));
  const top = folders.findIndex((folder) => existsSync(join(folder, ".git")));
  const commands = folders
    .slice(0, top === -1 ? undefined : top + 1)
    .flatMap((folder) => Object.entries(BY_LOCKFILE).filter(([lockfile]) => existsSync(join(folder, lockfile))));
  return commands[0]?.[1] ?? "npm ci";
}

/** Gives the packages that the user still has to install. */
export async function installMissing(root: string, mayInstall: boolean): Promise<string[]> {
  const folders = createRequire(join(root, "index.js")).resolve.paths(PLAYWRIGHT) ?? [];
  const isMissing = (name: string): boolean => !folders.some((folder) => existsSync(resolve(folder, name)));
  if (mayInstall && installCommand() === "npm ci" && isMissing(PLAYWRIGHT) && !isMissing(packageFacts.name)) {
    const name = `Installing ${PLAYWRIGHT}`;
    const args = ["install", "--save-dev", "--no-audit", "--no-fund", PLAYWRIGHT];
    await step(name, () => runOrFail({ name, file: "npm", args, cwd: root }));
  }
  return [packageFacts.name, PLAYWRIGHT].filter(isMissing);
}
