import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { hostFacts } from "../../src/hosts/openclaw/facts.ts";
import { installRelease } from "../../src/hosts/openclaw/install/release.ts";
import { installPlugin } from "../../src/hosts/openclaw/plugins/install.ts";
import { resolvePlugin } from "../../src/hosts/openclaw/plugins/resolve.ts";
import { traitsOf } from "../../src/hosts/openclaw/traits.ts";
import { readEnvironment } from "../../src/settings/environment.ts";
import { packageFiles } from "./package-files.ts";
import { newProject } from "./project.ts";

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
