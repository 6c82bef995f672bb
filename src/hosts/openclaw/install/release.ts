import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import semver from "semver";
import { z } from "zod";
import { confineInstaller } from "../../../confinement/index.ts";
import type { HostFacts } from "../../../evidence/host.ts";
import type { Environment } from "../../../settings/environment.ts";
import { cached, findCached } from "../../../system/cache.ts";
import { UsageError } from "../../../system/errors.ts";
import { runOrFail } from "../../../system/processes.ts";
import { step } from "../../../system/progress.ts";
import { installPackage, viewPackage } from "../../../installers/npm.ts";
import { hostFacts } from "../facts.ts";
import { readPackageJson } from "../plugins/source.ts";
import { DEFAULT_RELEASE, type Traits, traitsOf, TESTED_RELEASES } from "../traits.ts";
import { findNode, pathWith } from "./node.ts";

export interface InstalledRelease {
  facts: HostFacts;
  traits: Traits;
  node: string;
  /** The `openclaw` command's script. */
  script: string;
  /** The folder for its compiled code. */
  compileCache: string;
}

const hostPackage = z.object({
  name: z.literal("openclaw"),
  version: z.string(),
  engines: z.object({ node: z.string() }).default({ node: ">=24" }),
});

/** `wanted` is a version, a tag, or the folder of an installed OpenClaw. */
export async function installRelease(wanted: string | undefined, environment: Environment): Promise<InstalledRelease> {
  const folder = await locate(wanted ?? DEFAULT_RELEASE, environment);
  const { version, engines } = hostPackage.parse(readPackageJson(folder));
  const facts = hostFacts(version);
  return {
    facts,
    traits: traitsOf(version),
    node: await findNode(engines.node, facts.label, environment),
    script: join(folder, "openclaw.mjs"),
    compileCache: join(environment.DISPATCH_PROBE_CACHE, `compiled-${basename(resolve(folder, "../.."))}-${version}`),
  };
}

async function locate(wanted: string, environment: Environment): Promise<string> {
  if (/^\.|\//.test(wanted) || (!semver.valid(wanted) && existsSync(wanted) && installedIn(wanted))) {
    const folder = installedIn(wanted);
    if (folder) return folder;
    throw new UsageError(
      `The release "${wanted}" looks like a folder, but no OpenClaw is installed at ${resolve(wanted)}.`,
    );
  }
  const cache = environment.DISPATCH_PROBE_CACHE;
  const known = semver.valid(wanted) && findCached(cache, `openclaw-${semver.valid(wanted)}`);
  if (known) return join(known, "node_modules", "openclaw");

  const { version, engines } = await lookUp(wanted);
  const node = await findNode(engines.node, `OpenClaw ${version}`, environment);
  const entry = await cached(cache, `openclaw-${version}`, async (folder) => {
    const name = `Installing OpenClaw ${version} into ${cache}`;
    await step(name, async () => {
      const PATH = pathWith(node);
      await installPackage(name, `openclaw@${version}`, folder, { PATH });
      // No install script has run. A release that needs its own runs them at its first start, which must be before the entry is sealed.
      const HOME = mkdtempSync(join(folder, "home-"));
      const args = [join(folder, "node_modules/openclaw/openclaw.mjs"), "--version"];
      const start = { name, file: node, args, cwd: HOME, env: { PATH, HOME, TMPDIR: HOME } };
      await runOrFail(await confineInstaller(start, { reads: [], writes: [folder] }));
      rmSync(HOME, { recursive: true });
    });
  });
  return join(entry, "node_modules", "openclaw");
}

async function lookUp(wanted: string): Promise<z.output<typeof hostPackage>> {
  const found = hostPackage.safeParse(await viewPackage("openclaw", wanted));
  if (found.success) return found.data;
  throw new UsageError(
    `There is no OpenClaw release "${wanted}" (from --openclaw or OPENCLAW_VERSION). ` +
      `Give a version, a tag or an installed folder. Tested: ${TESTED_RELEASES.join(", ")}.`,
  );
}

function installedIn(path: string): string | undefined {
  return [resolve(path), resolve(path, "node_modules", "openclaw")].find(
    (folder) => hostPackage.safeParse(readPackageJson(folder)).success,
  );
}
