import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { shareFolder, writeJson } from "../../src/system/files.ts";
import { readIn, writeIn } from "../../src/system/workspace.ts";
import { scratchFolder } from "./scratch.ts";

function linkedOut() {
  const [scratch, real] = [scratchFolder({ "inner/file": "own" }), scratchFolder({ key: "private" })];
  symlinkSync(real, join(scratch, "out"));
  symlinkSync(join(real, "new"), join(scratch, "dangling"));
  symlinkSync("inner", join(scratch, "in"));
  return { scratch, real };
}

test("a probe's workspace follows a plugin's link only within itself", async () => {
  const { scratch, real } = linkedOut();
  expect(await readIn(scratch, "in/file")).toBe("own");
  await expect(readIn(scratch, "out/key")).rejects.toThrow("through a link");
  for (const path of ["out/deep/file", "dangling"]) await expect(writeIn(scratch, path, "")).rejects.toThrow("link");
  expect(readdirSync(real)).toEqual(["key"]);
});

test("the kit writes its own files through no link that a plugin has put in their way", () => {
  const { scratch, real } = linkedOut();
  shareFolder(scratch);
  symlinkSync(join(real, "new"), join(scratch, `config.json.${process.pid}.draft`));
  expect(() => writeJson(join(scratch, "out/config.json"), {})).toThrow("through a link");
  expect(() => writeJson(join(scratch, "config.json"), {})).toThrow("EEXIST");
  expect(readdirSync(real)).toEqual(["key"]);
});
