import { existsSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { globSync } from "tinyglobby";
import { readText } from "../../../system/files.ts";
import { builtFileAt } from "../../../system/source-maps.ts";
import type { Plugin } from "../../plugin.ts";

/** A checkout writes its files in no order, a moment apart. */
const CHECKOUT_MS = 2000;
const NOT_BUILT = [
  "**/node_modules/**",
  "**/*.{test,spec,probe,suite,setup,d,config}.*",
  "**/{test,tests,__*__,e2e}/**",
];

/** Where an entry comes from, if it is built, and the source that has changed since. */
export function buildOf(folder: string, entry: string | undefined): Plugin["built"] {
  if (!entry || !/\.[cm]?js$/.test(entry) || !existsSync(join(folder, entry))) return undefined;
  const filesIn = (...patterns: string[]): string[] =>
    globSync(patterns, { cwd: folder, absolute: true, ignore: NOT_BUILT });
  const isOwn = ({ file }: { file: string }): boolean =>
    file.startsWith(`${folder}/`) && !file.includes("/node_modules/", folder.length) && existsSync(file);
  const sources = (builtFileAt(join(folder, entry))?.sources ?? []).filter(isOwn).map(({ file }) => file);
  // A bundle ends with its entry.
  const source = sources.at(-1);
  const output = /^(dist|build|lib|out)\//.exec(entry)?.[1];
  const outputs = [join(folder, entry), ...(output ? filesIn(`${output}/**/*.{js,mjs,cjs}`) : [])];
  const timeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const builtAt = outputs.reduce((latest, file) => Math.max(latest, timeOf(file)), 0);
  const usual = output
    ? filesIn("src/**/*.{ts,mts,cts,tsx,js,mjs}", "*.{ts,mts,cts}")
    : filesIn(entry.replace(/js$/, "ts"));
  const newer = [...sources, ...usual].filter((file) => timeOf(file) > builtAt + CHECKOUT_MS);
  // A file may have been saved with no change, which only a map that keeps its text can show.
  const kept = newer.length > 0 ? outputs.flatMap((file) => builtFileAt(file)?.sources ?? []) : [];
  const changed = newer.find((file) => !kept.some((each) => each.file === file && each.text === readText(file)));
  return { entry, source: source && relative(folder, source), changedSource: changed && relative(folder, changed) };
}
