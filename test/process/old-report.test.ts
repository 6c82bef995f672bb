import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildReport } from "../../src/report/build.ts";
import { writeReport } from "../../src/report/write.ts";
import { newProject } from "../gateway/project.ts";
import { plugin, run, tool } from "../unit/reports/samples.ts";

const OLD = "dispatch-report/report.json";
const green = (rest = {}) => buildReport([run([plugin("p", [tool("a")])])], rest);
const suite = { projects: [{ name: "one", plugins: ["p"] }], plugins: [{ id: "p", tools: ["a"] }] };
const shard = (current) => green({ part: { projects: ["one"], shard: { current, total: 2 }, suite } });

function projectWith(report, files = {}, folder = "dispatch-report") {
  const project = newProject(files);
  writeReport(join(project.root, folder), report);
  return project;
}

function expectFailedFormats(project, folder = "dispatch-report") {
  expect(project.read(`${folder}/report.html`)).toContain("<title>Failed");
  expect(project.read(`${folder}/junit.xml`)).toContain('errors="1"');
  expect(project.read(`${folder}/summary.md`)).toContain("dispatch-probe failed");
  expect(JSON.parse(project.read(`${folder}/report.sarif`)).runs).toMatchObject([
    { automationDetails: { id: "dispatch-probe-partial/" }, invocations: [{ executionSuccessful: false }] },
  ]);
}

test.each([
  ["check --no-such-flag"],
  ["check --watch --timeout soon"],
  ["check", { "dispatch-probe.config.ts": "export default {" }],
  ["check --out elsewhere --baseline", {}, "elsewhere"],
  ["drift ./nowhere", { ".env": "DISPATCH_PROBE_REPORT_DIR=elsewhere" }, "elsewhere"],
  ["init ./nowhere"],
  ["coverage"],
  ["coverage . --out dispatch-report"],
])("%s fails early, and leaves no green report", async (line, files = {}, folder = "dispatch-report") => {
  const project = projectWith(green(), files, folder);

  const { exitCode, all } = await project.cli(line.split(" "));

  expect(exitCode, all).toBe(2);
  expect(JSON.parse(project.read(`${folder}/report.json`))).toMatchObject({ ok: false, complete: false });
  expectFailedFormats(project, folder);
});

test("mutate marks its own report, beside its config, and no other", async () => {
  const project = projectWith(
    green(),
    { "app/dispatch-report/mutation.json": '{ "ok": true }' },
    "app/dispatch-report",
  );
  expect((await project.cli(["mutate", "--config", "app/missing.ts"])).exitCode).toBe(2);
  expect(JSON.parse(project.read("app/dispatch-report/mutation.json"))).toMatchObject({ ok: false, complete: false });
  expect(JSON.parse(project.read(`app/${OLD}`)).ok).toBe(true);
});

test("help changes no report, and wrong usage makes none", async () => {
  const project = projectWith(green());
  await project.cli(["check", "--help"]);
  await project.cli(["check", "--out", "new", "--no-such-flag"]);
  expect(project.report().ok).toBe(true);
  expect(existsSync(join(project.root, "new"))).toBe(false);
});

test.each([`--baseline ${OLD} ./nowhere`, `--basline=${OLD}`])("check %s keeps the baseline, twice", async (line) => {
  const project = projectWith(green());
  const before = project.read(OLD);
  for (const _ of [1, 2]) expect((await project.cli(["check", ...line.split(" ")])).exitCode).toBe(2);
  expect(project.report().ok).toBe(false);
  expect(project.read("dispatch-report/baseline.json")).toBe(before);
});

test("a marked report is no baseline, since no tool could be worse than in it", async () => {
  const project = projectWith(green());
  await project.cli(["check", "--no-such-flag"]);
  expect(await project.cli(["check", "--baseline", OLD])).toMatchObject({
    exitCode: 2,
    all: expect.stringContaining("did not finish, so it cannot be a baseline"),
  });
});

test("a part in the output folder outlasts a merge that fails, and one that replaces it", async () => {
  const project = projectWith(shard(1), { "other/report.json": JSON.stringify(shard(2)) });
  const part = project.read(OLD);

  expect((await project.cli(["coverage", ".", "missing.json"])).exitCode).toBe(2);
  expect(project.read(OLD)).toBe(part);
  expectFailedFormats(project);

  expect((await project.cli(["coverage", "."])).exitCode).toBe(0);
  expect(project.read("dispatch-report/input.json")).toBe(part);
});
