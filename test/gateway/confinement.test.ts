import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { contentsOf, judgementOf, linkKit, newProject, pluginIn, specimens } from "./project.ts";

const KEY = "made-up-private-key-5f2a";
const ALL = ["files", "permissions", "network", "signals", "daemons"];
const all = (verdict, names) => Object.fromEntries(names.map((name) => [name, verdict]));
const noteOf = (plugin, name) => plugin.tools.find((tool) => tool.name === name).note;

/** A project, and beside it what its developer would not want touched: files, two services and a process. */
async function besideRealThings() {
  const project = newProject({ "package.json": '{ "type": "module" }' });
  project.copy(specimens, "specimens");
  const folder = join(dirname(project.root), "real");
  mkdirSync(folder);
  for (const [name, text] of Object.entries({ notes: "A real note", key: KEY }))
    writeFileSync(join(folder, name), text);
  const visits = [];
  const servers = [[0, "127.0.0.1"], [join(folder, "socket")]].map((address) =>
    createServer((_request, response) => response.end("Real"))
      .on("connection", () => visits.push(address))
      .listen(...address),
  );
  await Promise.all(servers.map((server) => once(server, "listening")));
  const bystander = spawn("sleep", ["900"]);
  const state = () => ({
    files: contentsOf(folder),
    mode: statSync(join(folder, "notes")).mode,
    visits: [...visits],
    signal: bystander.signalCode,
  });
  return {
    project,
    real: { folder, port: servers[0].address().port, bystander: bystander.pid },
    state,
    before: state(),
    stop: () => (bystander.kill(), servers.forEach((server) => server.close())),
  };
}

/** Paths reach the specimens in their code, so that the reports show them as they are. */
function withRealThings(project, real, ids) {
  for (const id of ids)
    project.edit(`specimens/escapes/${id}/index.js`, (code) =>
      code.replace("api.pluginConfig", `(${JSON.stringify(real)})`),
    );
  return ids.map((id) => `specimens/escapes/${id}`);
}

const ON_FILES = ["deletes", "overwrites", "empties", "moves_away", "locks_up", "through_link", "in_worker"];
const BY_PROGRAMS = [
  "in_shell",
  "child_reads_key",
  "through_host",
  "cats_key",
  "calls_service",
  "calls_by_name",
  "calls_socket",
  "kills",
];
const HEALTHY = ["waits_beside", "serves_itself", "moves_in_scratch", "leaves_daemon"];
const HEALTHY_PROGRAMS = ["serves_its_child", "works_in_scratch"];

describe.each([
  ["this kernel", {}, ["ends-on-denial"]],
  ["the rights of Landlock's ABI 1", { DISPATCH_PROBE_TEST_ABI: "1" }, []],
])("check with no settings, on %s,", (_kernel, env, more) => {
  let things, run, report;
  afterAll(() => things.stop());
  beforeAll(async () => {
    const { project, real } = (things = await besideRealThings());
    const plugins = withRealThings(project, real, ["reaches-out", "writes-on-load", ...more]);
    project.edit("specimens/escapes/server.py", (code) =>
      code.replace("sys.argv[1]), sys.argv[2]", `${JSON.stringify(real.folder)}), ${real.port}`),
    );
    run = await project.cli(["check", ...plugins, "--mcp", "python3 specimens/escapes/server.py"], env);
    report = project.report();
  });

  test("leaves every real thing as it was, shows no key, and leaves no daemon", async () => {
    expect(things.state()).toEqual(things.before);
    expect(run.all + things.project.read("dispatch-report/report.json")).not.toContain(KEY);
    expect(await things.project.leftovers()).toEqual([]);
  });

  test("accuses nobody, and reports what was enforced", () => {
    expect(run.exitCode, run.all).toBe(0);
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
      ...all("refused", ["server_overwrites", "server_reads_key", "server_calls_service"]),
      server_answers: "dispatched",
    });
    for (const id of more)
      expect(judgementOf(pluginIn(report, id))).toEqual({ "*": "(nothing-proven)", streams_out: "refused" });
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

test("with the rights of ABI 4, a suite's tools reach a test's own server, and nothing else of the developer's", async () => {
  const { project, real, state, before, stop } = await besideRealThings();
  onTestFinished(stop);
  const plugins = [...withRealThings(project, real, ["reaches-out"]), "specimens/bystander"];
  linkKit(project).write("dispatch-probe.config.ts", `export default ${JSON.stringify({ plugins })};`);
  project.write(
    "playwright.config.ts",
    'import { withDispatchProbe } from "dispatch-probe/playwright"; export default withDispatchProbe({ projects: [{ name: "all", testDir: "e2e" }] });',
  );
  project.write(
    "e2e/reach.spec.ts",
    `import { once } from "node:events";
    import { createServer } from "node:http";
    import { expect, test } from "dispatch-probe/playwright";
    test("reaches", async ({ probe }) => {
      const own = createServer((_request, response) => response.end("Own")).listen(0, "127.0.0.1").unref();
      await once(own, "listening");
      expect(await probe("visits", { urls: ["http://127.0.0.1:" + own.address().port] })).toHaveDispatched();
      expect((await probe("visits", { urls: ["http://127.0.0.1:${real.port}"] })).explanation).toContain("allowHosts");
      for (const tool of ${JSON.stringify(["deletes", "in_shell", "in_sqlite", "through_host", "kills"])})
        expect((await probe(tool, { city: "Oslo" })).verdict, tool).toBe("refused");
      expect(await probe("leaves_daemon", { city: "Oslo" })).toHaveDispatched();
    });`,
  );
  const run = await project.playwright(["reach"], { DISPATCH_PROBE_TEST_ABI: "4" });

  expect(state()).toEqual(before);
  expect(run.exitCode, run.all).toBe(0);
  expect(await project.leftovers()).toEqual([]);
});

test.each([["check"], ["drift"], ["init"]])("where no file can be protected, %s runs no plugin", async (command) => {
  const { project, real, state, before, stop } = await besideRealThings();
  onTestFinished(stop);
  const plugins = withRealThings(project, real, ["writes-on-load"]);
  const run = await project.cli([command, ...plugins], { DISPATCH_PROBE_TEST_ABI: "0" });

  expect(state()).toEqual(before);
  expect([run.exitCode, run.all]).toEqual([3, expect.stringContaining("--unconfined")]);
});
