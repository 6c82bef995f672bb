import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { coverage } from "../../src/cli/coverage.ts";
import { buildReport } from "../../src/report/build.ts";
import { readReport } from "../../src/report/read.ts";
import { writeJson } from "../../src/system/files.ts";
import { plugin, run, tool } from "./reports/samples.ts";
import { scratchFolder } from "./scratch.ts";

const suite = { projects: [{ name: "one", plugins: ["p"] }], plugins: [{ id: "p", tools: ["a"] }] };
const whole = (rest) => buildReport([run([plugin("p", [tool("a")])])], rest);
const shard = (current) => whole({ part: { projects: ["one"], shard: { current, total: 2 }, suite } });

/** Makes a folder with these files the current one, and gives what is said on standard error. */
function enter(files) {
  const before = process.cwd();
  process.chdir(scratchFolder(files));
  vi.spyOn(console, "log").mockReturnValue();
  const notes = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => (process.chdir(before), vi.restoreAllMocks(), void vi.unstubAllEnvs()));
  return () => notes.mock.calls.join("");
}

test("a shard's report in the output folder is merged", async () => {
  enter({ "dispatch-report/report.json": shard(1), "other/report.json": shard(2) });
  expect(await coverage(["."], {})).toBe(0);
});

test("an earlier merge is no report to merge, even if the output folder is named through a link", async () => {
  enter({ "reports/merged/report.json": whole() });
  symlinkSync("reports/merged", "link");
  await expect(coverage(["reports"], { out: "link" })).rejects.toThrow("no report.json to merge");
});

test("reports of another commit than the checked-out one fail in CI, and get a note elsewhere", async () => {
  const notes = enter({ "old.json": whole({ commit: "abc" }) });
  const git = (...args) => execFileSync("git", args, { encoding: "utf8", stdio: "pipe" }).trim();
  git("init");
  git("-c", "user.name=a", "-c", "user.email=a@a.test", "commit", "--allow-empty", "--no-gpg-sign", "-m", "Start");
  const commit = git("rev-parse", "HEAD");
  writeJson("new.json", whole({ commit }));
  const stale = `The reports come from abc, but the commit ${commit} is checked out.`;

  vi.stubEnv("CI", "true");
  expect(await coverage(["new.json"], {})).toBe(0);
  expect(await coverage(["old.json"], {})).toBe(1);
  expect(readReport("dispatch-report/report.json").problems).toEqual([stale]);

  vi.stubEnv("CI", undefined);
  expect(await coverage(["old.json"], {})).toBe(0);
  expect(notes()).toBe(`${stale}\n`);
});
