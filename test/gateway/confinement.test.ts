import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { judgementOf, pluginIn } from "./project.ts";
import { all, besideRealThings, HEALTHY, HEALTHY_PROGRAMS, KEY, noteOf, withRealThings } from "./real-things.ts";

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
