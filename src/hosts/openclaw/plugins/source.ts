import { existsSync, realpathSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { z } from "zod";
import type { Plugin } from "../../plugin.ts";
import { readText } from "../../../system/files.ts";
import { isObject, type JsonObject, jsonIn } from "../../../system/values.ts";
import type { ServerSource } from "../../../mcp/install.ts";
import { buildOf } from "./built.ts";
import { faultInFiles } from "./file-faults.ts";
import { type Manifest, MANIFEST, readManifest } from "./manifest.ts";

export interface PluginSource extends Plugin {
  manifest: Manifest | undefined;
  packageJson: JsonObject | undefined;
  /** The files that the host would load, relative to the folder. */
  entries: string[];
  /** It came from the npm registry. */
  isPublished?: boolean;
  /** For `mutate`: tools that its staged copy does not register. */
  withheldTools?: string[];
  /** Present for an MCP server, which has no manifest, package or entry. */
  server?: ServerSource;
}

const DEFAULT_ENTRIES = ["index.ts", "index.js", "index.mjs", "index.cjs"];
const IN_HOSTS_NPM = /\/npm\/(projects\/[^/]+\/)?node_modules\/(@[^/]+\/)?[^/]+$/;
const paths = z.array(z.string().trim()).optional().catch(undefined);
const hostSection = z.object({ extensions: paths, runtimeExtensions: paths }).catch({});

export function isPluginFolder(folder: string): boolean {
  return (
    existsSync(join(folder, MANIFEST)) || hostSection.parse(readPackageJson(folder)?.openclaw).extensions !== undefined
  );
}

/** An entry file with no package around it is a plugin that has lost its manifest, more likely than a library. */
export function looksLikePlugin(folder: string): boolean {
  return (
    isPluginFolder(folder) || (!existsSync(join(folder, "package.json")) && entriesOf(folder, undefined).length > 0)
  );
}

export function readPlugin(path: string): PluginSource {
  const folder = realpathSync(path);
  const packageJson = readPackageJson(folder);
  const read = readManifest(folder);
  const manifest = "problem" in read ? undefined : read;
  const entries = entriesOf(folder, packageJson);
  const files = { folder, packageJson, entries, declaredTools: manifest?.contracts?.tools };
  return {
    ...files,
    id: manifest?.id ?? basename(folder),
    shownAs: folder,
    built: buildOf(folder, entries[0]),
    manifest,
    isUntouched: false,
    isPublished: IN_HOSTS_NPM.test(folder),
    exclusiveKinds: manifest?.kind ?? [],
    failure: "problem" in read ? { kind: "rejected", detail: read.problem } : faultInFiles(files),
  };
}

/** The folder of the OpenClaw that comes with this plugin, if one does. */
export function bundlerOf(folder: string): string | undefined {
  const root = /^(.*)\/dist\/extensions\/[^/]+$/.exec(folder)?.[1];
  return root && readPackageJson(root)?.name === "openclaw" ? root : undefined;
}

export function readPackageJson(folder: string): JsonObject | undefined {
  const file = join(folder, "package.json");
  const value = existsSync(file) ? jsonIn(readText(file)) : undefined;
  return isObject(value) ? value : undefined;
}

/** The host prefers a named runtime entry, then a built twin of a TypeScript entry, then the entry itself. */
function entriesOf(folder: string, packageJson: JsonObject | undefined): string[] {
  const exists = (file: string): boolean => existsSync(join(folder, file));
  const { extensions = [], runtimeExtensions = [] } = hostSection.parse(packageJson?.openclaw);
  if (extensions.length === 0) return DEFAULT_ENTRIES.filter(exists).slice(0, 1);
  return extensions.map((entry, index) =>
    posix.normalize(runtimeExtensions[index] ?? builtTwins(posix.normalize(entry)).find(exists) ?? entry),
  );
}

function builtTwins(entry: string): string[] {
  const [, stem, kind = ""] = /^(.*)\.(?:([cm])ts|tsx?)$/.exec(entry) ?? [];
  if (stem === undefined) return [];
  return [`dist/${stem.replace(/^src\//, "")}`, `dist/${stem}`, stem].flatMap((path) =>
    [`.${kind}js`, ".js", ".mjs", ".cjs"].map((ending) => path + ending),
  );
}
