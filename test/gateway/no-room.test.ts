import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bystanderProject } from "./bystander.ts";
import { checkout } from "./project.ts";

test("more than 5,000 tools are refused at once", async () => {
  const tools = Array.from({ length: 5001 }, (_, index) => `tool_${index}`);
  const user = bystanderProject({});
  user.editJson("bystander/openclaw.plugin.json", (manifest) => ({ ...manifest, contracts: { tools } }));

  const { exitCode, all } = await user.cli(["check"]);

  expect(all).toContain("The plugins have 5001 tools, and one run takes at most 5000");
  expect(all).not.toContain("Starting");
  expect(exitCode).toBe(2);
  expect(await user.leftovers()).toEqual([]);
});

/** `ulimit -f` counts in blocks of 512 bytes. */
const checkWithRoomFor = (user, blocks) =>
  user.run("sh", [
    "-c",
    `ulimit -f ${blocks}; exec "$@"`,
    "sh",
    process.execPath,
    `${checkout}/dist/cli/main.js`,
    "check",
  ]);

test("a plugin that does not fit on the disk is not blamed", async () => {
  const user = bystanderProject({}, { "bystander/data.bin": "" });
  fs.truncateSync(join(user.root, "bystander/data.bin"), 50_000_000);

  const { exitCode, all } = await checkWithRoomFor(user, 40_000);

  expect(exitCode, all).toBe(3);
  expect(user.report()).toMatchObject({
    ok: false,
    problems: [expect.stringMatching(/cannot be copied for OpenClaw [\d.]+: EFBIG/)],
    runs: [{ plugins: [] }],
  });
  expect(await user.leftovers()).toEqual([]);
});

test("with no room for a report, an earlier green one does not stay", async () => {
  const user = bystanderProject(
    {},
    { "dispatch-report/report.json": '{ "ok": true }', "dispatch-report/junit.xml": "" },
  );

  const { exitCode, all } = await checkWithRoomFor(user, 0);

  expect(all).toMatch(/The report cannot be written to .*EFBIG/);
  expect(exitCode).toBe(3);
  expect(fs.readdirSync(join(user.root, "dispatch-report"))).toEqual([]);
});
