import { chmodSync, mkdirSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { isBelowAny } from "../../src/confinement/policy.ts";
import {
  codeAt,
  coverageOf,
  installOf,
  programChain,
  programFolders,
  reachedAt,
} from "../../src/confinement/readable.ts";
import { realPathOf } from "../../src/system/paths.ts";
import { codeOfServer } from "../../src/mcp/entry.ts";
import { scratchFolder } from "./scratch.ts";

const PRIVATE = [
  ".ssh/id_ed25519",
  ".cargo/credentials.toml",
  ".local/share/keyrings/login",
  ".config/client/mcp.json",
];
afterEach(() => void vi.unstubAllEnvs());

/** A home that is itself a git repository and has a package.json, as many do. */
function home(files = {}, links = {}) {
  const root = scratchFolder({
    ".git/HEAD": "",
    "package.json": {},
    ...Object.fromEntries(PRIVATE.map((path) => [path, ""])),
    ...files,
  });
  for (const [link, target] of Object.entries(links)) symlinkSync(join(root, target), join(root, link));
  vi.stubEnv("HOME", root);
  const at = (path) => join(root, path);
  const opened = (reads, paths) =>
    paths.filter((path) =>
      isBelowAny(
        reads.flatMap((each) => realPathOf(each) ?? []),
        at(path),
      ),
    );
  return { at, opened: (reads, ...wanted) => opened(reads, [...wanted, ...PRIVATE]) };
}

test("a plugin reads its whole workspace and its linked packages, and nothing else of the home", () => {
  const files = {
    "code/shop/package.json": {},
    "code/shop/plugins/crm/node_modules/@acme/.keep": "",
    "code/library/package.json": {},
    "code/other/package.json": {},
  };
  const { at, opened } = home(files, {
    "code/shop/plugins/crm/node_modules/@acme/library": "code/library",
    "code/shop/plugins/crm/node_modules/keys": ".ssh",
    "code/shop/plugins/crm/node_modules/home": ".",
    "code/shop/plugins/node_modules": ".ssh",
  });
  const wanted = ["code/shop/shared.js", "code/library/index.js"];
  expect(opened(codeAt(at("code/shop/plugins/crm")), ...wanted, "code/other/index.js")).toEqual(wanted);
});

test("an import or a link opens code in the home, and no data", () => {
  const { at, opened } = home({ "shared/util.ts": "" });
  const reads = ["shared/util.ts", ".ssh", ".", "..", ...PRIVATE].map(at).flatMap(reachedAt);
  expect(opened(reads, "shared/util.ts")).toEqual(["shared/util.ts"]);
});

test("programs on PATH come with their libraries, and without their user's tokens", () => {
  const wanted = [".cargo/bin/tool", ".local/lib/module.py", ".pyenv/versions/3/bin/python"];
  const { at, opened } = home({
    ".local/bin/a": "",
    ".pyenv/shims/a": "",
    ...Object.fromEntries(wanted.map((path) => [path, ""])),
  });
  const path = [".cargo/bin", ".local/bin", ".pyenv/shims", "."].map(at).join(":");
  expect(opened(programFolders(path), ...wanted)).toEqual(wanted);
});

test("a script's interpreter is followed into its own install, but a file that is no program is not", () => {
  const { at, opened } = home({
    "tools/a/bin/run": "#!/usr/bin/env -S runner\n",
    "opt/r/bin/runner": "",
    "opt/r/lib/core": "",
  });
  for (const file of ["tools/a/bin/run", "opt/r/bin/runner"]) chmodSync(at(file), 0o755);
  const readsOf = (name) => programChain(name, at("opt/r/bin"), at(".")).flatMap(installOf);
  expect(opened([...readsOf("tools/a/bin/run"), ...readsOf(PRIVATE[0])], "opt/r/lib/core")).toEqual(["opt/r/lib/core"]);
});

test("a server reads its script's folder, but neither its client's folder nor the data that it is given", () => {
  const { at, opened } = home({ "servers/notes/main.py": "", "Documents/diary": "" });
  const entry = {
    command: "python",
    args: [at("servers/notes/main.py"), at("Documents")],
    env: {},
    cwd: at(".config/client"),
  };
  expect(opened(codeOfServer(entry, at(".")), "servers/notes/util.py", "Documents/diary")).toEqual([
    "servers/notes/util.py",
  ]);
});

test("a grant covers what comes into its folder later, but no folder that takes its place", () => {
  const { at } = home({ "crm/index.js": "", "other/index.js": "" });
  const covers = coverageOf([at("crm")]);
  expect([covers([at("crm/node_modules")]), covers([at("other")])]).toEqual([true, false]);
  renameSync(at("crm"), at("old"));
  mkdirSync(at("crm"));
  expect(covers([at("crm")])).toBe(false);
});

test("a program that uv or pipx has linked into the PATH comes with its environment", () => {
  const [program, library] = [".local/share/uv/tools/lint/bin/lint", ".local/share/uv/tools/lint/lib/lint.py"];
  const { at, opened } = home({ [program]: "", [library]: "", ".local/bin/.keep": "" }, { ".local/bin/lint": program });
  chmodSync(at(program), 0o755);

  expect(opened(programFolders(at(".local/bin")), program, library)).toEqual([program, library]);
});
