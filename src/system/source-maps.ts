import { existsSync } from "node:fs";
import { SourceMap, type SourceMapPayload } from "node:module";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { readText } from "./files.ts";
import { attempt } from "./values.ts";

export interface BuiltFile {
  /** The files that it was built from, each with the text that it had then, if the map keeps that. */
  sources: { file: string; text: string | undefined }[];
  /** Lines and columns count from 1. */
  originOf(line: number, column: number): { file: string; line: number } | undefined;
}

/** What a file's source map says, if it has one that can be read. */
export function builtFileAt(file: string): BuiltFile | undefined {
  return attempt(() => {
    const url = [...readText(file).matchAll(/^\/\/# sourceMappingURL=(.+)/gm)].at(-1)?.[1]?.trim() ?? `${file}.map`;
    const mapFile = url.startsWith("data:") ? file : resolve(dirname(file), decodeURI(url));
    if (!existsSync(mapFile)) return undefined;
    const json = mapFile === file ? Buffer.from(url.replace(/.*,/, ""), "base64").toString() : readText(mapFile);
    const payload = JSON.parse(json) as SourceMapPayload;
    const pathOf = (source: string): string =>
      source.startsWith("file:") ? fileURLToPath(source) : resolve(dirname(mapFile), payload.sourceRoot ?? "", source);
    return {
      sources: payload.sources.map((source, index) => ({
        file: pathOf(source),
        text: payload.sourcesContent?.[index],
      })),
      originOf(line, column) {
        const entry = attempt(() => new SourceMap(payload).findEntry(line - 1, column - 1));
        return entry && "originalSource" in entry && entry.originalSource && entry.generatedLine === line - 1
          ? { file: pathOf(entry.originalSource), line: entry.originalLine + 1 }
          : undefined;
      },
    };
  });
}
