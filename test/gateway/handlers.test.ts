import { beforeAll, describe, expect, test } from "vitest";
import { expected } from "../recorded/handlers.ts";
import granted from "../specimens/handlers/fixed-handlers/settings.js";
import { judgementOf, newProject, pluginIn, specimens } from "./project.ts";
import { checkAndRecord, expectFreshRecording } from "./recording.ts";

describe("check on the specimens with hooks, commands, services, routes, methods and skills", () => {
  const project = newProject({ "package.json": '{ "type": "module" }' });
  let run, report;

  beforeAll(async () => {
    const settings = {
      ...granted,
      plugins: ["specimens/handlers/*"],
    };
    project.copy(specimens, "specimens");
    project.write("dispatch-probe.config.ts", `export default ${JSON.stringify(settings)};`);
    run = await checkAndRecord(project, ["--timeout", "4"]);
    report = project.report();
  });

  test("exits 1, starts the gateway again only for the command that ends it, and leaves nothing behind", async () => {
    expect(run.exitCode, run.all).toBe(1);
    expect(report.problems).toBeUndefined();
    expect(run.stderr.match(/^Starting OpenClaw .*…$/gm)).toHaveLength(2);
    expect(run.stderr).toMatch(/^Running \d+ handler/m);
    expect(await project.leftovers()).toEqual([]);
  });

  test.each(Object.entries(expected))("judges %s", (id, judgement) => {
    expect(judgementOf(pluginIn(report, id))).toEqual(judgement);
  });

  test("the report says which hooks the other plugins were checked without", () => {
    expect(report.runs[0].caveats).toEqual(
      [
        "1 hook of blocks-calls",
        "1 hook of blocks-turns",
        "1 hook of denies-strangers",
        "2 hooks of guards-otherwise",
      ].map((hooks) => expect.stringContaining(hooks)),
    );
  });

  test("the recorded evidence is as this run's", () => expectFreshRecording(project, "handlers"));
});
