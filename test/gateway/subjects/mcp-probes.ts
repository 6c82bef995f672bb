import { join } from "node:path";
import { expect, test } from "vitest";
import { stdio } from "../mcp-servers.ts";
import { judgementOf, pluginIn } from "../project.ts";
import { addProject, addSettings } from "../shared-run.ts";

const PROBES = `import { expect, test } from "dispatch-probe/playwright";
     for (const [name, answer] of [["forecast", "forecast in Oslo"], ["sky__reset", "Written."]])
       test(name, async ({ probe }) => {
         const call = await probe(name, { city: "Oslo" });
         expect(call).toHaveDispatched();
         expect(call.result).toBe(answer);
         expect(call.audit).toMatchObject({ plugin: "sky", outcome: "success" });
       });`;

export function describeMcpProbes(suite) {
  const { project } = suite;
  const server = (name) => stdio(project, name, { TRACES: join(project.root, "traces") });
  suite.prepare(() => {
    project.write("bringer/package.json", '{ "type": "module" }');
    project.write("bringer/index.js", "export default () => {};");
    project.write(
      "bringer/openclaw.plugin.json",
      JSON.stringify({ id: "bringer", configSchema: { type: "object" }, mcpServers: { own: server("plain") } }),
    );
    project.write("traces/starts", "");
    addSettings(project, "mcp", {
      plugins: ["bringer"],
      allowPaths: ["traces"],
      mcpServers: { sky: server("late-once") },
    });
    addProject(project, "sky", ["sky"], PROBES);
  });

  test("a suite probes a server that was late once by its tools' own names, and coverage misses the one with no probe", () => {
    expect(judgementOf(pluginIn(suite.report, "sky")), suite.run.all).toEqual({
      forecast: "dispatched",
      reset: "dispatched",
      alerts: "broken never-dispatched",
    });
    expect(project.read("traces/starts")).toMatch(/^(late-once\n){3,}$/);
  });
}
