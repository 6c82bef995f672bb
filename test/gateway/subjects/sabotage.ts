import { describe, expect, test } from "vitest";
import { judgementOf, pluginIn } from "../project.ts";

/** For a copy of this repository. Each sabotage hits another tool, so that one gateway shows them all. */
export function describeSabotage(suite) {
  const { project } = suite;
  const finding = (plugin, tool) => pluginIn(suite.report, plugin).findings.find((found) => found.tool === tool);

  suite.prepare(() => {
    for (const name of ["odoo", "email", "web"]) {
      project.remove(`plugins/pinchy-${name}`);
      project.edit("playwright.config.ts", (text) => text.replace(new RegExp(`\\{ name: "${name}".*`), ""));
    }
    project.remove("e2e/integration/gateway.spec.ts");
    project.edit("e2e/gptme/notebook/tools/notes.py", (text) =>
      text.replace('kwargs.get("text", "") if kwargs else ', ""),
    );

    project.editJson("plugins/pinchy-files/openclaw.plugin.json", (manifest) => ({
      ...manifest,
      contracts: { tools: ["pinchy_ls", "pinchy_move"] },
    }));
    project.editJson("plugins/pinchy-docs/openclaw.plugin.json", (manifest) => ({ ...manifest, contracts: undefined }));
    project.edit("plugins/pinchy-context/notes.ts", (text) => text.replace(/renameSync\(.*/, ""));
    project.edit("e2e/integration/context.spec.ts", (text) =>
      text.slice(0, text.indexOf('test("pinchy_save_org_context')),
    );
    project.write(
      "plugins/weather/openclaw.plugin.json",
      JSON.stringify({ id: "weather", configSchema: { type: "object" }, contracts: { tools: ["outlook"] } }),
    );
    project.write(
      "plugins/weather/index.js",
      `export default (api) => api.registerTool({
        name: "outlook",
        description: "The weather",
        parameters: { type: "object", properties: { city: { type: "string" } } },
        execute: async (_id, { city }) => ({ content: [{ type: "text", text: "Sunny in " + city }] }),
      });`,
    );

    project.edit("playwright.config.ts", (text) =>
      text.replace(
        "projects: [",
        '$& { name: "page", testDir: "e2e/page", plugins: ["pinchy-files"], services: [], retries: 1 },',
      ),
    );
    project.write(
      "e2e/page/page.spec.ts",
      `import { test } from "../shared/fixtures.ts";
      test("a page that fails once", async ({ probe }, { retry }) => {
        const via = () => { throw new Error("No page is open."); };
        await probe.trigger("E2E_FILES_LS_TOOL", retry === 0 ? { via } : {});
      });`,
    );
  });

  describe("of the sabotaged reference plugins,", () => {
    test("the one healthy tool is dispatched", () => {
      expect(judgementOf(pluginIn(suite.report, "pinchy-files")).pinchy_ls, suite.run.all).toBe("dispatched");
    });

    test("a gptme tool that loses its input in one format fails that format's probe, in a run of its own", () => {
      const notebook = pluginIn(suite.report, "notebook", 1);

      expect(judgementOf(notebook)).toMatchObject({ note: expect.stringMatching(/^broken/), find_notes: "dispatched" });
      expect(notebook.findings.filter(({ code }) => code === "probe-failed").map(({ forms }) => forms)).toEqual([
        ["tool"],
      ]);
    });

    test("a via that throws and is retried leaves no problem", () => {
      expect(suite.run.stdout).toMatch(/1 flaky\s+.*a page that fails once/);
      expect(suite.report.problems).toBeUndefined();
    });

    test("a name removed from contracts.tools is undeclared-tool", () => {
      expect(finding("pinchy-files", "pinchy_read")).toMatchObject({
        code: "undeclared-tool",
        severity: "error",
        fix: 'add  "pinchy_read"  to contracts.tools in openclaw.plugin.json',
      });
    });

    test("the failing probe explains itself, with the gateway's log attached", () => {
      expect(suite.run.stdout).toMatch(
        /Expected pinchy_read to be dispatched\.\s+✗ pinchy-files › pinchy_read {2}undeclared-tool/,
      );
      expect(suite.run.stdout).toContain("registered ✓  declared ✗  offered ✗  executed ✗  audited ✗  delivered ✗");
      expect(suite.run.stdout).toContain("gateway log");
    });

    test("a name that the code does not register is unregistered-tool", () => {
      expect(finding("pinchy-files", "pinchy_move")).toMatchObject({
        code: "unregistered-tool",
        severity: "error",
        fix: expect.stringContaining('remove "pinchy_move"'),
      });
    });

    test("with no contracts at all, every tool is undeclared-tool, with the line to add", () => {
      expect(judgementOf(pluginIn(suite.report, "pinchy-docs"))).toEqual({
        docs_list: "broken undeclared-tool",
        docs_read: "broken undeclared-tool",
      });
      expect(finding("pinchy-docs", "docs_list").fix).toContain('"contracts": { "tools": ["docs_list", "docs_read"] }');
    });

    test("a healthy JavaScript plugin with no probe is never-dispatched", () => {
      expect(finding("weather", "outlook")).toMatchObject({
        code: "never-dispatched",
        severity: "error",
        fix: expect.stringContaining("add a probe"),
      });
    });

    test("a tool whose probes were deleted is never-dispatched", () => {
      expect(finding("pinchy-context", "pinchy_save_org_context")).toMatchObject({
        code: "never-dispatched",
        fix: expect.stringContaining('probe("pinchy_save_org_context"'),
      });
    });

    test("a save tool that stores nothing is probe-failed", () => {
      expect(finding("pinchy-context", "pinchy_save_user_context")).toMatchObject({
        code: "probe-failed",
        severity: "error",
        fix: expect.stringContaining("effect"),
        stages: { executed: true, audited: true, delivered: true },
      });
    });
  });
}
