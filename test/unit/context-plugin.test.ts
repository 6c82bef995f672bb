import { mkdir, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import plugin from "../../plugins/pinchy-context/index.ts";
import manifest from "../../plugins/pinchy-context/openclaw.plugin.json" with { type: "json" };
import { hostOf } from "./reference-plugins.ts";
import { scratchFolder } from "./scratch.ts";

let root;
beforeEach(() => {
  root = scratchFolder();
});

const { call, testManifest } = hostOf(plugin, () => ({ folder: root }));

testManifest(manifest);

const saveUser = (user, content, config?) => call("pinchy_save_user_context", { user, content }, { config });

test("names the missing setting", async () => {
  await expect(saveUser("ada", "note", { folder: undefined })).rejects.toThrow(/not configured.*folder/);
});

test.each([
  ["pinchy_save_user_context", { user: "ada" }, "users/ada.md"],
  ["pinchy_save_user_context", { user: "../ada" }, "users/..%2Fada.md"],
  ["pinchy_save_org_context", { organization: "Acme & Co" }, "organizations/Acme%20%26%20Co.md"],
])("%s saves exactly the content for %j", async (tool, subject, saved) => {
  const content = " # Zoë\r\nno final newline";
  expect(await call(tool, { ...subject, content })).toEqual({ saved });
  expect(await readFile(join(root, saved), "utf8")).toBe(content);
});

test("concurrent saves leave one whole note", async () => {
  const notes = ["a", "b", "c", "d"].map((letter, index) => letter.repeat(60_000 - index * 10_000));
  await Promise.all(notes.map((note) => saveUser("ada", note)));
  expect(notes).toContain(await readFile(join(root, "users/ada.md"), "utf8"));
  expect(await readdir(join(root, "users"))).toEqual(["ada.md"]);
});

test("content over 64 KiB is refused and the earlier note stays", async () => {
  const largest = "é".repeat(32 * 1024);
  await saveUser("ada", largest);
  await expect(saveUser("ada", `${largest}!`)).rejects.toThrow("the limit is 65536");
  expect(await readFile(join(root, "users/ada.md"), "utf8")).toBe(largest);
});

test("a name too long for a file is refused", async () => {
  await saveUser("a".repeat(252), "note");
  await expect(saveUser("a".repeat(253), "note")).rejects.toThrow("the limit is 255");
});

test("a failed save leaves no draft behind", async () => {
  await mkdir(join(root, "users/ada.md"), { recursive: true });
  await expect(saveUser("ada", "note")).rejects.toThrow("EISDIR");
  expect(await readdir(join(root, "users"))).toEqual(["ada.md"]);
});
