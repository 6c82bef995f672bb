import { mkdirSync, mkdtempSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import npa from "npm-package-arg";
import { KitError, UsageError } from "../../../system/errors.ts";
import { runProcess } from "../../../system/processes.ts";
import { step } from "../../../system/progress.ts";
import { attempt } from "../../../system/values.ts";
import { runNpm } from "../../../installers/npm.ts";
import { pluginsAt } from "./find.ts";
import { MANIFEST } from "./manifest.ts";
import { isPluginFolder, type PluginSource, readPlugin } from "./source.ts";

/** `name` is a folder, a tarball or an npm spec. Downloads go into `scratch`. */
export async function resolvePlugin(name: string, scratch: string): Promise<PluginSource[]> {
  const path = resolve(name);
  const found = statSync(path, { throwIfNoEntry: false });
  if (found?.isDirectory() || (found && basename(path) === MANIFEST)) {
    return pluginsAt(found.isDirectory() ? path : dirname(path));
  }
  const folder = mkdtempSync(join(scratch, "package-"));
  const source = await unpack(name, found ? path : await download(name, folder), join(folder, "unpacked"));
  return [{ ...source, isPublished: !found }];
}

async function download(spec: string, folder: string): Promise<string> {
  const parsed = attempt(() => npa(spec));
  if (!parsed?.registry || !parsed.name)
    throw new UsageError(`There is no plugin at ${resolve(spec)}, and "${spec}" is not the name of an npm package.`);
  const name = `Downloading ${spec}`;
  const args = ["pack", "--loglevel=error", "--pack-destination", folder, "--", spec];
  const { code, output } = await step(name, () => runNpm(name, args, folder));
  const [tarball] = readdirSync(folder);
  if (code === 0 && tarball) return join(folder, tarball);
  if (output.lines().some((line) => /\b(E404|ETARGET|ENOVERSIONS)\b/.test(line))) {
    throw new UsageError(
      `The npm registry has no package "${spec}", and there is no such folder or tarball at ${resolve(spec)}.`,
    );
  }
  throw new KitError(`npm could not download ${spec}:\n${output.tail()}`);
}

async function unpack(name: string, tarball: string, folder: string): Promise<PluginSource> {
  mkdirSync(folder);
  const { code, output } = await runProcess({
    name: "tar",
    file: "tar",
    args: ["-xzf", tarball, "--no-same-owner", "--strip-components=1", "-C", folder],
  });
  if (code !== 0)
    throw new UsageError(`${name} is neither a plugin's folder nor a tarball from npm pack:\n${output.tail(3)}`);
  if (!isPluginFolder(folder)) throw new UsageError(`${name} is no OpenClaw plugin: it has no ${MANIFEST}.`);
  const source = readPlugin(folder);
  const shownAs = typeof source.packageJson?.name === "string" ? source.packageJson.name : basename(name);
  return { ...source, tarball, shownAs, id: source.manifest ? source.id : shownAs };
}
