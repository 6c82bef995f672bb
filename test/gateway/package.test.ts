import { existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { keyedPlugin } from "./keyed-plugin.ts";
import { checkout, judgementOf, newProject, pluginIn } from "./project.ts";

const manifest = (id, tools) =>
  `{\r\n  // Kept as it is.\r\n  "id": "${id}",\r\n  "configSchema": { "type": "object" },\r\n  "contracts": { "tools": ${JSON.stringify(tools)} }\r\n}\r\n`;
const packageJson = (name, more) =>
  JSON.stringify({ name, version: "1.0.0", openclaw: { extensions: ["./index.js"] }, ...more });
const code = `const say = (text) => ({ content: [{ type: "text", text }] });
const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
module.exports = (api) => {
  api.registerTool({ name: "forecast", description: "The weather", parameters, execute: async (_id, { city }) => say(city.toUpperCase()) });
  api.registerTool({ name: "alerts", description: "Needs a key", parameters, execute: async () => { throw new Error("No API key is set"); } });
};
`;

// The tests of this file follow one user, in order.
describe("a plugin author who installs the packed kit in a CommonJS project", () => {
  const project = newProject({
    "package.json": packageJson("weather"),
    "openclaw.plugin.json": manifest("weather", ["forecast"]),
    "index.js": code,
  });
  const npx = (...args) => project.run("npx", ["--no", "--", ...args]);

  let tarball;

  beforeAll(async () => {
    // `npm test` has just built dist, and building it again would disturb the tests that run beside this one.
    const { stdout } = await execa(
      "npm",
      ["pack", "--ignore-scripts", "--silent", "--pack-destination", project.temp],
      { cwd: checkout },
    );
    tarball = join(project.temp, stdout.split("\n").at(-1));
    const install = await project.run("npm", ["install", "--save-dev", tarball]);
    expect(install.exitCode, install.all).toBe(0);
  });

  test("drift --fix adds the missing name and changes nothing else, with no Playwright installed", async () => {
    expect(existsSync(join(project.root, "node_modules/@playwright"))).toBe(false);

    const run = await npx("dispatch-probe", "drift", "--fix");

    expect(run.exitCode, run.all).toBe(0);
    expect(run.stdout).toContain("No drift in 2 tools");
    expect(project.read("openclaw.plugin.json")).toBe(
      manifest("weather", ["forecast"]).replace('"forecast"', '"forecast", "alerts"'),
    );
  });

  test("check, init and the suite work on a gptme plugin, against a mock of its service", async () => {
    const python = newProject({
      "package.json": "{}",
      "sky/__init__.py": "",
      "sky/tools/sky.py": `import os, requests
from gptme.tools import ToolSpec
def sky_over(city: str):
    key = os.environ["SKY_API_KEY"]
    return requests.get("https://api.sky.example/now", params={"city": city}, headers={"key": key}).json()["summary"]
tool = ToolSpec(name="sky", desc="The sky", functions=[sky_over])
`,
    });
    await python.run("npm", ["install", "--save-dev", tarball]);

    const init = await python.run("npx", ["--no", "--", "dispatch-probe", "init", "sky"]);
    expect(init.exitCode, init.all).toBe(0);
    const suite = await python.playwright();

    expect(suite.exitCode, suite.all).toBe(0);
    expect(python.read("e2e/sky/tools.probe.ts")).toContain('expectRequest("GET /now", "probe-city")');
    expect(pluginIn(python.report(), "sky").tools).toMatchObject([{ dispatchedIn: { length: 3 } }]);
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

  test("init overwrites nothing, and gives a suite that passes", async () => {
    const own =
      'import { checkCoverage, test } from "dispatch-probe/playwright";\n\ntest("my own title", checkCoverage);\n';
    project.write("e2e/coverage.probe.ts", own);

    for (const [path, text] of Object.entries(keyedPlugin)) project.write(`crm/${path}`, text);

    const init = await npx("dispatch-probe", "init", ".", "crm");
    expect(init.exitCode, init.all).toBe(0);
    expect(project.read("e2e/coverage.probe.ts")).toBe(own);

    const suite = await npx("playwright", "test");
    expect(suite.exitCode, suite.all).toBe(0);
    expect(judgementOf(pluginIn(project.report(), "weather"))).toEqual({ forecast: "dispatched", alerts: "refused" });
  });

  test("for a plugin that needs a key and a service, that suite dispatched every tool against a mock", () => {
    const { "service greeting": service, ...tools } = judgementOf(pluginIn(project.report(), "crm"));

    expect(Object.values(tools)).toEqual(Array(6).fill("dispatched"));
    expect(service).toBe("dispatched");
    expect(project.read("dispatch-probe.config.ts")).toContain("baseUrl: services.api.url");
  });

  test("the suite goes red when a tool is broken, or leaves an argument out of its request", async () => {
    project.edit("crm/index.js", (text) => text.replace('"{ search }", text', '"{ search }"'));
    project.edit("index.js", (text) => text.replace("toUpperCase", "toUpper"));

    const suite = await npx("playwright", "test");

    expect(suite.exitCode, suite.all).toBe(1);
    expect(judgementOf(pluginIn(project.report(), "weather")).forecast).toBe("broken tool-crashed");
    expect(judgementOf(pluginIn(project.report(), "crm")).crm_search).toBe("broken probe-failed");
  });
});
