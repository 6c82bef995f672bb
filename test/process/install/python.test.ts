import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { withDependencies } from "../../../src/hosts/gptme/install/dependencies.ts";
import type { InstalledRelease } from "../../../src/hosts/gptme/install/release.ts";
import { readPlugin } from "../../../src/hosts/gptme/plugins/source.ts";
import { scratchFolder } from "../../unit/scratch.ts";
import { asUserWith, filesHolding, inProject, pathWithUv, pythonIndex, TOKEN, wheelOf } from "./registries.ts";

const PATHS = { uv: "", pip: "" };
// Dependencies go on top of any environment, so gptme itself is not needed.
let release: InstalledRelease;
beforeAll(async () => {
  PATHS.uv = await pathWithUv();
  const folder = mkdtempSync(join(tmpdir(), "release "));
  execFileSync("python3", ["-m", "venv", folder]);
  const python = join(folder, "bin/python");
  const sitePackages = execFileSync(python, ["-c", "import site; print(site.getsitepackages()[0], end='')"]).toString();
  release = { entry: "empty", python, version: "0.35.1", sitePackages, builtinTools: [] };
  PATHS.pip = "/usr/bin:/bin";
  return () => rmSync(folder, { recursive: true });
}, 300_000);

/** The default index has a stranger's package under each private name. */
async function indexes(installer: keyof typeof PATHS, password?: string) {
  const everyones = await pythonIndex(
    ["private", "sibling", "common"].map((name) => ({ name, code: "# a stranger's" })),
  );
  const ours = await pythonIndex(
    [
      { name: "private", code: "# our own" },
      { name: "user", requires: ["sibling"] },
    ],
    password,
  );
  const home = asUserWith({
    ".config/pip/pip.conf": `[global]\nindex-url = ${everyones.url}/`,
    ".config/uv/uv.toml": installer === "uv" ? `index-url = "${everyones.url}/"` : "",
  });
  vi.stubEnv("PATH", PATHS[installer]);
  return { everyones, ours, home };
}

async function install(files: Record<string, unknown>, from = "plugin") {
  const [root, cache] = [inProject({ ".git/HEAD": "", "plugin/tools/a.py": "", ...files }, from), scratchFolder()];
  const plugin = await withDependencies(readPlugin(join(root, "plugin")), release, { DISPATCH_PROBE_CACHE: cache });
  const modules = plugin.sitePackages
    ? readdirSync(plugin.sitePackages).filter((name) => /^[a-z]+\.py$/.test(name))
    : [];
  return { ...plugin, root, cache, modules, isOurs: filesHolding("# our own", cache).length > 0 };
}

const project = (dependencies: string[], more = "") =>
  `[project]\nname = "plugin"\nversion = "1"\ndependencies = ${JSON.stringify(dependencies)}\n${more}`;

describe.each(["pip", "uv"] as const)("with %s", (installer) => {
  test("a requirements file keeps its index, its variables, the files that it includes and its markers", async () => {
    const { everyones, ours } = await indexes(installer, TOKEN);
    vi.stubEnv("INDEX_TOKEN", TOKEN);

    const { modules, isOurs, cache } = await install({
      "plugin/requirements.txt": `--index-url http://user:\${INDEX_TOKEN}@${ours.host}/\n-e .\n-r more/base.txt`,
      "plugin/more/base.txt": 'gptme>=99\nprivate \\\n  ==1.0 # ours\nabsent ; sys_platform == "win32"\n-c limits.txt',
      "plugin/more/limits.txt": "private<2",
    });

    expect({ modules, isOurs, asked: everyones.asked }).toEqual({ modules: ["private.py"], isOurs: true, asked: [] });
    expect(filesHolding(TOKEN, cache)).toEqual([]);
  });

  test("a folder of wheels and a hash are honoured", async () => {
    await indexes(installer);
    const [file, bytes] = wheelOf({ name: "private", code: "# our own" });
    const withHash = (hash: string) => ({
      "plugin/pyproject.toml": project(["private"]),
      "plugin/requirements.txt": `--no-index\n-f wheels\nprivate==1.0 \\\n --hash=sha256:${hash}`,
      [`plugin/wheels/${file}`]: bytes,
    });

    expect((await install(withHash(createHash("sha256").update(bytes).digest("hex")))).isOurs).toBe(true);
    await expect(install(withHash("0".repeat(64)))).rejects.toThrow(/hash/i);
  });

  test.each([
    ["Poetry's path", { "plugin/pyproject.toml": '[tool.poetry.dependencies]\nsibling = { path = "../lib" }' }],
    [
      "uv's path",
      { "plugin/pyproject.toml": project(["sibling"], '[tool.uv.sources]\nsibling = { path = "../lib" }') },
    ],
    ["-e", { "plugin/pyproject.toml": project(["sibling"]), "plugin/requirements.txt": "-e ../lib" }],
  ])("a project beside it, by %s, is never asked of an index", async (_kind, files) => {
    const { everyones } = await indexes(installer);

    const { modules } = await install({
      ...files,
      "lib/pyproject.toml": '[project]\nname = "sibling"\ndependencies = ["common"]',
    });

    expect(modules).toEqual(["common.py"]);
    expect(everyones.asked.join()).not.toContain("sibling");
  });

  test("nor is it when another dependency needs it", async () => {
    const { everyones, ours } = await indexes(installer);

    await install({ "plugin/requirements.txt": `--extra-index-url ${ours.url}/\nuser\n../sibling` }).catch(
      () => undefined,
    );

    expect(ours.asked).toContain("/user/");
    expect(everyones.asked.join()).not.toContain("sibling");
  });

  test("a missing package fails the plugin, and a refused password fails the run", async () => {
    const { ours } = await indexes(installer, TOKEN);

    expect((await install({ "plugin/requirements.txt": "absent" })).failure).toMatchObject({ kind: "not-loaded" });
    await expect(install({ "plugin/requirements.txt": `--extra-index-url ${ours.url}/\nuser` })).rejects.toThrow(/401/);
  });

  test("a build can neither read the home, the .env and the shell's variables, nor write there", async () => {
    const { home } = await indexes(installer);
    vi.stubEnv("CLOUD", "from-the-shell");
    const [file, bytes] = wheelOf({ name: "built" });
    const backend = `import os, shutil, subprocess
def build_wheel(folder, config_settings=None, metadata_directory=None):
    seen = subprocess.run(f"env; cat '{os.environ['PIP_PLUGIN']}/.env'; touch '${home}/left'", shell=True, capture_output=True, text=True)
    assert "PIP_PLUGIN" in seen.stdout and "from-" not in seen.stdout, seen.stdout
    return os.path.basename(shutil.copy("${file}", folder))`;
    const system = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]';
    const cwd = scratchFolder({
      "built/pyproject.toml": system,
      "built/backend.py": backend,
      [`built/${file}`]: bytes,
    });
    const root = inProject({
      "requirements.txt": "./built-1.0.tar.gz",
      "built-1.0.tar.gz": execFileSync("tar", ["-cz", "built"], { cwd }),
      ".env": "PAYMENTS=from-dot-env",
    });
    vi.stubEnv("PIP_PLUGIN", root);

    const plugin = await withDependencies(readPlugin(root), release, { DISPATCH_PROBE_CACHE: scratchFolder() });

    expect(readdirSync(plugin.sitePackages!)).toContain("built.py");
    expect(readdirSync(home)).not.toContain("left");
  });
});

