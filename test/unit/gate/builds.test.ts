import { utimesSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { transformSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { buildOf } from "../../../src/hosts/openclaw/plugins/built.ts";
import { builtFileAt } from "../../../src/system/source-maps.ts";
import { scratchFolder } from "../scratch.ts";

describe("a build", () => {
  const map = (sources) => ({
    version: 3,
    mappings: "",
    sources: Object.keys(sources),
    sourcesContent: Object.values(sources),
  });

  /** The source that is named as changed, when one file is saved some seconds after all others. */
  function changedAfter(saved, { files = {}, entry = "dist/index.js", seconds = 60 } = {}) {
    const all = { [entry]: "", "src/index.ts": "", [saved]: "now", ...files };
    const folder = scratchFolder(all);
    for (const file of Object.keys(all)) utimesSync(join(folder, file), 0, 1000 + (file === saved ? seconds : 0));
    return buildOf(folder, entry)?.changedSource;
  }

  test.each(["src/index.ts", "src/api/client.js", "index.ts"])("is stale once %s is saved", (file) => {
    expect(changedAfter(file)).toBe(file);
  });

  test.each([
    "dispatch-probe.suite.ts",
    "dispatch-probe.config.ts",
    "vitest.setup.ts",
    "e2e/crm/tools.probe.ts",
    "src/index.test.ts",
    "src/__mocks__/client.ts",
    "src/types.d.ts",
    "README.md",
  ])("is not stale once %s is saved", (file) => {
    expect(changedAfter(file)).toBeUndefined();
  });

  test("is not stale after a checkout", () => {
    expect(changedAfter("src/index.ts", { seconds: 1 })).toBeUndefined();
  });

  test.each([
    ["then", "source/client.ts"],
    ["now", undefined],
  ])("whose map has the text %j of any source names %s", (text, expected) => {
    const files = {
      "source/main.ts": "",
      "dist/index.js.map": map({ "../source/client.ts": text, "../source/main.ts": "" }),
    };
    expect(changedAfter("source/client.ts", { files })).toBe(expected);
  });

  test("beside its source is stale only by that source", () => {
    expect(["index.ts", "other.ts"].map((file) => changedAfter(file, { entry: "index.js" }))).toEqual([
      "index.ts",
      undefined,
    ]);
  });

  test("names its own last source, and an entry in TypeScript is none", () => {
    const sources = { "../src/a.ts": "", "../src/main.ts": "", "../node_modules/b/index.js": "" };
    const files = { "src/a.ts": "", "src/main.ts": "", "node_modules/b/index.js": "", "dist/index.js": "" };
    const folder = scratchFolder({ ...files, "dist/index.js.map": map(sources) });
    expect(buildOf(folder, "dist/index.js")).toEqual({ entry: "dist/index.js", source: "src/main.ts" });
    expect(buildOf(folder, "src/main.ts")).toBeUndefined();
  });
});

describe("a source map", () => {
  const SOURCE = "interface A {\n  a: string;\n}\n\nfail();\n";
  const { code, map } = transformSync(SOURCE, { loader: "ts", sourcemap: "external", sourcefile: "../src/a.ts" });
  const linked = (url) => `${code}//# sourceMappingURL=${url}\n`;
  const changed = (fields) => ({ "dist/a.js": code, "dist/a.js.map": { ...JSON.parse(map), ...fields } });
  const originIn = (folder, line = 1) => builtFileAt(join(folder, "dist/a.js"))?.originOf(line, 1);

  test.each([
    ["beside its file", changed({})],
    ["elsewhere", { "dist/a.js": linked("../my%20maps/a.map"), "my maps/a.map": map }],
    ["in its file", { "dist/a.js": linked(`data:application/json;base64,${btoa(map)}`) }],
    [
      "with CRLF and a byte-order mark",
      { "dist/a.js": linked("b.map").replaceAll("\n", "\r\n"), "dist/b.map": `\uFEFF${map}` },
    ],
    ["with a root", changed({ sourceRoot: "../src", sources: ["a.ts"] })],
  ])("%s leads to the line of the source", (_, files) => {
    const folder = scratchFolder(files);
    expect(originIn(folder)).toEqual({ file: join(folder, "src/a.ts"), line: 5 });
  });

  test("may name a source by its URL", () => {
    const file = join(scratchFolder(), "a.ts");
    expect(originIn(scratchFolder(changed({ sources: [pathToFileURL(file).href] })))).toEqual({ file, line: 5 });
  });

  test.each([
    ["is not there", { "dist/a.js": linked("gone.map") }],
    ["is no JSON", { "dist/a.js": code, "dist/a.js.map": "{" }],
    ["has no mappings", changed({ mappings: undefined })],
    ["has no sources", changed({ sources: [] })],
  ])("that %s leads nowhere", (_, files) => {
    expect(originIn(scratchFolder(files))).toBeUndefined();
  });

  test("leads nowhere from a line that it does not cover", () => {
    expect(originIn(scratchFolder(changed({})), 9)).toBeUndefined();
  });
});
