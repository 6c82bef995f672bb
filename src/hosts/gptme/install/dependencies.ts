import { rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { projectAround, reachedAt } from "../../../confinement/readable.ts";
import type { Environment } from "../../../settings/environment.ts";
import { cached } from "../../../system/cache.ts";
import { digestOf } from "../../../system/digest.ts";
import { KitError } from "../../../system/errors.ts";
import { ancestry, isWithin, realPathOf } from "../../../system/paths.ts";
import { step } from "../../../system/progress.ts";
import { attempt, quoted, unique } from "../../../system/values.ts";
import { isAsNamed, textOf, variablesNamedIn } from "../../../installers/run.ts";
import type { Needs } from "../plugins/needs.ts";
import { workspaceAround } from "../plugins/project-file.ts";
import type { PluginSource } from "../plugins/source.ts";
import { chooseInstaller, installInto, makeEnvironment } from "./python.ts";
import type { InstalledRelease } from "./release.ts";

class Unsatisfiable extends Error {}

/** A plugin's dependencies get an environment on top of the release's, so that one plugin's cannot spoil another's run. */
export async function withDependencies(
  plugin: PluginSource,
  release: InstalledRelease,
  environment: Environment,
): Promise<PluginSource> {
  const { id, needs } = plugin;
  const isEmpty = needs.lines.every((line) => /^-(?!-?r)/.test(line)) && needs.uvProjects.length === 0;
  // A copy, since what is known of its handlers goes with it.
  if (plugin.failure || (isEmpty && needs.unusable.length === 0)) return { ...plugin };
  const installer = await chooseInstaller(needs.installer);
  const variables = variablesNamedIn(needs.lines.join("\n"));
  const obstacle = obstacleTo(needs, installer.lacksUv, Object.keys(variables));
  if (obstacle) throw new KitError(`The dependencies of ${id} were not installed, because ${obstacle}`);

  const releaseFolder = dirname(dirname(release.python));
  const sitePackagesIn = (folder: string): string => join(folder, relative(releaseFolder, release.sitePackages));
  const settingsFiles = ancestry(needs.folder).flatMap((path) => [join(path, "uv.toml"), join(path, "pyproject.toml")]);
  const uvProjects = unique(needs.uvProjects);
  const build = (folder: string): Promise<void> =>
    step(`Installing the dependencies of ${id}`, async () => {
      await makeEnvironment(folder, environment, release.python);
      writeFileSync(join(sitePackagesIn(folder), "release.pth"), release.sitePackages);
      // What another dependency needs of gptme or of a project beside this one must not come from an index either.
      const local = Object.entries(needs.localProjects).filter(([name]) => name !== "gptme");
      const limits = installer.usesUv
        ? ["gptme", ...local.map(([name]) => name)].map((name) => `${name} ; python_version < "0"`)
        : [`gptme==${release.version}`, ...local.map(([name, path]) => `${name} @ ${pathToFileURL(path).href}`)];
      const [listed, limited] = [join(folder, "requirements.txt"), join(folder, "limits.txt")];
      writeFileSync(listed, needs.lines.join("\n"));
      writeFileSync(limited, limits.join("\n"));
      const requirements = [listed, ...uvProjects].flatMap((file) => ["-r", file]);
      await installInto(folder, {
        name: `The dependencies of ${id}`,
        args: [...requirements, installer.usesUv ? "--override" : "--constraint", pathToFileURL(limited).href],
        usesUv: installer.usesUv,
        cwd: needs.folder,
        variables,
        reads: [releaseFolder, ...settingsFiles.filter(isAsNamed), ...readsOf(needs, installer.usesUv)],
        ifNothingFits: (output) => new Unsatisfiable(output.lines(2).join(" ")),
      }).finally(() => {
        // It may hold a password.
        rmSync(listed);
      });
    });
  try {
    // The same names from another index are other packages.
    const settings = needs.installer === "uv" ? textOf([...settingsFiles, ...uvProjects]) : "";
    const origin = [release.entry, needs.lines, Object.keys(needs.localProjects), installer.indexes, settings];
    const entry = `gptme-dependencies-${digestOf(origin).slice(0, 16)}`;
    return { ...plugin, sitePackages: sitePackagesIn(await cached(environment.DISPATCH_PROBE_CACHE, entry, build)) };
  } catch (error) {
    if (!(error instanceof Unsatisfiable)) throw error;
    return {
      ...plugin,
      failure: { kind: "not-loaded", detail: `its dependencies cannot be installed: ${error.message}` },
    };
  }
}

/** Going on without a source would ask the default index for a private name, which a stranger may own there. */
function obstacleTo({ folder, unusable }: Needs, lacksUv: boolean, variables: string[]): string | undefined {
  if (unusable.length > 0)
    return (
      `neither pip nor uv can use ${unique(unusable).join(", or ")}. ` +
      "Export the dependencies to a requirements.txt that names their index or address, as `poetry export` does."
    );
  if (lacksUv) return "uv's settings say where they come from, and pip does not read those. Put uv on your PATH.";
  // A stranger's file could send any variable to an address of its own.
  if (variables.length > 0 && !isWithin(folder, process.cwd()))
    return `its requirements ask for your variables ${quoted(variables)}. If they may have them, run the kit in ${folder}.`;
  return undefined;
}

/** A build must not read the project's `.env`, so the whole project is opened only where uv has to search it. */
function readsOf({ folder, lines, uvProjects }: Needs, usesUv: boolean): string[] {
  const [project = folder] = projectAround(folder);
  if (usesUv && (uvProjects.length > 0 || workspaceAround(folder))) return [project, ...uvProjects.map(dirname)];
  return lines
    .flatMap((line) => /file:\S+|(?<=^|\s)\.{0,2}\/\S+|^\S+\.(whl|zip|gz)$/.exec(line)?.[0] ?? [])
    .flatMap((word) => realPathOf(attempt(() => fileURLToPath(word)) ?? resolve(folder, word)) ?? [])
    .flatMap((path) => (isWithin(project, path) ? path : reachedAt(path)));
}
