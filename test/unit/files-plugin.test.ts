import { execFileSync } from "node:child_process";
import { mkdir, symlink } from "node:fs/promises";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import plugin from "../../plugins/pinchy-files/index.ts";
import manifest from "../../plugins/pinchy-files/openclaw.plugin.json" with { type: "json" };
import { writeWhole } from "../../src/system/files.ts";
import { hostOf } from "./reference-plugins.ts";
import { scratchFolder } from "./scratch.ts";

let root;
beforeEach(() => {
  root = scratchFolder();
});

const { call, testManifest } = hostOf(plugin, () => ({ allowedFolders: [join(root, "first"), join(root, "second")] }));
const write = (path, content) => writeWhole(join(root, path), content);

testManifest(manifest);

test.each(manifest.contracts.tools)("%s names the missing setting", async (tool) => {
  await expect(call(tool, { path: "." }, { config: { allowedFolders: undefined } })).rejects.toThrow(
    /not configured.*allowedFolders/,
  );
});

test("lists entries by name, with their types", async () => {
  write("first/b.txt", "");
  write("first/a/nested.txt", "");
  await symlink("b.txt", join(root, "first/c"));
  execFileSync("mkfifo", [join(root, "first/d")]);
  expect((await call("pinchy_ls", { path: "." })).entries).toEqual([
    { name: "a", type: "folder" },
    { name: "b.txt", type: "file" },
    { name: "c", type: "link" },
    { name: "d", type: "other" },
  ]);
});

test("reads from any allowed folder, and relative paths from the first", async () => {
  write("first/..notes", "één");
  write("second/..notes", "two");
  expect(await call("pinchy_read", { path: "..notes" })).toEqual({ text: "één" });
  expect(await call("pinchy_read", { path: join(root, "second/..notes") })).toEqual({ text: "two" });
});

test("an allowed folder may itself be a link", async () => {
  write("real/a.txt", "a");
  await symlink("real", join(root, "first"));
  expect(await call("pinchy_read", { path: "a.txt" })).toEqual({ text: "a" });
});

test.each(["..", "../first-private/a.txt", "../missing", "exit", "exit/a.txt", "exit/missing", "dangling"])(
  "refuses %s as outside",
  async (path) => {
    write("first-private/a.txt", "private");
    await mkdir(join(root, "first"));
    await symlink("../first-private", join(root, "first/exit"));
    await symlink("../missing", join(root, "first/dangling"));
    await expect(call("pinchy_ls", { path })).rejects.toThrow("outside the allowed folders");
    await expect(call("pinchy_read", { path })).rejects.toThrow("outside the allowed folders");
  },
);

test("says why it cannot read a missing file, a pipe or a link loop", async () => {
  await mkdir(join(root, "first"));
  execFileSync("mkfifo", [join(root, "first/pipe")]);
  await symlink("loop", join(root, "first/loop"));
  await expect(call("pinchy_read", { path: "missing" })).rejects.toThrow("no such file");
  await expect(call("pinchy_read", { path: "pipe" })).rejects.toThrow("not a regular file");
  await expect(call("pinchy_read", { path: "loop" })).rejects.toThrow("too many symbolic links");
});

test("reads up to 1 MiB", async () => {
  write("first/fits", "x".repeat(2 ** 20));
  write("first/large", "x".repeat(2 ** 20 + 1));
  expect((await call("pinchy_read", { path: "fits" })).text).toHaveLength(2 ** 20);
  await expect(call("pinchy_read", { path: "large" })).rejects.toThrow("the limit is 1048576");
});
