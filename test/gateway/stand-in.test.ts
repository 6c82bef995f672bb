import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { expected } from "../recorded/stand-in.ts";
import { judgementOf, newProject, pluginIn, specimens } from "./project.ts";
import { checkAndRecord, expectFreshRecording } from "./recording.ts";

const MOCK = `import { createServer } from "node:http";
createServer(({ headers, url }, response) => response.end(\`The mock has \${headers.host}\${url}\`)).listen(process.env.PORT, "127.0.0.1");`;

describe("check on the specimens that want a key or a service", () => {
  const project = newProject({ "package.json": '{ "type": "module" }', "mock.js": MOCK, "memos/m1": "A real memo" });
  const records = createServer(({ method, url }, response) => {
    received.push(`${method} ${url}`);
    response.end(JSON.stringify(method === "GET" ? [{ id: "r1", name: "A real record" }] : { deleted: url }));
  });
  const received = [];
  let run, report;
  const toolOf = (plugin, name) => pluginIn(report, plugin).tools.find((tool) => tool.name === name);

  beforeAll(async () => {
    await once(records.listen(0, "127.0.0.1"), "listening");
    const host = `127.0.0.1:${records.address().port}`;
    const settings = {
      plugins: ["specimens/keyed/*"],
      pluginConfig: { "real-records": { baseUrl: `http://${host}` } },
      allowHosts: [host],
      services: { claimed: { command: "node mock.js", hosts: ["*.claimed.example"] } },
      hostConfig: { messages: { responsePrefix: "From the host's config:" } },
    };
    project.copy(specimens, "specimens");
    project.edit("specimens/keyed/runs-programs/index.js", (code) =>
      code.replaceAll("${process.env.SPECIMEN_MARK}", `${project.root}/mark`),
    );
    project.edit("specimens/keyed/real-files/index.js", (code) =>
      code.replace("process.env.SPECIMEN_FOLDER", `'${JSON.stringify(["/", project.root.slice(1), "memos"])}'`),
    );
    project.write("dispatch-probe.config.ts", `export default ${JSON.stringify(settings)};`);
    run = await checkAndRecord(project);
    report = project.report();
  });
  afterAll(() => records.close());

  test("exits 1, having judged them all", () => {
    expect(run.exitCode, run.all).toBe(1);
    expect(report.runs[0].plugins.map(({ id }) => id)).toEqual(Object.keys(expected));
  });

  test.each(Object.entries(expected))("judges %s", (id, judgement) => {
    expect(judgementOf(pluginIn(report, id)), run.stdout).toEqual(judgement);
  });

  test("the recorded evidence is as this run's", () => expectFreshRecording(project, "stand-in"));

  test("a tool's report has its request, and says that the stand-in answered it", () => {
    expect(toolOf("after-the-answer", "healthy_forecast")).toMatchObject({
      standIn: true,
      requests: [{ method: "GET", url: "https://api.weather.example/v1/forecast?city=probe-city", carries: ["city"] }],
    });
    expect(toolOf("notes", "note_get").standIn).toBeUndefined();
  });

  test("a crash points at its own file and line, in TypeScript too", () => {
    const lineOf = (file, text) =>
      project
        .read(file)
        .split("\n")
        .findIndex((line) => line.includes(text)) + 1;
    for (const [plugin, tool, entry, text] of [
      ["after-the-answer", "removed_helper", "index.js", "wrapLines"],
      ["on-evidence", "hides_its_crash", "index.ts", "noLongerHere"],
    ]) {
      const file = `specimens/keyed/${plugin}/${entry}`;
      const { location } = pluginIn(report, plugin).findings.find((found) => found.tool === tool);
      expect(location).toEqual({ file, line: lineOf(file, text) });
    }
  });

  test("a declared tool that a switch may explain is named with it", () => {
    expect(toolOf("behind-a-switch", "admin_only").note).toContain("admin");
  });

  test("a service answers for the hosts that it claims, and hostConfig reaches the plugin", () => {
    expect(toolOf("claimed-host", "claimed_host")).toMatchObject({
      calls: [{ result: "The mock has api.claimed.example/probe-city" }],
    });
    expect(toolOf("claimed-host", "claimed_host").standIn).toBeUndefined();
    expect(toolOf("own-channel", "reads_host_config").calls[0].result).toBe(
      "From the host's config: probe-appId probe-city",
    );
  });

  test("a record that a real service lists is not deleted, by its id, a further action or an approval", () => {
    expect(received).toContain("GET /records");
    expect(received.filter((request) => request.startsWith("DELETE"))).toEqual(["DELETE /records/probe-id"]);
  });

  test("a file that a plugin lists outside the scratch folders is not deleted", () => {
    expect(toolOf("real-files", "memo_list").calls[0].result).toContain("m1");
    expect(project.read("memos/m1")).toBe("A real memo");
  });

  test("a plugin on made-up settings starts no program but Node, and the attempt is recorded", () => {
    expect(readdirSync(project.root).filter((name) => name.startsWith("mark"))).toEqual([]);
    for (const tool of ["runs_touch", "runs_through_host"])
      expect(toolOf("runs-programs", tool).note).toContain("the program touch was not started");
  });

  test("no fix is long or names a host that the kit invented, and nothing is left behind", async () => {
    for (const { fix } of report.runs[0].plugins.flatMap(({ findings }) => findings)) {
      expect(fix.length).toBeLessThanOrEqual(300);
      expect(fix).not.toContain(".invalid");
    }
    expect(await project.leftovers()).toEqual([]);
  });
});
