import { existsSync, rmSync, statSync } from "node:fs";
import { basename, isAbsolute, join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import type { Environment } from "../../../settings/environment.ts";
import { cached, findCached } from "../../../system/cache.ts";
import { digestOf } from "../../../system/digest.ts";
import { UsageError } from "../../../system/errors.ts";
import { readText } from "../../../system/files.ts";
import { builtFile } from "../../../system/package.ts";
import { runOrFail } from "../../../system/processes.ts";
import { step } from "../../../system/progress.ts";
import { DEFAULT_RELEASE, isBefore } from "../facts.ts";
import { installInto, makeEnvironment, pythonIn } from "./python.ts";

export interface InstalledRelease {
  /** The name of its cache entry. */
  entry: string;
  python: string;
  version: string;
  sitePackages: string;
  builtinTools: string[];
}

const OLDEST_RELEASE = "0.31.0";
const FACTS_FILE = "release.json";

/** `wanted` is a version, `latest`, or a folder with gptme's source. */
export async function installRelease(wanted = DEFAULT_RELEASE, environment: Environment): Promise<InstalledRelease> {
  const { entry, requirement } = sourceOf(wanted);
  const cache = environment.DISPATCH_PROBE_CACHE;
  const build = (folder: string): Promise<void> =>
    step(`Installing gptme ${wanted}`, async () => {
      await makeEnvironment(folder, environment);
      await installInto(folder, {
        name: `gptme ${wanted}`,
        args: [requirement],
        reads: isAbsolute(requirement) ? [requirement] : [],
        ifNothingFits: (output) => new UsageError(`PyPI has no gptme ${wanted} for this Python:\n${output.tail(3)}`),
      });
      const args = ["-B", builtFile("tap/python/describe_release.py"), join(folder, FACTS_FILE)];
      const home = join(folder, "home");
      await runOrFail({ name: `gptme ${wanted}`, file: pythonIn(folder), args, cwd: folder, env: { HOME: home } });
      rmSync(home, { recursive: true, force: true });
    });

  // An environment only links to its Python, which may have been removed since.
  const found = findCached(cache, entry);
  const isUsable = found !== undefined && existsSync(pythonIn(found));
  if (found && !isUsable) rmSync(join(found, FACTS_FILE));
  const folder = isUsable ? found : await cached(cache, entry, build);
  const facts = JSON.parse(readText(join(folder, FACTS_FILE))) as Omit<InstalledRelease, "entry" | "python">;
  assertSupported(facts.version);
  return {
    ...facts,
    sitePackages: join(folder, facts.sitePackages),
    entry: basename(folder),
    python: pythonIn(folder),
  };
}

function sourceOf(wanted: string): { entry: string; requirement: string } {
  if (wanted === "latest") return { entry: `gptme-of-${new Date().toISOString().slice(0, 10)}`, requirement: "gptme" };
  const version = /^v?(\d+\.\d+[\w.]*)$/.exec(wanted)?.[1];
  const folder = resolve(wanted);
  if (existsSync(join(folder, "pyproject.toml")) && existsSync(join(folder, "gptme"))) {
    const stamps = globSync(["pyproject.toml", "gptme/**/*.py"], { cwd: folder })
      .toSorted()
      .map((file) => [file, statSync(join(folder, file)).mtimeMs]);
    return { entry: `gptme-source-${digestOf([folder, stamps]).slice(0, 16)}`, requirement: folder };
  }
  if (!version)
    throw new UsageError(
      `A release of gptme is a version such as ${DEFAULT_RELEASE}, "latest", or a folder with gptme's source, but "${wanted}" is none of these.`,
    );
  assertSupported(version);
  return { entry: `gptme-${version}`, requirement: `gptme==${version}` };
}

function assertSupported(version: string): void {
  if (isBefore(version, OLDEST_RELEASE))
    throw new UsageError(`dispatch-probe supports gptme ${OLDEST_RELEASE} and later, but this is ${version}.`);
}
