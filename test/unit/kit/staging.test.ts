import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stampsOf } from "../../../src/check/watch/stamps.ts";
import { confinedBy } from "../../../src/confinement/method.ts";
import { provenMethod } from "../../../src/confinement/proof.ts";
import { codeAt } from "../../../src/confinement/readable.ts";
import { checkRegistration } from "../../../src/diagnosis/find.ts";
import { hostFacts } from "../../../src/hosts/openclaw/facts.ts";
import { openclaw } from "../../../src/wording/hosts/openclaw.ts";
import { inCopyOfPlugin } from "../../../src/hosts/openclaw/mcp/source.ts";
import { evidenceAtRest } from "../../../src/hosts/openclaw/plugins/evidence.ts";
import { MANIFEST } from "../../../src/hosts/openclaw/plugins/manifest.ts";
import { readPlugin } from "../../../src/hosts/openclaw/plugins/source.ts";
import { readsOf, stagePlugin } from "../../../src/hosts/openclaw/plugins/stage.ts";
import { traitsOf } from "../../../src/hosts/openclaw/traits.ts";
import { runOrFail } from "../../../src/system/processes.ts";
import { contentsOf } from "../../gateway/project.ts";
import { scratchFolder } from "../scratch.ts";

// What a host does with each of these folders was seen by giving it to the loaders of 2026.8.1 and 2026.9.6.

const section = (openclaw) => ({ "package.json": { openclaw } });
const built = { ...section({ extensions: ["./lib/main.js"] }), "lib/main.js": "" };
const stage = (folder, version) => stagePlugin(readPlugin(folder), scratchFolder(), traitsOf(version)).folder;

/** A healthy plugin with other files, after some changes to its folder. */
function pluginWith(files, ...changes) {
  const all = {
    [MANIFEST]: { id: "crm", contracts: { tools: ["crm_find"] } },
    ...section({ extensions: ["./index.js"] }),
    "index.js": "",
    ...files,
  };
  const root = scratchFolder(Object.fromEntries(Object.entries(all).map(([path, text]) => [`crm/${path}`, text])));
  for (const change of changes) change((path) => join(root, "crm", path));
  return join(root, "crm");
}
const moved = (path, to) => (at) => (fs.renameSync(at(path), at(to)), fs.symlinkSync(at(to), at(path)));
const hardLinked = (path) => (at) => fs.linkSync(at(path), at("../twin"));
const mode = (path, bits) => (at) => fs.chmodSync(at(path), bits);
const marked = (at) => fs.writeFileSync(at("package.json"), `\uFEFF${fs.readFileSync(at("package.json"), "utf8")}`);
const pipe = (path) => (at) => execFileSync("mkfifo", [at(path)]);
const link = (path, target) => (at) => fs.symlinkSync(target, at(path));
const unchanged = () => {};

describe("the trust that the host gives a plugin", () => {
  const named = { "package.json": { name: "@acme/crm", version: "1.2.0", openclaw: { extensions: ["./index.js"] } } };
  const installsOf = (source) => {
    const gateway = scratchFolder();
    const { folder } = stagePlugin(source, gateway, traitsOf("2026.9.6"));
    const projects = join(gateway, "home/.openclaw/npm/projects");
    const installs = fs.existsSync(projects) ? fs.readdirSync(projects) : [];
    return installs.map((name) => fs.realpathSync(join(projects, name, "node_modules/@acme/crm")) === folder);
  };

  test("only the copy of a package from the registry lies where the host's installer puts one", () => {
    const source = readPlugin(pluginWith(named));
    expect(installsOf({ ...source, isPublished: true })).toEqual([true]);
    expect(installsOf({ ...source, isPublished: true, failure: { kind: "not-installed" } })).toEqual([]);
    expect(installsOf(source)).toEqual([]);
  });

  test("the config does not name an install that the host finds itself, and their folders sort as their ids do", () => {
    const gateway = scratchFolder();
    const stage = (id, version) =>
      stagePlugin({ ...readPlugin(pluginWith(named)), id, isPublished: true }, gateway, traitsOf(version));
    const ids = ["clack", "discord", "discord-voice", "feishu"];
    const folders = ids.map((id) => stage(id, "2026.9.6"));
    const projects = join(gateway, "home/.openclaw/npm/projects");
    const linked = (name) => fs.realpathSync(join(projects, name, "node_modules/@acme/crm"));

    expect(fs.readdirSync(projects).sort().map(linked)).toEqual(folders.map(({ folder }) => folder));
    expect([folders[0].isFoundByHost, stage("old", "2026.8.2").isFoundByHost]).toEqual([true, false]);
  });

  test("a bundled plugin stays where it is, and is not written to", () => {
    const host = scratchFolder({
      "package.json": { name: "openclaw" },
      [`dist/extensions/crm/${MANIFEST}`]: { id: "crm" },
      "dist/extensions/crm/index.js": "",
    });
    const before = contentsOf(host);
    const source = readPlugin(join(host, "dist/extensions/crm"));
    const first = stagePlugin(source, scratchFolder(), traitsOf("2026.9.6"));
    const second = stagePlugin(source, scratchFolder(), traitsOf("2026.9.6"), first);
    expect([second.folder, Object.keys(second.wrappers).length]).toEqual([source.folder, 1]);
    expect(contentsOf(host)).toEqual(before);
  });
});

