import { existsSync, mkdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { pathToFileURL } from "node:url";
import { isBelowAny } from "../../../confinement/policy.ts";
import { codeAt, reachedAt } from "../../../confinement/readable.ts";
import { writeJson, writeWhole } from "../../../system/files.ts";
import { isWithin } from "../../../system/paths.ts";
import { isPythonEnvironment } from "../../../system/source-files.ts";
import { isObject } from "../../../system/values.ts";
import type { Traits } from "../traits.ts";
import { TAP, type TapTarget } from "../../../tap/node/events.ts";
import { isPackageJsonUncopyable } from "./file-faults.ts";
import { importedPaths } from "./imports.ts";
import { MANIFEST } from "./manifest.ts";
import { withStartup } from "./manifest-edit.ts";
import { mirror } from "./mirror.ts";
import { bundlerOf, type PluginSource } from "./source.ts";

/** A copy of a plugin whose entry files go through the tap. */
export interface StagedPlugin {
  source: PluginSource;
  folder: string;
  /** Holds the folder, and the links to its context. */
  root: string;
  /** Tells this copy from earlier ones in the tap's events. */
  instance: string;
  forcedToStart: boolean;
  /** The host finds it among its installs, so the config need not name its folder. */
  isFoundByHost?: boolean;
  /** Where links in the folder lead, outside it. */
  links: string[];
  /** For a plugin that is not copied: by their URLs, the code that Node is to load in place of its entries. */
  wrappers?: Record<string, string>;
  /** What the gateway had logged before this copy was made, which is about other code. */
  earlierLog?: ReadonlySet<string>;
}

const BEGIN = "dispatch-probe-begin.cjs";
const tap = `globalThis[Symbol.for(${JSON.stringify(TAP)})]`;
let copies = 0;

/**
 * `parent` is a gateway's folder. The copy may take the place of an `old` one, so that the gateway's config can stay as
 * it is.
 */
export function stagePlugin(source: PluginSource, parent: string, traits: Traits, old?: StagedPlugin): StagedPlugin {
  const instance = `staged-${++copies}`;
  const root = old?.root ?? join(parent, instance);
  if (old) rmSync(root, { recursive: true, force: true });
  const { manifest, packageJson, entries, madeUp, isUntouched } = source;
  const declaresNothing = traits.dropsUndeclaredTools && !manifest?.contracts?.tools?.length;
  const target: TapTarget = {
    instance,
    plugin: source.id,
    withheldTools: source.withheldTools,
    madeUpVariables: madeUp?.env,
    madeUpKey: madeUp?.anyKey,
    madeUpFiles: madeUp?.files,
    watchesSettings: madeUp !== undefined,
    runFactories: declaresNothing,
  };
  const links: string[] = [];
  // The host gives a bundled plugin its trust and its dependencies only where it lies.
  const staysInPlace = isUntouched || bundlerOf(source.folder) !== undefined;
  const folder = staysInPlace ? source.folder : mirror(source.folder, root, (path) => links.push(path));
  // One that the host would not install is loaded as a folder, to show what else is wrong with it.
  const isInstalled = source.isPublished && !source.failure;
  const isFoundByHost = isInstalled && recordInstall(source, folder, parent) && traits.findsInstalls;
  const forcedToStart = !staysInPlace && declaresNothing && manifest?.activation?.onStartup !== true;
  const staged = { source, folder, root, instance, forcedToStart, isFoundByHost, links };
  if (staysInPlace) return isUntouched ? staged : { ...staged, wrappers: wrappersInPlace(source, root, target) };
  // These files may be links to the user's own, which are replaced and not written through.
  if (manifest) writeWhole(join(folder, MANIFEST), forcedToStart ? withStartup(manifest.text) : manifest.text);

  // With a missing or outside entry the plugin stays as it is, and the host says what it makes of that. So it does
  // with a package.json that the host trips on, which a rewritten one would hide.
  const tripsHost = traits.runsOwnCopy && isPackageJsonUncopyable(source.folder);
  if (!tripsHost && entries.length > 0 && entries.every((entry) => isInside(folder, entry))) {
    writeWhole(join(folder, BEGIN), beginning(target, "__dirname"));
    const wrappers = entries.map((entry) => `./${writeWrapper(folder, entry, target, packageJson?.type === "module")}`);
    const openclaw = {
      ...(isObject(packageJson?.openclaw) ? packageJson.openclaw : {}),
      extensions: wrappers,
      runtimeExtensions: undefined,
    };
    // The copy only links to its dependencies. A host that had installed it would find them missing, and install it anew.
    const linked = isInstalled && {
      dependencies: undefined,
      optionalDependencies: Object.assign({}, packageJson?.dependencies, packageJson?.optionalDependencies),
    };
    writeWhole(join(folder, "package.json"), JSON.stringify({ ...packageJson, ...linked, openclaw }));
  }
  return staged;
}

/** Lays the plugin out as the host's installer does. From that the host itself decides whether it is an official one. */
function recordInstall({ id, packageJson }: PluginSource, folder: string, gateway: string): boolean {
  const { name, version } = packageJson ?? {};
  if (typeof name !== "string" || !/^(@\w[\w.-]*\/)?\w[\w.-]*$/.test(name)) return false;
  // The host refuses to start unless these folders sort as their plugins' ids do.
  const project = join(gateway, "home/.openclaw/npm/projects", Buffer.from(id).toString("hex").slice(0, 200));
  const link = join(project, "node_modules", name);
  rmSync(project, { recursive: true, force: true });
  mkdirSync(dirname(link), { recursive: true, mode: 0o700 });
  symlinkSync(folder, link);
  writeJson(join(project, "package.json"), { private: true, dependencies: { [name]: version || "*" } });
  return true;
}

function wrappersInPlace({ folder, entries }: PluginSource, root: string, target: TapTarget): Record<string, string> {
  const begin = join(root, BEGIN);
  writeWhole(begin, beginning(target, JSON.stringify(folder)));
  const urls = entries.map((entry) => pathToFileURL(join(folder, entry)).href);
  // Other files of the host may import more than the default from an entry.
  const code = (own: string): string =>
    `${wrapperCode(pathToFileURL(begin).href, own, target)}export * from ${JSON.stringify(own)};\n`;
  return Object.fromEntries(urls.map((url) => [url, code(`${url}?own`)]));
}

/** What a copy must be able to read of the user's own files. */
export function readsOf({ source, links }: StagedPlugin): string[] {
  const own = codeAt(source.folder);
  // An environment in the project may have its interpreter elsewhere.
  const others = [...links, ...importedPaths(source)].filter(
    (path) => !isBelowAny(own, path) || isPythonEnvironment(path),
  );
  return [...own, ...others.flatMap(reachedAt)];
}

/** A link on the way may lead back to the user's own files. */
function isInside(folder: string, entry: string): boolean {
  const file = join(folder, entry);
  return existsSync(file) && [file, dirname(file)].every((path) => isWithin(realpathSync(folder), realpathSync(path)));
}

/** The wrapper is of the entry's own kind, because the host picks its loader by that. */
function writeWrapper(folder: string, entry: string, target: TapTarget, inModulePackage: boolean): string {
  const { dir, name, ext, base } = posix.parse(entry);
  const commonJs = ext === ".cjs" || ext === ".cts" || (ext === ".js" && !inModulePackage);
  const wrapper = posix.join(dir, `${name}.tapped${ext}`);
  writeWhole(join(folder, wrapper), wrapperCode(`./${posix.relative(dir, BEGIN)}`, `./${base}`, target, commonJs));
  return wrapper;
}

function beginning(target: TapTarget, folderCode: string): string {
  return `${tap}?.importing(${JSON.stringify(target)}, ${folderCode});\n`;
}

function wrapperCode(beginFile: string, entry: string, target: TapTarget, commonJs = false): string {
  const [begin, real] = [JSON.stringify(beginFile), JSON.stringify(entry)];
  const wrapped = `${tap}?.wrap(${JSON.stringify(target)}, entry)`;
  return commonJs
    ? `require(${begin});\nconst entry = require(${real});\nmodule.exports = ${wrapped} ?? entry;\n`
    : `import ${begin};\nimport * as entry from ${real};\nexport default ${wrapped} ?? entry.default ?? entry;\n`;
}
