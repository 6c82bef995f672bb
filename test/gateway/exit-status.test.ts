import { describe, expect, test } from "vitest";
import { newProject, pluginIn, specimens } from "./project.ts";

const bootsIn = ({ stderr }) => stderr.match(/^Starting OpenClaw .*…$/gm).length;

describe("check on healthy plugins", () => {
  const project = newProject({ "package.json": '{ "type": "module" }' });
  project.copy(specimens, "specimens");
  const plain = "specimens/healthy/by-action";

  test("exits 0 under --strict for one that needs no settings, in one boot", async () => {
    const run = await project.cli(["check", "--strict", plain, "--out", "known"]);
    expect(run.exitCode, run.all).toBe(0);
    expect(bootsIn(run)).toBe(1);
  });

  test("exits 0 against that report as its baseline, beside one that runs on a made-up key", async () => {
    const run = await project.cli(["check", "--baseline", "known/report.json", plain, "specimens/healthy/needs-key"]);
    expect(run.exitCode, run.all).toBe(0);
    expect(bootsIn(run)).toBe(1);
    expect(project.report().baseline.runs).toMatchObject([{ regressions: [] }]);
    expect(pluginIn(project.report(), "needs-key").tools).toMatchObject([
      { verdict: "dispatched", standIn: true },
      { verdict: "dispatched", standIn: true },
    ]);
  });

  test("exits 1 under --strict for one that only the stand-in has answered", async () => {
    const run = await project.cli(["check", "--strict", "specimens/keyed/claimed-host"]);
    expect(run.exitCode, run.all).toBe(1);
    expect(pluginIn(project.report(), "claimed-host")).toMatchObject({
      tools: [{ verdict: "dispatched", standIn: true }],
      findings: [],
    });
  });
});
