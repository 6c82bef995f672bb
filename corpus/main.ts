// Usage: npm run corpus -- [--update] [--out folder] [name...]. Checks published packages against table.yaml.
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Command } from "commander";
import { ownNewFolder } from "../src/system/ownership.ts";
import { checkTogether } from "./check.ts";
import { changesBetween, contradictionOf, figuresOf } from "./compare.ts";
import { batchesOf, labelOf, readTable, rowsNamed, TABLE_FILE, writeFigures } from "./table.ts";

const command = new Command("npm run corpus --")
  .description("Checks published plugins and servers, and compares their verdicts with corpus/table.yaml.")
  .argument("[name...]", "only the packages with these names, ids, kinds or batches")
  .option("--update", "write the measured figures into the table")
  .option("--out <folder>", "keep each batch's reports in this folder")
  .parse();
const { update, out } = command.opts<{ update?: true; out?: string }>();

const table = readTable(TABLE_FILE);
const unknown = command.args.filter((name) => rowsNamed(table.packages, [name]).length === 0);
if (unknown.length > 0) command.error(`The table has nothing named ${unknown.join(", ")}.`, { exitCode: 2 });
const chosen = command.args.length > 0 ? rowsNamed(table.packages, command.args) : table.packages;

const { path: scratch } = ownNewFolder(join(tmpdir(), "dispatch-probe-corpus-"));
let passed = 0;

for (const [batch, rows] of batchesOf(chosen)) {
  const folders = { cwd: mkdtempSync(join(scratch, "project-")), out: resolve(out ?? scratch, batch) };
  const outcome = await checkTogether(rows, table, folders);
  if ("trouble" in outcome) {
    show("✗", batch, outcome.trouble.split("\n"));
    continue;
  }
  for (const row of rows) {
    const plugin = outcome.plugins.find(({ id }) => id === row.id);
    if (!plugin) {
      show("✗", labelOf(row), [
        `The report has no "${row.id}", only ${outcome.plugins.map(({ id }) => id).join(", ")}.`,
      ]);
      continue;
    }
    const figures = figuresOf(plugin);
    if (update) writeFigures(TABLE_FILE, row, figures);
    const changes = changesBetween(row.figures, figures);
    const contradiction = contradictionOf(row, figures);
    const passes = !contradiction && (update || changes.length === 0);
    if (passes) passed++;
    const note = contradiction ?? (row.kitFault && `Known fault of the kit: ${row.kitFault}`);
    show(passes ? "✓" : "✗", labelOf(row), [...changes, ...(note ? [note] : [])]);
  }
}

console.log(`\n${passed} of ${chosen.length} packages agree with the table, in ${Math.round(process.uptime())} s`);
if (passed < chosen.length) process.exitCode = 1;

function show(mark: string, subject: string, details: string[]): void {
  console.log([`${mark} ${subject}`, ...details].join("\n    "));
}
