import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import JSON5 from "json5";
import { describe, expect, test } from "vitest";
import { pluginsOfSettings } from "../../../src/hosts/choice.ts";
import { findPlugins } from "../../../src/hosts/openclaw/plugins/find.ts";
import { toolListLine, withStartup } from "../../../src/hosts/openclaw/plugins/manifest-edit.ts";
import { gatedTools, MANIFEST, unsetSettings } from "../../../src/hosts/openclaw/plugins/manifest.ts";
import { mirror } from "../../../src/hosts/openclaw/plugins/mirror.ts";
import { readPlugin } from "../../../src/hosts/openclaw/plugins/source.ts";
import { stagePlugin } from "../../../src/hosts/openclaw/plugins/stage.ts";
import { traitsOf } from "../../../src/hosts/openclaw/traits.ts";
import { scratchFolder } from "../scratch.ts";

const plugin = (folder, id) => ({ [`${folder}/${MANIFEST}`]: { id } });
const idsIn = (root, patterns = []) => findPlugins(root, patterns).map(({ id }) => id);

describe("finding plugins", () => {
  const packages = { ...plugin("packages/a one", "a"), ...plugin("packages/b", "b"), "packages/lib/index.js": "" };

  test.each([
    ["npm", { "package.json": `\uFEFF${JSON.stringify({ workspaces: ["packages/*"] })}` }],
    ["Yarn", { "package.json": { workspaces: { packages: ["packages/*"] } } }],
    ["pnpm", { "pnpm-workspace.yaml": "# ours\r\npackages:\r\n  - 'packages/*'\r\n" }],
  ])("with none named, %s workspaces are searched", (_tool, files) => {
    expect(idsIn(scratchFolder({ ...packages, ...files }))).toEqual(["a", "b"]);
  });

  test("patterns honour exclusions, skip dependencies and count a folder once", () => {
    const root = scratchFolder({ ...packages, ...plugin("packages/b/node_modules/c", "c") });
    expect(idsIn(root, ["packages/**", "packages/a one"])).toEqual(["a", "b"]);
    expect(idsIn(root, ["packages/*", "!packages/b", "!packages/lib"])).toEqual(["a"]);
  });

  test("a pattern finds linked folders, for either host and among workspaces", () => {
    const root = scratchFolder({
      ...plugin("p/a", "a"),
      ...plugin("elsewhere/b", "b"),
      ...plugin("p/.hidden", "hidden"),
      "elsewhere/sky/tools/sky.py": "import gptme",
      "package.json": { workspaces: ["p/*"] },
    });
    for (const name of ["b", "sky"]) fs.symlinkSync(`../elsewhere/${name}`, join(root, "p", name));
    const found = (plugins) =>
      pluginsOfSettings({ root, plugins, mcpServers: {} }).map((group) => group.plugins.map(({ id }) => id));

    expect(found(["p/*"])).toEqual([["a", "b"], ["sky"]]);
    expect(found(["./p/*/", "!p/b"])).toEqual([["a"], ["sky"]]);
    expect(found(["p/**"])[0]).toEqual(["a", "b"]);
    expect(idsIn(root)).toEqual(["a", "b"]);
  });

  test("a bare entry file among the plugins is one that has lost its manifest", () => {
    const lost = findPlugins(scratchFolder(packages), ["packages/*"]).at(-1);
    expect(lost).toMatchObject({ id: "lib", failure: { kind: "rejected", detail: `it has no ${MANIFEST}` } });
  });

  test("finding nothing is an error, even beside a pattern that finds something", () => {
    const root = scratchFolder(packages);
    expect(() => idsIn(root, ["packages/*", "plugns/*"])).toThrow('"plugns/*", which matches no folder');
    expect(() => idsIn(root)).toThrow(`There is no plugin at ${root}`);
  });

  test("two plugins with one id are both named", () => {
    const root = scratchFolder({ ...plugin("old", "crm"), ...plugin("new", "crm") });
    expect(() => idsIn(root, ["*"])).toThrow(/"crm": .*new and .*old/);
  });

  test("a plugin that has lost its manifest is still found, as a failure", () => {
    const root = scratchFolder({ "crm/package.json": { openclaw: { extensions: ["./index.js"] } } });
    expect(findPlugins(root, ["*"])).toMatchObject([{ id: "crm", failure: { detail: `it has no ${MANIFEST}` } }]);
  });
});

