import { execFileSync } from "node:child_process";
import { existsSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import semver from "semver";
import type { Environment } from "../../../settings/environment.ts";
import { cached } from "../../../system/cache.ts";
import { KitError, messageOf, UsageError } from "../../../system/errors.ts";
import { writeJson } from "../../../system/files.ts";
import { lacksGlibc } from "../../../system/platform.ts";
import { runOrFail } from "../../../system/processes.ts";
import { step } from "../../../system/progress.ts";

/** The executable of a Node that satisfies `range`: the user's choice, else the running one, else one in the cache. */
export async function findNode(range: string, label: string, environment: Environment): Promise<string> {
  const chosen = environment.DISPATCH_PROBE_NODE;
  if (chosen) {
    const { version, path } = identify(chosen);
    if (semver.satisfies(version, range)) return path;
    throw new UsageError(`DISPATCH_PROBE_NODE (${chosen}) is Node ${version}, but ${label} needs Node ${range}.`);
  }
  if (semver.satisfies(process.version, range)) return process.execPath;

  if (lacksGlibc())
    throw new KitError(
      `${label} needs Node ${range}, and the one that dispatch-probe would install needs glibc, which Alpine lacks. ` +
        "Use macOS or a Linux with glibc, such as the image node:24-slim.",
    );

  // A release that has outgrown the Node 24 in the cache gets an entry of its own.
  const least = semver.minVersion(range)?.version ?? "0.0.0";
  for (const floor of ["24.16.0", semver.gt(least, "24.16.0") ? least : []].flat()) {
    const node = join(
      await cached(environment.DISPATCH_PROBE_CACHE, `node-${floor}-${process.platform}-${process.arch}`, (folder) =>
        install(floor, folder),
      ),
      "bin",
      "node",
    );
    if (semver.satisfies(identify(node).version, range)) return node;
  }
  throw new KitError(`${label} needs Node ${range}. Install one, and name it in DISPATCH_PROBE_NODE.`);
}

/** `PATH` with this Node first, so that npm and install scripts run on it too. */
export function pathWith(node: string): string {
  return `${dirname(node)}${delimiter}${process.env.PATH ?? ""}`;
}

function identify(node: string): { version: string; path: string } {
  try {
    const answer = execFileSync(node, ["-p", "JSON.stringify({ version: process.version, path: process.execPath })"], {
      encoding: "utf8",
      stdio: "pipe",
    });
    return JSON.parse(answer) as { version: string; path: string };
  } catch (error) {
    throw new UsageError(
      `${node} does not run as Node (${messageOf(error)}). DISPATCH_PROBE_NODE must name a Node executable.`,
    );
  }
}

async function install(floor: string, folder: string): Promise<void> {
  const major = semver.major(floor);
  const name = `Installing Node ${major} into the cache`;
  await step(name, async () => {
    if (isOnPath("micromamba")) {
      const prefix = join(folder, "conda");
      const args = [
        "create",
        "--yes",
        "--quiet",
        "--prefix",
        prefix,
        "--override-channels",
        "--channel",
        "conda-forge",
        `nodejs>=${floor},<${major + 1}`,
      ];
      await runOrFail({ name, file: "micromamba", args });
      return link(folder, "conda/bin");
    }
    // npm's `node` package only fetches this one, from an install script that npm may be told not to run.
    const binary = `node-${process.platform === "darwin" && process.arch === "arm64" ? "bin-darwin" : process.platform}-${process.arch}`;
    writeJson(join(folder, "package.json"), { private: true });
    await runOrFail({
      name,
      file: "npm",
      args: ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", `${binary}@^${floor}`],
      cwd: folder,
    });
    return link(folder, `node_modules/${binary}/bin`);
  });
}

function link(folder: string, bin: string): void {
  symlinkSync(bin, join(folder, "bin"));
}

function isOnPath(program: string): boolean {
  return (process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, program)));
}
