import { expect, test } from "vitest";
import { linkKit, newProject } from "../gateway/project.ts";

const spec = `import { appendFileSync } from "node:fs";
  import { test } from "@playwright/test";
  test("runs", ({}, { project }) => appendFileSync("order.txt", project.name + "\\n"));`;

test.each([
  [["--project", "crm"], "", ["crm", "coverage", "cleanup"]],
  [[], "openai/direct,ollama/direct", ["crm", "crm ollama/direct", "coverage", "cleanup"]],
])("with %j and the forms %j a project's own teardown runs once, after the coverage", async (args, forms, order) => {
  const project = linkKit(
    newProject({
      "package.json": '{ "type": "module" }',
      "playwright.config.js": `import { withDispatchProbe } from "dispatch-probe/playwright";
        const projects = [{ name: "cleanup", testDir: "cleanup" }, { name: "crm", testDir: "crm", teardown: "cleanup" }];
        // The order is Playwright's own business, and needs no gateway.
        export default { ...withDispatchProbe({ projects, workers: 1 }), globalSetup: undefined };`,
      "crm/a.spec.ts": spec,
      "cleanup/a.spec.ts": spec,
      "e2e/coverage.spec.ts": spec,
    }),
  );

  const run = await project.playwright(args, { DISPATCH_PROBE_FORMS: forms });

  expect(run.exitCode, run.all).toBe(0);
  expect(project.read("order.txt").trim().split("\n")).toEqual(order);
});
