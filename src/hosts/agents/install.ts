import { join } from "node:path";
import semver from "semver";
import { globSync } from "tinyglobby";
import { installPackage, viewPackage } from "../../installers/npm.ts";
import { labelOf } from "../../evidence/host.ts";
import { cached } from "../../system/cache.ts";
import { KitError, UsageError } from "../../system/errors.ts";
import { step } from "../../system/progress.ts";
import { valueAt } from "../../system/values.ts";
import type { Recipe } from "./recipe.ts";

export interface InstalledAgent {
  recipe: Recipe;
  version: string;
  label: string;
  /** Its entry in the cache. */
  location: string;
  program: string;
}

/** `wanted` is a version or a tag. A copy that is on this machine is never used, since it may be set up for real work. */
export async function installAgent(recipe: Recipe, wanted: string, cache: string): Promise<InstalledAgent> {
  const exact = semver.valid(wanted);
  const version = exact ?? (await versionOf(recipe, wanted));
  const label = labelOf({ name: recipe.name, version });
  const location = await cached(cache, `${recipe.name}-${version}`, async (folder) => {
    if (exact) await versionOf(recipe, exact);
    const name = `Installing ${label} into ${cache}`;
    await step(name, () => installPackage(name, `${recipe.package}@${version}`, folder));
    // No entry is kept that lacks the program, as when the download of an optional package has failed.
    programIn(folder, recipe, label);
  });
  return { recipe, version, label, location, program: programIn(location, recipe, label) };
}

async function versionOf(recipe: Recipe, wanted: string): Promise<string> {
  const version = valueAt(await viewPackage(recipe.package, wanted), ["version"]);
  if (typeof version === "string") return version;
  throw new UsageError(
    `There is no release "${wanted}" of ${recipe.package}. Give a version or a tag, as in ${recipe.name}@${recipe.release}.`,
  );
}

function programIn(folder: string, { programs }: Recipe, label: string): string {
  const cwd = join(folder, "node_modules");
  const [program] = programs.flatMap((pattern) => globSync(pattern, { cwd, absolute: true }).toSorted());
  if (program) return program;
  throw new KitError(
    `npm installed no program of ${label} for this system. The kit looks for ${programs.join(" or ")}.`,
  );
}