describe("a fault that a copy would heal", () => {
  const runtime = (runtimeExtensions, entry = "./index.js") => section({ extensions: [entry], runtimeExtensions });

  test.each([
    ["a trailing comma", { "package.json": "{,}" }, unchanged, "package.json", /not valid JSON/],
    ["a section that is no object", section("index.js"), unchanged, "package.json", /must be an object/],
    ["one entry with no list", section({ extensions: "./index.js" }), unchanged, "package.json", /must be a list/],
    ["an empty list", section({ extensions: [] }), unchanged, "package.json", /must be a list/],
    ["an entry that is no text", section({ extensions: [1] }), unchanged, "package.json", /must be a list/],
    ["too many runtime entries", runtime(["./index.js", "./b.js"]), unchanged, "package.json", /one path for each/],
    ["a runtime entry that is no text", runtime([1]), unchanged, "package.json", /one path for each/],
    ["a source outside", runtime(["./index.js"], "../a.ts"), unchanged, "package.json", /outside/],
    ["an absolute entry", section({ extensions: ["/index.js"] }), unchanged, "package.json", /outside/],
    ["a linked manifest", {}, moved(MANIFEST, "real.json"), MANIFEST, /symbolic link/],
    ["a hard-linked manifest", {}, hardLinked(MANIFEST), MANIFEST, /hard link/],
    ["a linked entry", {}, moved("index.js", "real.js"), "index.js", /symbolic link/],
    ["an entry in a linked folder", built, moved("lib", "build"), "lib/main.js", /symbolic link/],
    ["a hard-linked entry", {}, hardLinked("index.js"), "index.js", /hard link/],
    ["an entry that anyone may write", {}, mode("index.js", 0o666), "index.js", /every user/],
    ["a folder that anyone may write", {}, mode(".", 0o777), ".", /every user/],
    ["a byte-order mark", built, marked, "package.json", /byte-order mark/],
    ["a linked package.json", built, moved("package.json", "real.json"), "package.json", /symbolic link/],
    ["a hard-linked package.json", built, hardLinked("package.json"), "package.json", /hard link/],
    [
      "a bundle's manifest",
      { "package.json": {}, ".claude-plugin/plugin.json": {} },
      unchanged,
      "package.json",
      /bundle/,
    ],
  ])("is a finding on its own file: %s", (_what, files, change, file, cause) => {
    const folder = pluginWith(files, change);
    const plugin = evidenceAtRest(readPlugin(folder), undefined);
    expect(checkRegistration({ plugin, host: hostFacts("2026.9.6") })).toMatchObject([
      {
        code: "config-rejected",
        message: expect.stringMatching(cause),
        location: { file: join(folder, file) },
        fix: file === MANIFEST ? expect.any(String) : expect.not.stringContaining(MANIFEST),
      },
    ]);
  });

  test.each([
    ["a hard-linked package.json beside the entry", {}, hardLinked("package.json")],
    ["a default entry that links to its neighbour", { "package.json": {} }, moved("index.js", "real.js")],
    ["an entry that its group may write", {}, mode("index.js", 0o664)],
    ["no runtime entries", runtime([]), unchanged],
    ["a bundle's manifest beside named entries", { ".claude-plugin/plugin.json": {} }, unchanged],
  ])("is not found in %s, which the host loads", (_what, files, change) => {
    expect(readPlugin(pluginWith(files, change)).failure).toBeUndefined();
  });

  test.each([
    ["a byte-order mark", marked],
    ["a link that leaves the folder", moved("package.json", "../real.json")],
  ])("stays in package.json for a release that trips on it: %s", (_what, change) => {
    const folder = pluginWith({}, change);
    const stateOf = (at) => [
      fs.readFileSync(join(at, "package.json"), "utf8"),
      fs.lstatSync(join(at, "package.json")).isSymbolicLink(),
    ];
    expect(stateOf(stage(folder, "2026.9.6"))).toEqual(stateOf(folder));
    expect(stateOf(stage(folder, "2026.8.2"))).toEqual([expect.stringMatching(/^\{.*index\.tapped/), false]);
  });

  test.each([
    ['SyntaxError: Unexpected token \'\uFEFF\', "\uFEFF{"name":""... is not valid JSON', /byte-order mark/],
    ["Error: Plugin build input is not a regular file: /crm/queue", /pipe/],
    ["Error: ENOENT: no such file or directory, stat '/crm/.venv/bin/python'", /link/],
    [
      "Error: Plugin source link leaves its package: package.json. Declare shared code as a package dependency.",
      /link/,
    ],
  ])("has a fix when the host says %s", (message, fix) => {
    expect(openclaw.fixFor(message, "load")).toMatch(fix);
  });

  test.each([
    ["./src/main.ts", ["dist/src/main.js"], "dist/src/main.js"],
    ["./main.mts", ["dist/main.js", "dist/main.mjs"], "dist/main.mjs"],
    ["./main.tsx", ["dist/main.js"], "dist/main.js"],
    [" ./index.js ", [], "index.js"],
  ])("is not hidden by another entry than the host's: %j with %j", (entry, files, loaded) => {
    const folder = pluginWith({
      ...section({ extensions: [entry] }),
      ...Object.fromEntries(files.map((f) => [f, ""])),
    });
    expect(readPlugin(folder).entries).toEqual([loaded]);
  });

  test("stays if it is a named pipe, even in a folder that is otherwise left out", () => {
    const copy = stage(pluginWith({ "test-results/a": "" }, pipe("queue"), pipe("test-results/queue")), "2026.9.6");
    expect(["queue", "test-results/queue"].map((path) => fs.statSync(join(copy, path)).isFIFO())).toEqual([true, true]);
  });
});

test("a link into a folder that is left out does not break in the copy", () => {
  const copy = stage(pluginWith({ "test-results/a": "found" }, link("latest", "test-results/a")), "2026.9.6");
  expect(fs.readFileSync(join(copy, "latest"), "utf8")).toBe("found");
});

describe("a Python environment", () => {
  const environment = { "py/pyvenv.cfg": "", "py/lib/site.py": "found" };

  test("is neither copied nor watched, and the plugin still finds it", () => {
    const folder = pluginWith(environment, link("py/python", process.execPath));
    expect(fs.realpathSync(join(stage(folder, "2026.9.6"), "py/lib/site.py"))).toBe(join(folder, "py/lib/site.py"));
    expect([...stampsOf([folder], "").keys()].filter((path) => path.includes("/py/"))).toEqual([]);
  });

  test("whose interpreter is gone is copied, since the host trips on that link", () => {
    const copy = stage(pluginWith(environment, link("py/python", "/no/such/python")), "2026.9.6");
    expect([fs.lstatSync(join(copy, "py")).isDirectory(), fs.existsSync(join(copy, "py/python"))]).toEqual([
      true,
      false,
    ]);
  });
});

describe("the user's files stay as they are", () => {
  const writer = (more = "") =>
    `try { require("fs").appendFileSync(__dirname + "/state", "written"); } catch {} ${more}`;

  function workspace() {
    const root = scratchFolder({
      "package.json": {},
      "node_modules/@acme/hoisted/index.js": writer('module.exports = require("deeper");'),
      "node_modules/@acme/hoisted/package.json": { dependencies: { deeper: "1" } },
      "node_modules/deeper/index.js": writer("module.exports = {};"),
      "node_modules/.pnpm/own/node_modules/own/index.js": writer(),
      "node_modules/.pnpm/own/node_modules/own/state": "old",
      "packages/shared.js": writer('module.exports = require("deeper");'),
      [`packages/crm/${MANIFEST}`]: { id: "crm" },
      "packages/crm/package.json": { dependencies: { own: "1", "@acme/hoisted": "1" } },
      "packages/crm/store/notes": "inside",
      "packages/crm/server.js": `require("own"); require("@acme/hoisted");
        const fs = require("fs");
        for (const file of ["data/notes", "absolute/notes"]) try { fs.appendFileSync(__dirname + "/" + file, " and more"); } catch {}
        console.log(fs.readFileSync(__dirname + "/absolute/notes", "utf8"));`,
      "packages/crm/index.js":
        'require("./server.js"); console.log(require("../shared.js") === require("@acme/hoisted"));',
    });
    const [folder, data] = [join(root, "packages/crm"), scratchFolder({ notes: "real" })];
    fs.mkdirSync(join(folder, "node_modules"));
    fs.symlinkSync("../../../node_modules/.pnpm/own/node_modules/own", join(folder, "node_modules/own"));
    fs.symlinkSync(data, join(folder, "data"));
    fs.symlinkSync(join(folder, "store"), join(folder, "absolute"));
    return { folder, contents: () => [contentsOf(root), contentsOf(data)] };
  }
  /** Runs a file of a copy as a host would, confined to what the copy needs. */
  async function run(file, scratch, reads) {
    const command = { name: "It", file: process.execPath, args: [file], cwd: scratch };
    const policy = { reads, writes: [scratch], hosts: [] };
    return (await runOrFail(confinedBy(await provenMethod(), command, policy))).lines();
  }
  function runStaged(folder) {
    const scratch = scratchFolder();
    const staged = stagePlugin(readPlugin(folder), scratch, traitsOf("2026.8.2"));
    return run(join(staged.folder, "index.js"), scratch, readsOf(staged));
  }

  test("when a release runs the copy itself, and it writes through links and beside its dependencies", async () => {
    const { folder, contents } = workspace();
    const before = contents();
    expect(await runStaged(folder)).toEqual(["inside and more", "true"]);
    expect(contents()).toEqual(before);
  });

  test("when node_modules is itself a link", async () => {
    const { folder, contents } = workspace();
    const [modules, elsewhere] = [join(folder, "../../node_modules"), join(folder, "../../store/node_modules")];
    fs.mkdirSync(join(elsewhere, ".."));
    fs.renameSync(modules, elsewhere);
    fs.symlinkSync(elsewhere, modules);
    fs.writeFileSync(join(folder, "index.js"), 'require("./server.js");');
    const before = contents();
    expect(await runStaged(folder)).toEqual(["inside and more"]);
    expect(contents()).toEqual(before);
  });

  test("when a plugin's MCP server does so", async () => {
    const { folder, contents } = workspace();
    const before = contents();
    const scratch = scratchFolder();
    const { args } = inCopyOfPlugin({ command: "node", args: ["./server.js"], env: {} }, folder, scratch);
    expect(await run(args[0], scratch, codeAt(folder))).toEqual(["inside and more"]);
    expect(contents()).toEqual(before);
  });

  test("when it writes through a link to a file that is not there yet", () => {
    const elsewhere = scratchFolder();
    const copy = stage(pluginWith({}, link("log", join(elsewhere, "log"))), "2026.8.2");
    fs.writeFileSync(join(copy, "log"), "written");
    expect(fs.readdirSync(elsewhere)).toEqual([]);
  });
});

test("a copy that lies in its plugin's folder leaves itself out", () => {
  const folder = fs.realpathSync(pluginWith({ "tmp/note": "" }));
  const staged = stagePlugin(readPlugin(folder), join(folder, "tmp/run"), traitsOf("2026.9.6"));
  expect(["index.js", "tmp"].map((name) => fs.existsSync(join(staged.folder, name)))).toEqual([true, false]);
});

test("a copy may read the interpreter of a Python environment in its folder", () => {
  const python = join(fs.realpathSync(scratchFolder({ "bin/python3": "" })), "bin/python3");
  const folder = pluginWith({ ".venv/pyvenv.cfg": "", ".venv/bin/activate": "" });
  fs.symlinkSync(python, join(folder, ".venv/bin/python"));
  expect(readsOf(stagePlugin(readPlugin(folder), scratchFolder(), traitsOf("2026.9.6")))).toContain(python);
});
