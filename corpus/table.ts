import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parse, parseDocument } from "yaml";
import { z } from "zod";

export const TABLE_FILE: string = fileURLToPath(new URL("table.yaml", import.meta.url));

const row = z.strictObject({
  name: z.string(),
  version: z.string().regex(/^\d+(\.\d+)+$/, "expected an exact version"),
  kind: z.enum(["openclaw-plugin", "npm-server", "pypi-server", "gptme-builtins"]),
  id: z.string(),
  batch: z.string().optional(),
  args: z.array(z.string()).default([]),
  env: z.record(z.string(), z.string()).default({}),
  truth: z.string().min(1),
  kitFault: z.string().min(1).optional(),
  figures: z.record(z.string(), z.int().positive()).default({}),
});

const table = z.strictObject({ openclaw: z.string(), dependenciesAsOf: z.iso.date(), packages: z.array(row) });

export type Table = z.output<typeof table>;
export type Row = z.output<typeof row>;
/** How often each verdict and each finding occurs, such as `{ "tools refused": 2, "error load-failed": 1 }`. */
export type Figures = Row["figures"];

export function readTable(file: string): Table {
  return table.parse(parse(readFileSync(file, "utf8")));
}

export function labelOf({ name, version }: Row): string {
  return `${name}@${version}`;
}

export function rowsNamed(rows: Row[], names: string[]): Row[] {
  return rows.filter((listed) =>
    [listed.name, labelOf(listed), listed.id, listed.kind, listed.batch].some((name) => name && names.includes(name)),
  );
}

/** The packages of each `check`. Those of a kind share one, since starting a host is most of the cost. */
export function batchesOf(rows: Row[]): Map<string, Row[]> {
  const batches = new Map<string, Row[]>();
  for (const listed of rows) {
    const batch = listed.batch ?? listed.kind;
    batches.set(batch, [...(batches.get(batch) ?? []), listed]);
  }
  return batches;
}

/** Replaces one package's figures, and keeps the rest of the file with its comments. */
export function writeFigures(file: string, changed: Row, figures: Figures): void {
  const index = readTable(file).packages.map(labelOf).indexOf(labelOf(changed));
  const document = parseDocument(readFileSync(file, "utf8"));
  document.setIn(["packages", index, "figures"], figures);
  writeFileSync(file, document.toString({ lineWidth: 0 }));
}
