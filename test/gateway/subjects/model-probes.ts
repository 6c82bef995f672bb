import { expect, test } from "vitest";
import { addProject, failuresIn } from "../shared-run.ts";

const PROBES = `import { expect, test } from "dispatch-probe/playwright";
  const RECOVERED = { reply: "The model has recovered.", requests: 2, faults: 1 };
  for (const [kind, options, wanted] of [
    ["error", { status: 400 }, { reply: "", error: expect.stringContaining("The scripted model has failed"), requests: 1 }],
    ["rate-limit", { times: 1 }, RECOVERED],
    ["stall", { seconds: 1 }, { ...RECOVERED, requests: 1 }],
    ["broken-stream", { times: 1 }, RECOVERED],
  ])
    test(kind, async ({ probe, workspace }) => {
      await workspace.write("files/after-a-fault.txt", "");
      expect(await probe.fault(kind, options)).toMatchObject(wanted);
      expect(await probe("pinchy_ls", { path: "." })).toHaveDispatched();
    });

  test("offers", async ({ probe, gateway }) => {
    const offers = [];
    for (const tool of ["exec", "pinchy_ls", "no_such_tool"]) offers.push(await probe.isOffered(tool));
    expect(offers).toEqual([true, true, false]);
    expect((await gateway.auditRows()).map(({ eventType }) => eventType)).not.toContain("tool.exec");
    // What init writes for a plugin with no tools rests on the row from the boot.
    expect((await gateway.auditRows())[0].eventType).toContain("control");
  });`;

/** For a copy of this repository. */
export function describeModelProbes(suite) {
  suite.prepare(() => addProject(suite.project, "model", ["pinchy-files"], PROBES));

  test("a suite has the model fail in each way and goes on, and looks tools up without calling them", () => {
    expect(failuresIn(suite.project, "model"), suite.run.all).toEqual([]);
  });
}
