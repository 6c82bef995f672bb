import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { z } from "zod";
import type { Obstacle } from "../../../evidence/cause.ts";
import type { PluginFailure } from "../../../evidence/plugin.ts";
import { isWithin } from "../../../system/paths.ts";
import { isObject, type JsonObject } from "../../../system/values.ts";
import { MANIFEST } from "./manifest.ts";

// Staging writes package.json anew, and puts a fresh file in the place of the entry. So the host never sees what it
// would refuse in the originals, and its rules for them are applied here.

interface PluginFiles {
  folder: string;
  packageJson: JsonObject | undefined;
  entries: string[];
  declaredTools: string[] | undefined;
}

const PACKAGE = "package.json";
const BUNDLE_MANIFESTS = ["codex", "cursor", "claude"].map((client) => `.${client}-plugin/plugin.json`);
const pathList = z.array(z.string().trim().min(1)).min(1);

export function faultInFiles(plugin: PluginFiles): PluginFailure | undefined {
  const { folder, entries } = plugin;
  return (
    packageFault(plugin) ??
    linkFault(folder, MANIFEST) ??
    [".", ...entries].map((file) => permissionFault(folder, file)).find(Boolean) ??
    entryFault(plugin)
  );
}

/** A release that runs its own copy of a plugin cannot make one then. The others do without the package.json. */
export function isPackageJsonUncopyable(folder: string): boolean {
  const file = join(folder, PACKAGE);
  return existsSync(file) && (markFault(folder) !== undefined || !isWithin(folder, realpathSync(file)));
}

function packageFault({ folder, packageJson, entries }: PluginFiles): PluginFailure | undefined {
  if (!existsSync(join(folder, PACKAGE))) return undefined;
  if (!packageJson) return fault(PACKAGE, "is not valid JSON", { kind: "package-not-json" });
  // The host passes over such a package.json, and then finds only an entry that lies right in the folder.
  const passedOver = markFault(folder) ?? linkFault(folder, PACKAGE);
  if (passedOver && entries.some((entry) => dirname(entry) !== ".")) return passedOver;
  const problem = sectionProblem(folder, packageJson.openclaw ?? {});
  return problem === undefined ? undefined : fault(PACKAGE, `is wrong: ${problem}`, { kind: "package-entries" });
}

function sectionProblem(folder: string, section: unknown): string | undefined {
  if (!isObject(section)) return '"openclaw" must be an object';
  if (section.extensions === undefined || section.extensions === null) return undefined;
  const extensions = pathList.safeParse(section.extensions).data;
  if (!extensions) return "openclaw.extensions must be a list of one or more paths";
  const given = Array.isArray(section.runtimeExtensions) ? section.runtimeExtensions : [];
  const runtime = given.length > 0 ? pathList.length(extensions.length).safeParse(given).data : [];
  if (!runtime) return "openclaw.runtimeExtensions must have one path for each of openclaw.extensions";
  const outside = [...extensions, ...runtime].find((entry) => !isWithin(folder, resolve(folder, entry)));
  return outside && `the entry ${outside} is outside the plugin's folder`;
}

function entryFault({ folder, packageJson, entries, declaredTools }: PluginFiles): PluginFailure | undefined {
  if (isObject(packageJson?.openclaw) && packageJson.openclaw.extensions)
    return entries.map((entry) => linkFault(folder, entry)).find(Boolean);
  const [entry] = entries;
  if (entry === undefined) return undefined;
  const bundle = BUNDLE_MANIFESTS.find((file) => existsSync(join(folder, file)));
  if (bundle && declaredTools?.length)
    return fault(PACKAGE, `names no entry, so ${bundle} makes the folder a bundle, whose ${entry} is never loaded`, {
      kind: "taken-for-bundle",
      file: entry,
    });
  // Unlike a named entry, the default one may be a symbolic link.
  return hardLinkFault(folder, entry);
}

function markFault(folder: string): PluginFailure | undefined {
  return readFileSync(join(folder, PACKAGE), "utf8").startsWith("\uFEFF")
    ? fault(PACKAGE, "starts with a byte-order mark", { kind: "package-has-mark" })
    : undefined;
}

function linkFault(folder: string, file: string): PluginFailure | undefined {
  const path = join(folder, file);
  if (!existsSync(path)) return undefined;
  return realpathSync(path) === path
    ? hardLinkFault(folder, file)
    : fault(file, "is reached through a symbolic link", { kind: "symbolic-link" });
}

function hardLinkFault(folder: string, file: string): PluginFailure | undefined {
  const stats = statSync(join(folder, file));
  return stats.isFile() && stats.nlink > 1 ? fault(file, "is a hard link", { kind: "hard-link", file }) : undefined;
}

function permissionFault(folder: string, file: string): PluginFailure | undefined {
  const path = join(folder, file);
  return existsSync(path) && statSync(path).mode & 0o002
    ? fault(file, "can be written by every user", { kind: "world-writable", file })
    : undefined;
}

function fault(file: string, problem: string, cause: Obstacle): PluginFailure {
  return { kind: "rejected", detail: `its ${file === "." ? "folder" : file} ${problem}`, cause, file };
}
