import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { linkKit, newProject } from "./project.ts";

const files = {
  "package.json": JSON.stringify({ type: "module" }),
  "notes/package.json": JSON.stringify({ name: "notes", type: "module", openclaw: { extensions: ["./index.js"] } }),
  "notes/openclaw.plugin.json": JSON.stringify({
    id: "notes",
    configSchema: { type: "object", properties: {} },
    contracts: { tools: ["strong", "cut_down", "unprobed"] },
  }),
  "notes/index.js": `
    const tool = (name, properties) => ({
      name,
      description: name,
      parameters: { type: "object", properties },
      execute: async (_id, { text = "nothing" }) => ({ content: [{ type: "text", text: "Noted " + text + " at " + Date.now() }] }),
    });
    export default {
      register(api) {
        api.registerTool(tool("cut_down", {}));
        api.registerTool(() => [tool("strong", { text: { type: "string" }, tag: { type: "string" } }), tool("unprobed", {})], {
          names: ["strong", "unprobed"],
        });
      },
    };`,
  "dispatch-probe.config.js": `export default {
    plugins: ["notes"],
    tools: { strong: { excuse: { "parameter-dropped:tag": "tags are only logged" } } },
  };`,
  "playwright.config.js": `import { withDispatchProbe } from "dispatch-probe/playwright";
    export default withDispatchProbe({ fullyParallel: true, workers: 1, projects: [{ name: "notes", testDir: "e2e" }] });`,
  // A round costs a start of Playwright and tries one mutant for each probe, so three strong probes save four rounds.
  "e2e/notes.spec.js": `import { expect, test } from "dispatch-probe/playwright";
    for (const [index, more] of [{ tag: "urgent" }, {}, {}].entries()) test("strong probe " + index, async ({ probe }) => {
      const [text, start] = [crypto.randomUUID(), Date.now()];
      const call = await probe("strong", { text, ...more });
      expect(call).toHaveDispatched();
      expect(call.result).toContain(text);
      expect(Number(call.result.split(" at ")[1])).toBeGreaterThanOrEqual(start);
    });
    test("cut-down probe", async ({ probe }) => {
      expect(await probe("cut_down")).toHaveDispatched();
    });`,
};

test("mutate tells a strong probe from a cut-down one, and leaves the project as it was", async () => {
  const project = linkKit(newProject(files));

  const { exitCode, stdout, stderr } = await project.cli(["mutate"]);

  expect(exitCode, stderr).toBe(1);
  const report = JSON.parse(project.read("dispatch-report/mutation.json"));
  expect(report, stdout).toMatchObject({ schemaVersion: 1, ok: false, complete: true });
  const verdictsOf = (tool) =>
    Object.fromEntries(report.mutants.filter((each) => each.tool === tool).map(({ name, verdict }) => [name, verdict]));
  const all = (verdict) => ({
    "name-undeclared": verdict,
    "registration-dropped": verdict,
    "arguments-emptied": "not-applicable",
    "arguments-shifted": "not-applicable",
    "plausible-success": verdict,
    "result-lost": verdict,
    "exception-thrown": verdict,
  });
  expect(verdictsOf("strong"), stdout).toEqual({
    ...all("caught"),
    "arguments-emptied": "caught",
    "arguments-shifted": "caught",
    "parameter-dropped:text": "caught",
    "parameter-dropped:tag": "excused",
  });
  expect(verdictsOf("cut_down"), stdout).toEqual({ ...all("caught"), "plausible-success": "survived" });
  expect(verdictsOf("unprobed"), stdout).toEqual(all("uncovered"));
  expect(stdout).toMatch(
    /^✗ notes › cut_down {2}plausible-success {2}survived\n.*\n.*notes\.spec\.js:9.*\n {2}Fix: assert the tool's effect/,
  );
  expect(stdout).toContain("Excuse: tags are only logged");

  const left = globSync("**", {
    cwd: project.root,
    dot: true,
    ignore: ["node_modules", "dispatch-report/mutation.json"],
  });
  expect(Object.fromEntries(left.map((file) => [file, project.read(file)]))).toEqual(files);
});
