import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { confineInstaller } from "../confinement/index.ts";
import { readText } from "../system/files.ts";
import { ownNewFolder } from "../system/ownership.ts";
import { expandHome, realPathOf } from "../system/paths.ts";
import { type Command, runProcess } from "../system/processes.ts";
import { attempt } from "../system/values.ts";

/** What npm, pip or uv needs in order to act as it does for the user. */
export interface Installer {
  /** Its configuration, and what that names. */
  reads: string[];
  /** `temporary` lasts for one install, so a token that is put there stays nowhere. */
  environment(temporary: string): NodeJS.ProcessEnv;
}

/** The registry was not reached, or turned the user away. That says nothing about a package. */
export const REGISTRY_TROUBLE =
  /\b(ECONNRESET|ECONNREFUSED|ETIMEDOUT|EAI_AGAIN|ENOTFOUND|ENETUNREACH|EHOSTUNREACH|CERT_\w+|ENOSPC|E429|E5\d\d|E40[13]|UNABLE_TO_\w+|SELF_SIGNED_\w+|Retrying|Failed to fetch|HTTP error (40[13]|5\d\d)|40[13] (Unauthorized|Forbidden|Client Error))\b/;

const ORDINARY =
  /^(PATH|LANG|LC_ALL|(https?|all|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO)$/i;

/**
 * An install may run a stranger's code with the network open. So of the user's variables and files it gets only the
 * installer's own, and `access`. One that runs no package's code needs no confinement.
 */
export async function runInstall(
  installer: Installer,
  command: Command,
  access: { reads: string[]; writes: string[] } | "runs-no-code",
): ReturnType<typeof runProcess> {
  const temporary = ownNewFolder(join(tmpdir(), "dispatch-probe-install-"));
  try {
    const places = { HOME: temporary.path, TMPDIR: temporary.path };
    const env = { ...variablesLike(ORDINARY), ...places, ...installer.environment(temporary.path), ...command.env };
    const whole = { ...command, cwd: command.cwd ?? temporary.path, env };
    if (access === "runs-no-code") return await runProcess(whole);
    const [reads, writes] = [installer.reads.concat(access.reads), access.writes.concat(temporary.path)];
    return await runProcess(await confineInstaller(whole, { reads, writes }));
  } finally {
    temporary.discard();
  }
}

export function variablesLike(pattern: RegExp, among: NodeJS.ProcessEnv = process.env): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(among).filter(([name]) => pattern.test(name)));
}

/** The variables that a configuration asks for as `${NAME}`. The installer fills them in itself. */
export function variablesNamedIn(text: string): NodeJS.ProcessEnv {
  return Object.fromEntries([...text.matchAll(/\$\{(\w+)\??\}/g)].map(([, name = ""]) => [name, process.env[name]]));
}

/** The files and folders that a configuration names, such as a certificate or a folder of wheels. */
export function pathsNamedIn(text: string): string[] {
  return [...text.matchAll(/(?:^|[\s="']|file:\/\/)(~?\/[^\s"'/][^\s"',]*)/gm)]
    .map(([, path = ""]) => expandHome(path))
    .filter(existsSync);
}

/** A stranger's `pyproject.toml` or `node_modules` may be a link to something private. */
export function isAsNamed(path: string): boolean {
  return basename(realPathOf(path) ?? "") === basename(path);
}

export function textOf(files: string[]): string {
  return files.flatMap((file) => attempt(() => readText(file)) ?? []).join("\n");
}
