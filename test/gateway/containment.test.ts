import { expect, test } from "vitest";
import { judgementOf, newProject, specimens } from "./project.ts";

test("each plugin that takes the gateway down is blamed alone, and the others get their verdicts", async () => {
  const project = newProject();
  const plugins = [
    "healthy/factories",
    ...["exits-on-import", "exits-in-call", "throws-in-timer", "spins", "floods"].map((name) => `disruptive/${name}`),
    "healthy/optional",
  ];

  const run = await project.cli(["check", "--timeout", "5", ...plugins.map((path) => `${specimens}/${path}`)]);

  expect(run.exitCode, run.all).toBe(1);
  expect(project.report().runs[0].plugins.map(judgementOf), run.all).toEqual([
    { named_factory: "dispatched", first_of_two: "dispatched", second_of_two: "dispatched" },
    { "*": "host-crashed", exits_on_import: "broken" },
    { exits_in_call: "broken host-crashed", beside_the_exit: "dispatched" },
    { throws_in_timer: "broken host-crashed" },
    { spins: "broken tool-hung" },
    { floods: "broken tool-hung", beside_the_flood: "dispatched" },
    { optional_tool: "dispatched" },
  ]);
  expect(run.stdout).toContain("process.exit(3)");
  expect(run.stdout).toContain("from a timer");
  expect(await project.leftovers()).toEqual([]);
});
