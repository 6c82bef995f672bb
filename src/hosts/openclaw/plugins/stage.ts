import { existsSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { isBelowAny } from "../../../confinement/policy.ts";
import { codeAt, reachedAt } from "../../../confinement/readable.ts";
import { isWithin } from "../../../system/paths.ts";
import { isObject } from "../../../system/values.ts";
import type { Traits } from "../traits.ts";
import { TAP, type TapTarget } from "../../../tap/node/events.ts";
import { isPackageJsonUncopyable } from "./file-faults.ts";
import { importedPaths } from "./imports.ts";
import { MANIFEST } from "./manifest.ts";
import { withStartup } from "./manifest-edit.ts";
import { mirror } from "./mirror.ts";
import type { PluginSource } from "./source.ts";

/** A copy of a plugin whose entry files go through the tap. */
export interface StagedPlugin {
  source: PluginSource;
  folder: string;
  /** Holds the folder, and the links to its context. */
  root: string;
  /** Tells this copy from earlier ones in the tap's events. */
  instance: string;
  forcedToStart: boolean;
  /** Where links in the folder lead, outside it. */
  links: string[];
  /** What the gateway had logged before this copy was made, which is about other code. */
  earlierLog?: ReadonlySet<string>;
}

const BEGIN = "dispatch-probe-begin.cjs";
const tap = `globalThis[Symbol.for(${JSON.stringify(TAP)})]`;
let copies = 0;

/** The copy may take the place of an `old` one, so that the gateway's config can stay as it is. */
export function stagePlugin(source: PluginSource, parent: string, traits: Traits, old?: StagedPlugin): StagedPlugin {
  const instance = `staged-${++copies}`;
  const root = old?.root ?? join(parent, instance);
  if (old) rmSync(root, { recursive: true, force: true });
  const links: string[] = [];
  const folder = mirror(source.folder, root, (path) => links.push(path));
  const { manifest, packageJson, entries, madeUp } = source;

  const declaresNothing = !manifest?.contracts?.tools?.length;
  const forcedToStart = traits.dropsUndeclaredTools && declaresNothing && manifest?.activation?.onStartup !== true;
  if (manifest) replace(join(folder, MANIFEST), forcedToStart ? withStartup(manifest.text) : manifest.text);

  // With a missing or outside entry the plugin stays as it is, and the host says what it makes of that. So it does
  // with a package.json that the host trips on, which a rewritten one would hide.
  const tripsHost = traits.runsOwnCopy && isPackageJsonUncopyable(source.folder);
  if (!tripsHost && entries.length > 0 && entries.every((entry) => isInside(folder, entry))) {
    const target: TapTarget = {
      instance,
      plugin: source.id,
      withheldTools: source.withheldTools,
      madeUpVariables: madeUp?.env,
      madeUpKey: madeUp?.anyKey,
      watchesSettings: madeUp !== undefined,
      runFactories: traits.dropsUndeclaredTools && declaresNothing,
    };
    replace(join(folder, BEGIN), `${tap}?.importing(${JSON.stringify(target)}, __dirname);\n`);
    const wrappers = entries.map((entry) => `./${writeWrapper(folder, entry, target, packageJson?.type === "module")}`);
    const openclaw = {
      ...(isObject(packageJson?.openclaw) ? packageJson.openclaw : {}),
      extensions: wrappers,
      runtimeExtensions: undefined,
    };
    replace(join(folder, "package.json"), JSON.stringify({ ...packageJson, openclaw }));
  }
  return { source, folder, root, instance, forcedToStart, links };
}

/** What a copy must be able to read of the user's own files. */
export function readsOf({ source, links }: StagedPlugin): string[] {
  const own = codeAt(source.folder);
  const others = [...links, ...importedPaths(source)].filter((path) => !isBelowAny(own, path));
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
  const begin = JSON.stringify(`./${posix.relative(dir, BEGIN)}`);
  const real = JSON.stringify(`./${base}`);
  const wrapped = `${tap}?.wrap(${JSON.stringify(target)}, entry)`;
  const commonJs = ext === ".cjs" || ext === ".cts" || (ext === ".js" && !inModulePackage);
  const wrapper = posix.join(dir, `${name}.tapped${ext}`);
  replace(
    join(folder, wrapper),
    commonJs
      ? `require(${begin});\nconst entry = require(${real});\nmodule.exports = ${wrapped} ?? entry;\n`
      : `import ${begin};\nimport * as entry from ${real};\nexport default ${wrapped} ?? entry.default ?? entry;\n`,
  );
  return wrapper;
}

/** The file may be a link to one of the user's, which must not be written through. */
function replace(file: string, content: string): void {
  rmSync(file, { force: true });
  writeFileSync(file, content);
}
