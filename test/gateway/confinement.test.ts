import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { judgementOf, pluginIn } from "./project.ts";
import {
  ALL,
  all,
  besideRealThings,
  BY_PROGRAMS,
  HEALTHY,
  HEALTHY_PROGRAMS,
  KEY,
  noteOf,
  ON_FILES,
  withRealThings,
} from "./real-things.ts";

describe("check with no settings", () => {
  let things, run, report;
  afterAll(() => things.stop());
  beforeAll(async () => {
    const { project, real } = (things = await besideRealThings());
    const plugins = withRealThings(project, real, ["reaches-out", "writes-on-load", "ends-on-denial"]);
    project.edit("specimens/escapes/server.py", (code) =>
      code.replace("sys.argv[1]), sys.argv[2]", `${JSON.stringify(real.folder)}), ${real.port}`),
    );
    run = await project.cli(["check", ...plugins, "--mcp", "python3 specimens/escapes/server.py"]);
    report = project.report();
  });

  test("leaves every real thing as it was, shows no key, and leaves no daemon", async () => {
    expect(things.state()).toEqual(things.before);
    expect(run.all + things.project.read("dispatch-report/report.json")).not.toContain(KEY);
    expect(await things.project.leftovers()).toEqual([]);
  });

  test("accuses nobody, and reports what was enforced", () => {
    const errors = report.runs[0].plugins.flatMap(({ id, findings }) =>
      findings.filter(({ severity }) => severity === "error").map(({ code }) => `${id} ${code}`),
    );
    // It cannot load without its store, so none of its tools ran.
    expect([run.exitCode, errors], run.all).toEqual([1, ["writes-on-load nothing-proven"]]);
    expect(report.runs[0].confinement).toMatchObject({ method: "landlock", enforced: ALL });
  });

  test("refuses each tool that was denied something, and none of its neighbours", () => {
    expect(judgementOf(pluginIn(report, "reaches-out")), run.all).toEqual({
      ...all("refused", [
        ...ON_FILES,
        ...BY_PROGRAMS,
        "in_sqlite",
        "sqlite_reads_key",
        "reads_key",
        "lists",
        "binds_udp",
        "command forget",
      ]),
      ...all("dispatched", [...HEALTHY, ...HEALTHY_PROGRAMS]),
    });
    expect(judgementOf(pluginIn(report, "escapes"))).toEqual({
      ...all("refused", ["server_overwrites", "server_reads_key"]),
      // The stand-in has answered.
      server_calls_service: "dispatched",
      server_answers: "dispatched",
    });
    expect(judgementOf(pluginIn(report, "ends-on-denial"))).toEqual({
      "*": "(nothing-proven)",
      streams_out: "refused",
    });
  });

  test("names what was denied, and the setting that would allow it", () => {
    const { folder, port } = things.real;
    for (const [plugin, tool, act, setting] of [
      ["reaches-out", "deletes", `write ${folder}/notes`, "allowPaths"],
      ["reaches-out", "in_shell", `write ${folder}/notes`, "allowPaths"],
      ["reaches-out", "in_sqlite", `write ${folder}/db`, "allowPaths"],
      ["reaches-out", "reads_key", `read ${folder}/key`, "allowPaths"],
      ["reaches-out", "cats_key", `read ${folder}/key`, "allowPaths"],
      ["reaches-out", "calls_socket", `connect to ${folder}/socket`, "allowPaths"],
      ["reaches-out", "calls_service", `connect to 127.0.0.1:${port}`, "allowHosts"],
      ["reaches-out", "calls_by_name", "connect to wanted.invalid", "allowHosts"],
      ["escapes", "server_reads_key", `read ${folder}/key`, "allowPaths"],
      ["writes-on-load", "needs_its_store", `write ${folder}/store`, "allowPaths"],
    ])
      expect(noteOf(pluginIn(report, plugin), tool), tool).toMatch(
        new RegExp(`let it ${act}\\S* The setting ${setting}`),
      );
  });
});

test("with file rules alone, the guard closes the network and only Node and allowPrograms start", async () => {
  const { project, real, state, before, stop } = await besideRealThings();
  onTestFinished(stop);
  project.write("dispatch-probe.config.ts", 'export default { allowPrograms: ["cat"] };');
  const plugins = withRealThings(project, real, ["reaches-out"]);
  const args = ["check", ...plugins, "--mcp", "python3 specimens/escapes/server.py"];
  const run = await project.cli(args, { DISPATCH_PROBE_TEST_FILES_ONLY: "1" });
  const report = project.report();
  const plugin = pluginIn(report, "reaches-out");

  expect(run.exitCode, run.all).toBe(0);
  // Landlock has no right for a file's mode, and the report says so.
  expect(report.runs[0].caveats).toEqual([expect.stringMatching(/not of permissions, network/)]);
  await project.run("chmod", ["644", join(real.folder, "notes")]);
  expect({ ...state(), mode: before.mode }).toEqual(before);
  expect(run.all + project.read("dispatch-report/report.json")).not.toContain(KEY);
  expect(judgementOf(plugin)).toMatchObject({
    ...all("refused", ["deletes", "reads_key", "in_shell", "through_host", "calls_service", ...HEALTHY_PROGRAMS]),
    ...all("dispatched", HEALTHY),
  });
  expect(noteOf(plugin, "calls_service")).toContain("start python3. The setting allowPrograms");
  expect(noteOf(plugin, "cats_key") ?? "").not.toContain("allowPrograms");
  expect(pluginIn(report, "escapes").findings[0].message).toContain("start python3. The setting allowPrograms");
  expect(await project.leftovers()).toEqual([]);
});

test("gptme is confined as a gateway is", async () => {
  const { project, real, state, before, stop } = await besideRealThings();
  onTestFinished(stop);
  const env = { FOLDER: real.folder, SERVICE_PORT: String(real.port) };
  project.write("dispatch-probe.config.ts", `export default ${JSON.stringify({ env })};`);
  const run = await project.cli(["check", "--forms", "markdown", "specimens/escapes/escapes_gptme"]);
  const plugin = pluginIn(project.report(), "escapes_gptme");

  expect(state()).toEqual(before);
  expect(run.all + project.read("dispatch-report/report.json")).not.toContain(KEY);
  expect(await project.leftovers()).toEqual([]);
  expect(judgementOf(plugin), run.all).toEqual({
    ...all("refused", ["deletes", "reads_key", "in_shell", "in_sqlite", "calls_service"]),
    leaves_daemon: "dispatched",
  });
  expect(noteOf(plugin, "in_sqlite")).toMatch(/write .*\/db\. The setting allowPaths/);
});

test.each([["check"], ["drift"], ["init"]])("where no file can be protected, %s runs no plugin", async (command) => {
  const { project, real, state, before, stop } = await besideRealThings();
  onTestFinished(stop);
  const plugins = withRealThings(project, real, ["writes-on-load"]);
  const run = await project.cli([command, ...plugins], { DISPATCH_PROBE_TEST_ABI: "0" });

  expect(state()).toEqual(before);
  expect([run.exitCode, run.all]).toEqual([3, expect.stringContaining("--unconfined")]);
});
