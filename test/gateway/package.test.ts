import { existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { checkout, newProject } from "./project.ts";
import { weatherPlugin } from "./weather-plugin.ts";

// The tests of this file follow one user, in order.
describe("a plugin author who installs the packed kit in a CommonJS project", () => {
  const declared = ["forecast", "outlook"];
  const project = newProject(weatherPlugin(declared));
  const npx = (...args) => project.run("npx", ["--no", "--", ...args]);

  beforeAll(async () => {
    // `npm test` has just built dist, and building it again would disturb the tests that run beside this one.
    const { stdout } = await execa(
      "npm",
      ["pack", "--ignore-scripts", "--silent", "--pack-destination", project.temp],
      { cwd: checkout },
    );
    const tarball = join(project.temp, stdout.split("\n").at(-1));
    const install = await project.run("npm", ["install", "--save-dev", tarball]);
    expect(install.exitCode, install.all).toBe(0);
  });

  test("drift --fix adds the missing name and changes nothing else, with no Playwright installed", async () => {
    expect(existsSync(join(project.root, "node_modules/@playwright"))).toBe(false);

    const run = await npx("dispatch-probe", "drift", "--fix");

    expect(run.exitCode, run.all).toBe(0);
    expect(run.stdout).toContain("No drift in 3 tools");
    expect(run.stderr.match(/^Starting OpenClaw .*…$/gm), run.stderr).toHaveLength(1);
    expect(project.read("openclaw.plugin.json")).toBe(
      weatherPlugin(declared)["openclaw.plugin.json"].replace('"outlook"', '"outlook", "alerts"'),
    );
  });

  test("init installs Playwright, and gives a gptme plugin a snapshot and a suite that passes against a mock of its service", async () => {
    project.write("sky/__init__.py", "");
    project.write(
      "sky/tools/sky.py",
      `import os, requests
from gptme.tools import ToolSpec
def sky_over(city: str):
    key = os.environ["SKY_API_KEY"]
    return requests.get("https://api.sky.example/now", params={"city": city}, headers={"key": key}).json()["summary"]
tool = ToolSpec(name="sky", desc="The sky", functions=[sky_over])
`,
    );

    const init = await npx("dispatch-probe", "init", "sky");

    expect(init.exitCode, init.all).toBe(0);
    expect(init.stdout).toMatch(/^The suite passes: 1 of 1 tools? dispatched on gptme/m);
    expect(project.read("playwright.config.ts")).toContain('host: "gptme"');
    expect(project.read("e2e/sky/tools.probe.ts")).toContain('query: { city: "probe-city" }');
    expect(JSON.parse(project.read("dispatch-probe.snapshot.json")).plugins.sky.tools).toHaveProperty("sky_over");
  });

  test("the recorder packs into a plugin that loads with nothing else of the kit", async () => {
    const gateway = newProject({ "package.json": "{}" });
    const recorder = join(project.root, "node_modules/dispatch-probe/dist/recorder");
    const packed = await gateway.run("npm", ["pack", "--silent", recorder]);
    await gateway.run("npm", ["install", `./${packed.stdout}`]);

    const load = await gateway.run("node", [
      "--eval",
      'import("dispatch-probe-recorder/index.js").then((entry) => console.log(entry.default.id))',
    ]);

    expect(load.stdout, load.all).toBe("dispatch-probe-recorder");
  });
});
