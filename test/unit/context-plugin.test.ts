import { readFileSync } from "node:fs";
import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import plugin from "../../plugins/pinchy-context/index.ts";
import manifest from "../../plugins/pinchy-context/openclaw.plugin.json" with { type: "json" };
import { writeWhole } from "../../src/system/files.ts";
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

const ADA = { messageChannel: "telegram", requesterSenderId: "1" };
const BOB = { messageChannel: "telegram", requesterSenderId: "2" };
const saveAs = (sender, content) => call("pinchy_save_user_context", { user: "ada", content }, { sender });
const noteOfAda = () => readFile(join(root, "users/ada.md"), "utf8");

test.each([BOB, { ...ADA, messageChannel: "slack" }, {}])(
  "a conversation with %j cannot replace Ada's note",
  async (other) => {
    await saveAs(ADA, "first");
    await saveAs(ADA, "second");
    await expect(saveAs(other, "forged")).rejects.toThrow("was saved for somebody else");
    expect(await noteOfAda()).toBe("second");
  },
);

test("the gateway's owner can correct a note, which stays its person's", async () => {
  await saveAs(ADA, "first");
  await saveAs({ ...BOB, senderIsOwner: true }, "corrected");
  expect(await noteOfAda()).toBe("corrected");
  await saveAs(ADA, "again");
  expect(await noteOfAda()).toBe("again");
});

test("a note that was deleted frees its name", async () => {
  await saveAs(ADA, "first");
  await rm(join(root, "users/ada.md"));
  await saveAs(BOB, "another Ada");
  await expect(saveAs(ADA, "first")).rejects.toThrow("was saved for somebody else");
});

test.each([
  ["pinchy_save_user_context", { user: "Ada" }, "users/Ada.md"],
  ["pinchy_save_org_context", { organization: "Acme" }, "organizations/Acme.md"],
])("%s finds a note that 0.1.0 stored, and keeps each text that it replaces", async (tool, subject, saved) => {
  writeWhole(join(root, saved), "stored");
  for (const content of ["second", "third", "third"])
    expect(await call(tool, { ...subject, content }, { sender: ADA })).toEqual({ saved });

  const history = join(root, ".history", saved);
  const kept = (await readdir(history)).filter((name) => name.endsWith(".md"));
  expect(await readFile(join(root, saved), "utf8")).toBe("third");
  expect(kept.map((name) => readFileSync(join(history, name), "utf8")).toSorted()).toEqual(["second", "stored"]);
});

test("a name that differs only in case is refused", async () => {
  await saveUser("ada", "hers");
  await expect(saveUser("Ada", "another")).rejects.toThrow(/ada.md.*only in case/);
  expect([await readdir(join(root, "users")), await noteOfAda()]).toEqual([["ada.md"], "hers"]);
});
