import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { judgementOf, pluginIn } from "../project.ts";
import { addSettings } from "../shared-run.ts";

const MOCK = `import { createServer } from "node:http";
createServer(({ headers, url }, response) => response.end(\`The mock has \${headers.host}\${url}\`)).listen(process.env.PORT, "127.0.0.1");`;

export function describeOpened(check) {
  const { project } = check;
  const received = [];
  const records = createServer(({ method, url }, response) => {
    received.push(`${method} ${url}`);
    response.end(JSON.stringify(method === "GET" ? [{ id: "r1", name: "A real record" }] : { deleted: url }));
  });
  const toolOf = (plugin, name) => pluginIn(check.report, plugin).tools.find((tool) => tool.name === name);

  check.prepare(async () => {
    project.write("mock.js", MOCK);
    project.write("real/memos/m1", "A real memo");
    await once(records.listen(0, "127.0.0.1"), "listening");
    const host = `127.0.0.1:${records.address().port}`;
    addSettings(project, "opened", {
      pluginConfig: {
        "real-records": { baseUrl: `http://${host}` },
        "real-files": { folder: join(project.root, "real/memos") },
        "real-data": { file: join(project.root, "real/log") },
      },
      allowHosts: [host],
      allowPaths: ["real"],
      services: { claimed: { command: "node mock.js", hosts: ["*.claimed.example"] } },
      handlers: { "command asked-for": { args: "Oslo" }, "hook llm_input": { skip: "It writes to a real file." } },
    });
    return { args: ["claimed-host", "real-data", "real-files", "real-records"].map((id) => `specimens/opened/${id}`) };
  });
  afterAll(() => records.close());

  describe("where a service, a host and a folder are opened,", () => {
    test("nobody is accused, and no tool that asks for approval is called", () => {
      for (const id of ["claimed-host", "real-files"])
        expect(pluginIn(check.report, id).findings, check.run.all).toEqual([]);
      expect(judgementOf(pluginIn(check.report, "real-records"))).toEqual({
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
        calls: expect.arrayContaining([
          expect.objectContaining({ result: "The mock has api.claimed.example/probe-city" }),
        ]),
      });
      expect(toolOf("claimed-host", "claimed_host").standIn).toBeUndefined();
    });

    test("a record that a real service lists is not deleted, by its id, a further action or an approval", () => {
      expect(received).toContain("GET /records");
      const deletions = new Set(received.filter((request) => request.startsWith("DELETE")));
      expect([...deletions]).toEqual(["DELETE /records/probe-id"]);
    });

    test("a file that a plugin lists in an opened folder is not deleted", () => {
      expect(toolOf("real-files", "memo_list").calls[0].result).toContain("m1");
      expect(project.read("real/memos/m1")).toBe("A real memo");
    });

    test("only the handlers that the settings ask for are run", () => {
      expect(project.read("real/log")).toBe("asked-for Oslo\n");
      expect(judgementOf(pluginIn(check.report, "real-data"))).toEqual({
        "command wipe": "unprobed",
        "route /real/wipe": "unprobed",
        "method real.wipe": "unprobed",
        "command asked-for": "dispatched",
        "hook llm_input": "unprobed (grant-needed)",
      });
    });
  });
}
