import { writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Environment } from "../../../settings/environment.ts";
import { cached } from "../../../system/cache.ts";
import { digestOf } from "../../../system/digest.ts";
import { KitError } from "../../../system/errors.ts";
import { step } from "../../../system/progress.ts";
import type { PluginSource } from "../plugins/source.ts";
import { installInto, makeEnvironment } from "./python.ts";
import type { InstalledRelease } from "./release.ts";

class Unsatisfiable extends Error {}

/** A plugin's dependencies get an environment on top of the release's, so that one plugin's cannot spoil another's run. */
export async function withDependencies(
  plugin: PluginSource,
  release: InstalledRelease,
  environment: Environment,
): Promise<PluginSource> {
  const { requirements } = plugin.needs;
  if (plugin.failure || requirements.length === 0) return plugin;
  const sitePackagesIn = (folder: string): string =>
    join(folder, relative(dirname(dirname(release.python)), release.sitePackages));
  const build = (folder: string): Promise<void> =>
    step(`Installing the dependencies of ${plugin.id}`, async () => {
      await makeEnvironment(folder, environment, release.python);
      writeFileSync(join(sitePackagesIn(folder), "release.pth"), release.sitePackages);
      // A dependency that needs gptme must not bring another release.
      writeFileSync(join(folder, "constraints.txt"), `gptme==${release.version}`);
      const wanted = ["--constraint", "constraints.txt", "--", ...requirements];
      const { code, output, isUnsatisfiable } = await installInto(folder, wanted, release.python);
      if (isUnsatisfiable) throw new Unsatisfiable(output.lines(2).join(" "));
      if (code !== 0) throw new KitError(`The dependencies of ${plugin.id} could not be installed:\n${output.tail()}`);
    });
  try {
    const entry = `gptme-dependencies-${digestOf([release.entry, requirements]).slice(0, 16)}`;
    return { ...plugin, sitePackages: sitePackagesIn(await cached(environment.DISPATCH_PROBE_CACHE, entry, build)) };
  } catch (error) {
    if (!(error instanceof Unsatisfiable)) throw error;
    return {
      ...plugin,
      failure: { kind: "not-loaded", detail: `its dependencies cannot be installed: ${error.message}` },
    };
  }
}
