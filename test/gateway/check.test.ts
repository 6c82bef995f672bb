import { beforeAll, describe, expect, test } from "vitest";
import { surfaceForms } from "../../src/evidence/forms.ts";
import { judgementOf, newProject, pluginIn, specimens } from "./project.ts";

const bootsIn = ({ stderr }) => stderr.match(/^Starting OpenClaw .*…$/gm).length;

const packageFiles = (id, shipped) => ({
  [`${id}/package.json`]: JSON.stringify({
    name: id,
    version: "1.0.0",
    type: "module",
    files: shipped,
    dependencies: { semver: "^7" },
    openclaw: { extensions: ["./index.js"] },
  }),
  [`${id}/openclaw.plugin.json`]: JSON.stringify({
    id,
    configSchema: { type: "object" },
    contracts: { tools: [`${id}_major`] },
  }),
  [`${id}/major.js`]:
    'import semver from "semver";\nexport const major = (text) => semver.coerce(text)?.major ?? "none";',
  [`${id}/index.js`]: `import { major } from "./major.js";
      export default (api) => api.registerTool({
        name: "${id}_major",
        description: "A version's major",
        parameters: { type: "object", properties: { version: { type: "string" } }, required: ["version"] },
        execute: async (_id, { version }) => ({ content: [{ type: "text", text: "Major: " + major(version) }] }),
      });`,
});

describe("check --forms all on folders and tarballs", () => {
  const project = newProject({
    ...packageFiles("whole", ["*.js", "openclaw.plugin.json"]),
    ...packageFiles("partial", ["index.js", "openclaw.plugin.json"]),
  });
  const plain = `${specimens}/healthy/by-action`;
  let run, report;

  beforeAll(async () => {
    await project.run("npm", ["pack", "./whole", "./partial"]);
    const folders = ["faulty/bad-results", "healthy/factories", "healthy/needs-key", "keyed/claimed-host"];
    const plugins = [plain, ...folders.map((path) => `${specimens}/${path}`), "whole-1.0.0.tgz", "partial-1.0.0.tgz"];
    run = await project.cli(["check", "--forms", "all", ...plugins]);
    report = project.report();
  });

  test("exits 1 after one boot, and leaves nothing behind", async () => {
    expect(run.exitCode, run.all).toBe(1);
    expect(bootsIn(run), run.stderr).toBe(1);
    expect(await project.leftovers()).toEqual([]);
  });

  test("each tool is called in six forms, and a finding names those in which it occurs", () => {
    const formsOf = (tool) =>
      pluginIn(report, "bad-results")
        .findings.find((found) => found.tool === tool)
        .forms.toSorted();
    const except = (surface) => surfaceForms.filter((form) => !form.endsWith(surface)).toSorted();
    expect(formsOf("returns_string")).toEqual(except("direct"));
    expect(formsOf("details_say_nothing")).toEqual(["ollama/code-mode", "openai/code-mode"]);
    expect(formsOf("returns_nothing")).toEqual(surfaceForms.toSorted());
    expect(run.stdout).toMatch(/details_say_nothing[^✗]*openai\/code-mode/);
    expect(pluginIn(report, "factories").findings).toEqual([]);
    for (const { dispatchedIn } of pluginIn(report, "factories").tools)
      expect(dispatchedIn.toSorted()).toEqual(surfaceForms.toSorted());
  });

  test("a tarball is installed as the host would, so a file that was not shipped shows", () => {
    expect(judgementOf(pluginIn(report, "whole")), run.all).toEqual({ whole_major: "dispatched" });
    expect(pluginIn(report, "partial").findings, run.all).toMatchObject([
      { code: "load-failed", message: expect.stringContaining("major.js"), fix: expect.stringContaining('"files"') },
    ]);
  });

  test("a dispatch on a made-up key, or on the stand-in's answer, is marked and no finding", () => {
    const marked = { verdict: "dispatched", standIn: true };
    expect(pluginIn(report, "needs-key").tools).toMatchObject([marked, marked]);
    expect(pluginIn(report, "claimed-host")).toMatchObject({ tools: [marked], findings: [] });
  });

  test("a plugin that needs no settings passes --strict in one boot, with its part of that report as the baseline", async () => {
    const runs = [{ ...report.runs[0], plugins: [pluginIn(report, "by-action")] }];
    project.write("known.json", JSON.stringify({ ...report, runs }));

    const strict = await project.cli(["check", "--strict", "--baseline", "known.json", "--out", "strict", plain]);

    expect(strict.exitCode, strict.all).toBe(0);
    expect(bootsIn(strict)).toBe(1);
    expect(JSON.parse(project.read("strict/report.json")).baseline.runs).toMatchObject([{ regressions: [] }]);
  });
});
