import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";

// Newer hosts compile TypeScript into numbered modules with no source map, so a place is found again by its words.

const TYPESCRIPT = /(?<!\.d)\.[cm]?tsx?$/;
const NEIGHBOURS = 4;

/** The line of the TypeScript under `root` that some compiled code comes from, if one fits better than all others. */
export function placeInSource(
  root: string,
  { before, after }: { before: string; after: string },
): { file: string; line: number } | undefined {
  const [here] = wordsOf(after);
  const sameLine = wordsOf((before.split("\n").at(-1) ?? "") + after.split("\n")[0]);
  const nearby = wordsOf(before + after);
  const fits = sourceFilesIn(root).flatMap((path) =>
    readFileSync(path, "utf8")
      .split(/\r\n|[\n\r]/)
      .flatMap((text, index, lines) => {
        if (here === undefined || !text.includes(here)) return [];
        const around = lines.slice(Math.max(0, index - NEIGHBOURS), index + NEIGHBOURS + 1).join("\n");
        const fit = 2 * overlap(sameLine, wordsOf(text)) + overlap(nearby, wordsOf(around));
        return { file: relative(root, path), line: index + 1, fit };
      }),
  );
  const [best, second] = fits.toSorted((a, b) => b.fit - a.fit);
  return best && best.fit !== second?.fit ? { file: best.file, line: best.line } : undefined;
}

function sourceFilesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === "node_modules" ? [] : sourceFilesIn(path);
    return entry.isFile() && TYPESCRIPT.test(entry.name) ? path : [];
  });
}

function wordsOf(code: string): Set<string> {
  return new Set(code.match(/[\w$]+/g));
}

function overlap(ours: Set<string>, theirs: Set<string>): number {
  return [...ours].filter((word) => theirs.has(word)).length / new Set([...ours, ...theirs]).size;
}
