import * as fs from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { defaultHost } from "../../src/hosts/index.ts";
import { readPlugin } from "../../src/hosts/openclaw/plugins/source.ts";
import { WatchedFiles } from "../../src/check/watch/watched-files.ts";
import { loadSettings } from "../../src/settings/load.ts";
import { newProject } from "../gateway/project.ts";

const manifest = (id) => JSON.stringify({ id, configSchema: {} });

function watching() {
  const project = newProject({
    "dispatch-probe.config.ts": "export default {};",
    "a/openclaw.plugin.json": manifest("alpha"),
    "a/index.ts": `import { x } from "../lib/x.js";\nimport "linked/part";\nrequire("installed");\nimport("../later");\nimport "absent";`,
    "a/data/cities.txt": "Oslo",
    "b/openclaw.plugin.json": manifest("beta"),
    "b/index.js": "",
    "lib/x.ts": `export * from "./deep";`,
    "lib/deep/index.js": `import "../x.ts";`,
    "lib/unused.js": "",
    "packages/linked/package.json": JSON.stringify({ dependencies: { inner: "*" } }),
    "packages/linked/part.js": "",
    "packages/inner/index.js": "",
    "node_modules/installed/package.json": "{}",
  });
  const at = (path) => join(project.root, path);
  for (const name of ["linked", "inner"]) fs.symlinkSync(at(`packages/${name}`), at(`node_modules/${name}`));
  fs.symlinkSync(project.root, at("a/up"));
  const files = new WatchedFiles(defaultHost, [readPlugin(at("a")), readPlugin(at("b"))], project.root, at("a/out"));
  const changes = () => files.changes().map((file) => relative(project.root, file));
  return { ...project, at, files, changes, first: files.read() };
}

test.each([
  "a/index.ts",
  "a/package.json",
  "a/data/cities.txt",
  "lib/x.ts",
  "lib/deep/index.js",
  "later.js",
  "packages/linked/part.js",
  "packages/inner/index.js",
  "node_modules/installed/package.json",
  "node_modules/absent/package.json",
])("writing %s changes the plugin that depends on it, and no other", (path) => {
  const { write, files, changes, first } = watching();
  write(path, "{ }");
  expect(changes()).toEqual([path]);
  expect(files.read().map((plugin, index) => plugin === first[index])).toEqual([false, true]);
  expect(changes()).toEqual([]);
});

test.each([
  "a/out/report.json",
  "a/dispatch-report/report.json",
  "a/node_modules/.cache/x.js",
  "a/data/node_modules/x/index.js",
  "a/.git/index",
  "a/.index.ts.swp",
  "a/index.ts~",
  "a/watch.log",
  "lib/unused.js",
])("writing %s is no change", (path) => {
  const { write, changes } = watching();
  write(path, "text");
  expect(changes()).toEqual([]);
});

test("a save by rename is a change, even with the same size and time", () => {
  const { write, at, files, changes } = watching();
  write("draft", "Bern");
  for (const path of ["draft", "a/data/cities.txt"]) fs.utimesSync(at(path), 1, 1);
  files.read();
  fs.renameSync(at("draft"), at("a/data/cities.txt"));
  expect(changes()).toEqual(["a/data/cities.txt"]);
});

test("an import that is added is followed from then on", () => {
  const { write, files, changes } = watching();
  write("b/index.js", `import "../lib/unused.js"; syntax error {`);
  files.read();
  write("lib/unused.js", "1");
  expect(changes()).toEqual(["lib/unused.js"]);
});

test("a deleted folder is a rejected plugin until it is back", () => {
  const { remove, write, files } = watching();
  remove("b");
  expect(files.read()[1]).toMatchObject({ id: "beta", failure: { kind: "rejected", detail: "its folder is gone" } });
  write("b/openclaw.plugin.json", manifest("beta"));
  expect(files.read()[1].failure).toBeUndefined();
});

test("settings count as changed until they say what they said at the start", () => {
  const { write, at, files, changes } = watching();
  write("dispatch-probe.config.ts", "export default { timeoutSeconds: 1 };");
  write(".env", "KEY=1");
  expect(changes()).toEqual(["dispatch-probe.config.ts", ".env"]);
  write("dispatch-probe.config.ts", "export default {};");
  expect(files.changedSettings()).toEqual([at(".env")]);
});

test("a build that fails is run again if a file was saved meanwhile, and else its failure stands", async () => {
  const { files, root } = watching();
  const settings = await loadSettings(root);
  const build = (command) => files.build({ ...settings, build: command });

  await expect(build("grep -q mended b/index.js || { echo mended > b/index.js; false; }")).resolves.toBeUndefined();
  await expect(build("echo more >> b/out.js; false")).rejects.toThrow("The build");
});