describe("reading a plugin", () => {
  const commented = '{\n  // ours\n  "id": "crm",\n  "contracts": {\n    "tools": ["crm_find",],\n  },\n}\n';

  test.each([
    ["comments and trailing commas", commented],
    ["a byte-order mark and CRLF", `\uFEFF${commented.replaceAll("\n", "\r\n")}`],
  ])("a manifest with %s is read, located and edited in place", (_what, text) => {
    const { id, manifest } = readPlugin(scratchFolder({ [MANIFEST]: text }));
    expect([id, manifest.contracts.tools, toolListLine(text)]).toEqual(["crm", ["crm_find"], 5]);
    const edited = withStartup(text);
    expect(JSON5.parse(edited)).toEqual({ ...JSON5.parse(text), activation: { onStartup: true } });
    expect(edited).toContain("// ours");
    expect(edited[0]).toBe(text[0]);
  });

  test("a manifest with bare keys is edited with nothing lost", () => {
    const edited = withStartup("{ id: 'crm', activation: { a: 1 } }");
    expect(JSON5.parse(edited)).toEqual({ id: "crm", activation: { a: 1, onStartup: true } });
  });

  test.each([
    ["{", "cannot be read"],
    ["[]", "it is not an object"],
    ["{}", 'it has no "id"'],
  ])("the manifest %s is a failure that says why", (text, why) => {
    expect(readPlugin(scratchFolder({ [MANIFEST]: text })).failure.detail).toContain(why);
  });

  test.each([
    [{}, ["index.js"], "index.js"],
    [{ extensions: ["./src/main.ts"] }, ["src/main.ts"], "src/main.ts"],
    [{ extensions: ["./src/main.ts"] }, ["src/main.ts", "dist/main.js"], "dist/main.js"],
    [{ extensions: ["./main.ts"], runtimeExtensions: ["./out/a.js"] }, ["dist/main.js"], "out/a.js"],
  ])("with %j and the files %j the entry is %s", (openclaw, files, entry) => {
    const root = scratchFolder({
      "package.json": { openclaw },
      ...Object.fromEntries(files.map((file) => [file, ""])),
    });
    expect(readPlugin(root).entries).toEqual([entry]);
  });

  test("a setting is unset when it has neither a value nor a default", () => {
    const properties = { url: {}, limit: { default: 5 }, debug: {}, login: { properties: { user: {}, key: {} } } };
    expect(unsetSettings({ properties }, { debug: false, login: { user: "me" } })).toEqual(["url", "login.key"]);
  });

  test("a tool is gated when its metadata asks for settings", () => {
    expect(gatedTools({ toolMetadata: { a: { authSignals: [] }, b: { optional: true } } })).toEqual(["a"]);
  });
});

describe("staging", () => {
  const snapshot = (root) =>
    fs.readdirSync(root, { recursive: true }).map((path) => {
      const isFile = fs.statSync(join(root, path)).isFile();
      return [path, isFile && fs.readFileSync(join(root, path), "hex")];
    });
  const stage = (folder, version = "2026.9.6") => stagePlugin(readPlugin(folder), scratchFolder(), traitsOf(version));
  const read = ({ folder }, file) => fs.readFileSync(join(folder, file), "utf8");

  test.each([
    ["module", 'import a from "hoisted"; import b from "../shared.cjs"; export default { id: a + b };'],
    ["commonjs", 'module.exports = { id: require("hoisted") + require("../shared.cjs") };'],
  ])("a %s plugin runs from its copy, and the user's folder is byte for byte unchanged", (type, source) => {
    const root = scratchFolder({
      "node_modules/hoisted/index.js": 'module.exports = "c";',
      "packages/shared.cjs": 'module.exports = "rm";',
      "packages/crm/package.json": { type },
      "packages/crm/index.js": source,
      "manifest.json": { id: "crm" },
    });
    fs.symlinkSync(join(root, "manifest.json"), join(root, "packages/crm", MANIFEST));
    const before = snapshot(root);

    const staged = stage(join(root, "packages/crm"));
    const [entry] = JSON.parse(read(staged, "package.json")).openclaw.extensions;
    const script = `import(${JSON.stringify(entry)}).then((entry) => console.log(entry.default.id))`;
    expect(execFileSync(process.execPath, ["-e", script], { cwd: staged.folder, encoding: "utf8" })).toBe("crm\n");
    expect(snapshot(root)).toEqual(before);
  });

  test("a manifest is changed only if the host would otherwise never import the plugin", () => {
    const declaring = '\uFEFF{ "id": "crm", /* as shipped */ "contracts": { "tools": ["crm_find"] } }';
    expect(read(stage(scratchFolder({ [MANIFEST]: declaring })), MANIFEST)).toBe(declaring);

    const silent = scratchFolder(plugin(".", "crm"));
    expect(JSON.parse(read(stage(silent), MANIFEST))).toEqual({ id: "crm", activation: { onStartup: true } });
    expect(JSON.parse(read(stage(silent, "2026.4.9"), MANIFEST))).toEqual({ id: "crm" });
  });

  test("a loader's cache in a mirror does not reach the user's node_modules", () => {
    const root = scratchFolder({ "node_modules/.cache/old": "", "index.js": "" });
    const before = snapshot(root);
    fs.mkdirSync(join(mirror(root, scratchFolder()), "node_modules/.cache/jiti"), { recursive: true });
    expect(snapshot(root)).toEqual(before);
  });
});

test.each([
  ["2026.3.13", { dropsUndeclaredTools: false, agentsKey: "list" }],
  ["2026.5.3-1", { dropsUndeclaredTools: true, surfaces: ["direct"] }],
  ["2026.7.1", { agentsKey: "list", installsNpmPack: true }],
  ["2026.8.1", traitsOf("2026.8.2")],
  ["2026.8.2", { agentsKey: "entries", reloadsPlugins: false }],
  ["2026.10.1-beta.2", traitsOf("2026.9.6")],
  ["latest", traitsOf("2026.9.6")],
])("OpenClaw %s is taken to be like the newest tested release up to it", (version, traits) => {
  expect(traitsOf(version)).toMatchObject(traits);
});
