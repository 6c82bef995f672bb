import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { judgementOf, newProject, pluginIn, specimens } from "./project.ts";

const MOCK = `import { createServer } from "node:http";
createServer(({ headers, url }, response) => response.end(\`The mock has \${headers.host}\${url}\`)).listen(process.env.PORT, "127.0.0.1");`;

describe("check in a run that opens a service, a host and a folder", () => {
  const project = newProject({
    "package.json": '{ "type": "module" }',
    "mock.js": MOCK,
    "real/memos/m1": "A real memo",
  });
  const received = [];
  const records = createServer(({ method, url }, response) => {
    received.push(`${method} ${url}`);
    response.end(JSON.stringify(method === "GET" ? [{ id: "r1", name: "A real record" }] : { deleted: url }));
  });
  let run, report;
  const toolOf = (plugin, name) => pluginIn(report, plugin).tools.find((tool) => tool.name === name);

  beforeAll(async () => {
    await once(records.listen(0, "127.0.0.1"), "listening");
    const host = `127.0.0.1:${records.address().port}`;
    const settings = {
      plugins: ["specimens/opened/*"],
      pluginConfig: {
        "real-records": { baseUrl: `http://${host}` },
        "real-files": { folder: join(project.root, "real/memos") },
        "real-data": { file: join(project.root, "real/log") },
      },
      allowHosts: [host],
      allowPaths: ["real"],
      services: { claimed: { command: "node mock.js", hosts: ["*.claimed.example"] } },
      handlers: { "command asked-for": { args: "Oslo" }, "hook llm_input": { skip: "It writes to a real file." } },
    };
    project.copy(specimens, "specimens");
    project.write("dispatch-probe.config.ts", `export default ${JSON.stringify(settings)};`);
    run = await project.cli(["check"]);
    report = project.report();
  });
  afterAll(() => records.close());

  test("passes, and calls no tool that asks for approval", () => {
    expect(run.exitCode, run.all).toBe(0);
    expect(judgementOf(pluginIn(report, "real-records"))).toEqual({
      "hook before_tool_call": "dispatched",
      record_list: "dispatched",
      record_delete: "dispatched",
      record_admin: "dispatched",
      record_wipe: "unprobed",
    });
  });

  test("a service answers for the hosts that it claims", () => {
    expect(toolOf("claimed-host", "claimed_host")).toMatchObject({
      verdict: "dispatched",
      calls: [{ result: "The mock has api.claimed.example/probe-city" }],
    });
    expect(toolOf("claimed-host", "claimed_host").standIn).toBeUndefined();
  });

  test("a record that a real service lists is not deleted, by its id, a further action or an approval", () => {
    expect(received).toContain("GET /records");
    expect(received.filter((request) => request.startsWith("DELETE"))).toEqual(["DELETE /records/probe-id"]);
  });

  test("a file that a plugin lists in an opened folder is not deleted", () => {
    expect(toolOf("real-files", "memo_list").calls[0].result).toContain("m1");
    expect(project.read("real/memos/m1")).toBe("A real memo");
  });

  test("only the handlers that the settings ask for are run", () => {
    expect(project.read("real/log")).toBe("asked-for Oslo\n");
    expect(judgementOf(pluginIn(report, "real-data"))).toEqual({
      "command wipe": "unprobed",
      "route /real/wipe": "unprobed",
      "method real.wipe": "unprobed",
      "command asked-for": "dispatched",
      "hook llm_input": "unprobed (grant-needed)",
    });
  });
});
