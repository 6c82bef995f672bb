import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { changesBetween, contradictionOf, figuresOf } from "../../corpus/compare.ts";
import { batchesOf, labelOf, readTable, rowsNamed, TABLE_FILE, writeFigures } from "../../corpus/table.ts";
import { scratchFolder } from "./scratch.ts";
import { seeded } from "./seeded.ts";

describe("the comparison", () => {
  test("counts tools and handlers by verdict, and findings by severity and code", () => {
    const plugin = {
      tools: [{ verdict: "refused" }, { verdict: "broken" }, { verdict: "refused" }],
      handlers: [{ verdict: "refused" }],
      findings: [
        { severity: "warning", code: "bad-result" },
        { severity: "error", code: "bad-result" },
      ],
    };

    expect(figuresOf(plugin)).toEqual({
      "tools refused": 2,
      "tools broken": 1,
      "handlers refused": 1,
      "warning bad-result": 1,
      "error bad-result": 1,
    });
  });

  test("names each figure that came, went or moved, and no other", () => {
    const recorded = { "tools dispatched": 3, "tools refused": 1, "warning tool-hung": 1 };
    const measured = { "tools refused": 1, "tools dispatched": 2, "error tool-hung": 1 };

    expect(changesBetween(recorded, measured)).toEqual([
      "error tool-hung: 0 → 1",
      "tools dispatched: 3 → 2",
      "warning tool-hung: 1 → 0",
    ]);
  });

  test("its lines are enough to get from any figures to any others", () => {
    const figures = fc.dictionary(fc.constantFrom("a", "b", "c"), fc.integer({ min: 1, max: 3 }));
    const property = fc.property(figures, figures, (recorded, measured) => {
      const patched = { ...recorded };
      for (const line of changesBetween(recorded, measured)) {
        const [name, before, after] = line.split(/: | → /);
        expect(before).not.toBe(after);
        patched[name] = Number(after) || undefined;
      }
      expect(patched).toEqual({ ...measured });
    });
    fc.assert(property, seeded(100));
  });

  const [ERROR, WARNING] = [{ "error load-failed": 1 }, { "warning load-failed": 1 }];

  test.each([
    [{ truth: "healthy" }, ERROR, /False accusation.*error load-failed/],
    [{ truth: "It lacks a file." }, WARNING, /False pass.*It lacks a file/],
    [{ truth: "healthy", kitFault: "It needs a key." }, WARNING, /remove its kitFault/],
    [{ truth: "It lacks a file.", kitFault: "No call reads it." }, ERROR, /remove its kitFault/],
  ])("%j is contradicted by %j", (row, figures, message) => {
    expect(contradictionOf(row, figures)).toMatch(message);
  });

  test.each([
    [{ truth: "healthy" }, WARNING],
    [{ truth: "It lacks a file." }, ERROR],
    [{ truth: "healthy", kitFault: "It needs a key." }, ERROR],
    [{ truth: "It lacks a file.", kitFault: "No call reads it." }, WARNING],
  ])("%j agrees with %j", (row, figures) => {
    expect(contradictionOf(row, figures)).toBeUndefined();
  });
});

describe("the table", () => {
  const { packages } = readTable(TABLE_FILE);

  test("has at least 30 packages, whose figures agree with their labels", () => {
    expect(new Set(packages.map(({ name }) => name)).size).toBeGreaterThanOrEqual(30);
    expect(packages.filter((row) => contradictionOf(row, row.figures))).toEqual([]);
  });

  test("lists a release once, and has no id twice in one check", () => {
    const ids = [...batchesOf(packages)].flatMap(([batch, rows]) => rows.map(({ id }) => `${batch} ${id}`));

    expect(new Set(ids).size).toBe(packages.length);
    expect(new Set(packages.map(labelOf)).size).toBe(packages.length);
  });

  test("a package is chosen by its whole name, its id or its kind", () => {
    const chosen = rowsNamed(packages, ["mcp-server-time", "feishu", "gptme-builtins", "mcp-server"]);

    expect(chosen.map(({ name }) => name)).toEqual(["@openclaw/feishu", "mcp-server-time", "gptme"]);
  });

  test("rewriting replaces one package's figures, and nothing else", () => {
    const file = join(scratchFolder(), "table.yaml");
    const [first, second, ...rest] = packages;
    copyFileSync(TABLE_FILE, file);

    writeFigures(file, second, { "tools broken": 99 });
    expect(readTable(file).packages).toEqual([first, { ...second, figures: { "tools broken": 99 } }, ...rest]);

    writeFigures(file, second, second.figures);
    expect(readFileSync(file, "utf8")).toBe(readFileSync(TABLE_FILE, "utf8"));
  });
});
