import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { surfaceForms } from "../../src/evidence/forms.ts";
import { hostFacts } from "../../src/hosts/openclaw/facts.ts";
import { installRelease } from "../../src/hosts/openclaw/install/release.ts";
import { installPlugin } from "../../src/hosts/openclaw/plugins/install.ts";
import { resolvePlugin } from "../../src/hosts/openclaw/plugins/resolve.ts";
import { traitsOf } from "../../src/hosts/openclaw/traits.ts";
import { readEnvironment } from "../../src/settings/environment.ts";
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

describe("the release's own installer", () => {
  const project = newProject(packageFiles("whole", ["*.js", "openclaw.plugin.json"]));
  const cache = join(project.root, "cache");
  let host, source;
  const install = (release, more = {}) => installPlugin({ ...source, ...more }, release, project.temp, cache);

  beforeAll(async () => {
    await project.run("npm", ["pack", "./whole"]);
    host = await installRelease(undefined, readEnvironment(project.root));
    [source] = await resolvePlugin(join(project.root, "whole-1.0.0.tgz"), project.temp);
  });

  test("runs once for a published package, with the flags that it lists, and each use gets a copy of its own", async () => {
    const stderr = vi.spyOn(process.stderr, "write");
    onTestFinished(() => stderr.mockRestore());
    const misjudged = { ...host, traits: traitsOf("2026.7.1") };

    const first = await install(misjudged, { isPublished: true });
    writeFileSync(join(first.folder, "major.js"), "spoiled");
    const second = await install(misjudged, { isPublished: true });

    expect([first.failure, second.failure]).toEqual([undefined, undefined]);
    expect(stderr.mock.calls.filter(([line]) => /^Installing .*…\n$/.test(String(line)))).toHaveLength(1);
    const script = 'import("./major.js").then(({ major }) => console.log(major("v3")))';
    expect(execFileSync(process.execPath, ["-e", script], { cwd: second.folder, encoding: "utf8" }).trim()).toBe("3");
  });

  test("of an untested release that takes no package at all gets no plugin blamed", async () => {
    // A state folder that cannot be made stands for whatever such a release wants and the kit does not give.
    project.write(
      "refusing.mjs",
      `process.env.OPENCLAW_STATE_DIR = "/dev/null/state";\nprocess.argv[1] = ${JSON.stringify(host.script)};\nawait import(process.argv[1]);`,
    );
    const refusing = { ...host, script: join(project.root, "refusing.mjs"), facts: hostFacts("2099.1.1") };
    await expect(install(refusing)).rejects.toThrow("refuses even a known-good package");
  });
});

describe("check --forms all on folders and tarballs", () => {
  const project = newProject({
    ...packageFiles("whole", ["*.js", "openclaw.plugin.json"]),
    ...packageFiles("partial", ["index.js", "openclaw.plugin.json"]),
  });
  project.write("marked/index.js", "export default () => {};");
  project.write(
    "marked/openclaw.plugin.json",
    '{ "id": "marked", "configSchema": {}, "contracts": { "tools": ["marked"] } }',
  );
  project.write("marked/package.json", '\uFEFF{ "type": "module" }');
  const plain = `${specimens}/healthy/by-action`;
  let run, report;

  beforeAll(async () => {
    await project.run("npm", ["pack", "./whole", "./partial"]);
    const folders = ["faulty/bad-results", "healthy/factories", "healthy/needs-key", "opened/claimed-host"];
    const plugins = [
      plain,
      "marked",
      ...folders.map((path) => `${specimens}/${path}`),
      "whole-1.0.0.tgz",
      "partial-1.0.0.tgz",
    ];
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

  test("a byte-order mark in package.json reaches the host, which cannot load the plugin", () => {
    expect(pluginIn(report, "marked").findings, run.all).toMatchObject([
      { code: "load-failed", fix: expect.stringContaining("byte-order mark") },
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
    expect(strict.stderr).not.toMatch(/^Running \d+ handler/m);
    expect(JSON.parse(project.read("strict/report.json")).baseline.runs).toMatchObject([{ regressions: [] }]);
  });
});