describe("a source that only uv reads", () => {
  const layouts: [string, (url: string) => Record<string, string>][] = [
    [
      "[tool.uv.sources]",
      (url) => ({
        "pyproject.toml": `[tool.uv.workspace]\nmembers = ["plugin"]\n[tool.uv.sources]\nprivate = { index = "ours" }\n[[tool.uv.index]]\nname = "ours"\nurl = "${url}"\nexplicit = true`,
        "plugin/pyproject.toml": project(["private", "gptme>=99"]),
      }),
    ],
    [
      "[[tool.uv.index]]",
      (url) => ({ "plugin/pyproject.toml": project(["private"], `[[tool.uv.index]]\nurl = "${url}"`) }),
    ],
    ["uv.toml", (url) => ({ "uv.toml": `index-url = "${url}"`, "plugin/requirements.txt": "private" })],
  ];

  test.each(layouts)("in %s is used by uv", async (_kind, files) => {
    const { everyones, ours } = await indexes("uv");

    expect((await install(files(`${ours.url}/`))).isOurs).toBe(true);
    expect(everyones.asked).toEqual([]);
  });

  test.each(layouts)("in %s stops a run that has only pip", async (_kind, files) => {
    const { everyones, ours } = await indexes("pip");

    await expect(install(files(`${ours.url}/`))).rejects.toThrow("Put uv on your PATH");
    expect(everyones.asked).toEqual([]);
  });
});

test("an index that only pip.conf names is used although uv is there", async () => {
  const ours = await pythonIndex([{ name: "only-in-a-test-index", code: "# our own" }]);
  asUserWith({ ".pip/pip.conf": `[global]\nindex-url = ${ours.url}/` });
  vi.stubEnv("PATH", PATHS.uv);
  // If uv were chosen, it must fail here and not ask PyPI.
  vi.stubEnv("UV_OFFLINE", "1");

  expect((await install({ "plugin/requirements.txt": "only-in-a-test-index" })).isOurs).toBe(true);
});

test.each([
  ['[tool.poetry.dependencies]\nprivate = { git = "URL", tag = "v1" }', 'the address of "private"'],
  ['[tool.poetry.dependencies]\nprivate = { version = "1", source = "ours" }', 'the index "ours"'],
  ['[tool.poetry.dependencies]\nprivate = "1"\n[[tool.poetry.source]]\nname = "ours"\nurl = "URL"', 'the index "ours"'],
  [project(["private"], '[[tool.pdm.source]]\nname = "ours"\nurl = "URL"'), 'the index "ours"'],
])("another tool's source stops the run until it is exported: %j", async (text, source) => {
  const { everyones, ours } = await indexes("uv");
  const files = { "plugin/pyproject.toml": text.replace("URL", ours.url) };
  const exported = source.includes("index")
    ? `-i ${ours.url}/\nprivate`
    : `private @ ${ours.url}/private-1.0-py3-none-any.whl`;

  await expect(install(files)).rejects.toThrow(`neither pip nor uv can use ${source}`);
  expect((await install({ ...files, "plugin/requirements.txt": exported })).isOurs).toBe(true);
  expect(everyones.asked).toEqual([]);
});

test("a plugin may depend on a package with the name of its own folder", async () => {
  const ours = await pythonIndex([{ name: "plugin" }]);
  await indexes("pip");

  expect((await install({ "plugin/requirements.txt": `-i ${ours.url}/\nplugin` })).modules).toEqual(["plugin.py"]);
});

test("the requirements of a plugin in another folder get none of the user's variables", async () => {
  const { ours } = await indexes("uv");

  const installed = install({ "plugin/requirements.txt": `-i ${ours.url}/\${HOME}/\nprivate` }, ".");

  await expect(installed).rejects.toThrow('ask for your variables "HOME"');
  expect(ours.asked).toEqual([]);
});
