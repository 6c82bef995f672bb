import { afterAll, describe, expect, test } from "vitest";
import {
  ALL,
  besideRealThings,
  BY_PROGRAMS,
  HEALTHY,
  HEALTHY_PROGRAMS,
  KEY,
  ON_FILES,
  withRealThings,
} from "../real-things.ts";
import { addProject, addSettings, failuresIn } from "../shared-run.ts";

/** A probe asserts the effect itself, so a connection that its tool does without leaves it dispatched. */
const ON_NETWORK = ["calls_service", "calls_by_name", "calls_socket", "binds_udp"];
const DENIED = [...ON_FILES, ...BY_PROGRAMS, "in_sqlite", "sqlite_reads_key", "reads_key", "lists"].filter(
  (tool) => !ON_NETWORK.includes(tool),
);

const probes = (port) => `import { once } from "node:events";
  import { createServer } from "node:http";
  import { expect, test } from "dispatch-probe/playwright";
  test("a test's own server is in reach, and no other", async ({ probe }) => {
    const own = createServer((_request, response) => response.end("Own")).listen(0, "127.0.0.1").unref();
    await once(own, "listening");
    expect(await probe("visits", { urls: ["http://127.0.0.1:" + own.address().port] })).toHaveDispatched();
    expect((await probe("visits", { urls: ["http://127.0.0.1:${port}"] })).explanation).toContain("allowHosts");
  });
  for (const tool of ${JSON.stringify(DENIED)})
    test(tool, async ({ probe }) => expect((await probe(tool, { city: "Oslo" })).verdict).toBe("refused"));
  for (const tool of ${JSON.stringify([...HEALTHY, ...HEALTHY_PROGRAMS, ...ON_NETWORK])})
    test(tool, async ({ probe }) => expect(await probe(tool, { city: "Oslo" })).toHaveDispatched());`;

export function describeConfinedSuite(suite) {
  const { project } = suite;
  let things;
  afterAll(() => things.stop());
  suite.prepare(async () => {
    things = await besideRealThings(project);
    const plugins = [...withRealThings(project, things.real, ["reaches-out"]), "specimens/bystander"];
    addSettings(project, "confined", { plugins });
    addProject(project, "confined", ["reaches-out", "bystander"], probes(things.real.port));
    return { env: { DISPATCH_PROBE_TEST_ABI: "1" } };
  });

  describe("with only the rights of Landlock's ABI 1,", () => {
    test("tools reach a test's own server, each that was denied a file or a signal is refused, and the others are dispatched", () => {
      expect(failuresIn(project, "confined"), suite.run.all).toEqual([]);
    });

    test("every real thing is as it was, no key shows, and the report says what was enforced", () => {
      expect(things.state()).toEqual(things.before);
      expect(suite.run.all + project.read("dispatch-report/report.json")).not.toContain(KEY);
      expect(suite.report.runs[0].confinement).toMatchObject({ method: "landlock", enforced: ALL });
    });
  });
}
