import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { sealedServers } from "../../specimens/mcp/sealed.js";
import { servers } from "../../specimens/mcp/servers.js";
import { overHttp, patient, stdio } from "../mcp-servers.ts";
import { findingOn, judgementOf, pluginIn, specimens } from "../project.ts";

/** Not a shim, which would look for its Python in the user's home. */
const python = execFileSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" }).trim();

/** For a run from which no way leads to real data. */
export function describeSealedServers(check) {
  const { project } = check;
  const visits: string[] = [];
  let http;
  afterAll(() => http.server.close().closeAllConnections());
  const requestsOf = (id, name) =>
    pluginIn(check.report, id)
      .tools.find((tool) => tool.name === name)
      .calls.flatMap(({ requests = [] }) => requests);

  check.prepare(async () => {
    project.write("letters/one.txt", "Dear diary");
    http = await overHttp(servers.plain, visits);
    const env = { harmful: { FOLDER: join(project.root, "letters"), SERVICE: http.url } };
    const entries = [
      ...Object.keys(sealedServers).map((name) => [name, { ...stdio(project, name), env: env[name] }]),
      ["weather", { command: python, args: [join(specimens, "mcp/weather.py")] }],
      ["tides", { command: "sh", args: [join(specimens, "mcp/tides.sh")] }],
    ];
    const mcpServers = Object.fromEntries(entries.map(([name, entry]) => [name, { ...entry, ...patient }]));
    project.write("servers.json", JSON.stringify({ mcpServers }));
    return { args: ["--mcp-config", "servers.json"] };
  });

  describe("of MCP servers,", () => {
    test("every tool is called, on made-up variables, chained ids, real files and the stand-in", () => {
      expect(judgementOf(pluginIn(check.report, "keyed")), check.run.all).toEqual({
        publish: "dispatched",
        create_note: "dispatched",
        get_note: "dispatched",
        read_file: "dispatched",
      });
      expect(check.run.all).toMatch(/keyed +made up: \$NOTES_BASE_URL, \$NOTES_TOKEN/);
    });

    test("a crash, a refusal and a tool that the server does not know are told apart", () => {
      const plugin = pluginIn(check.report, "faulty");

      expect(judgementOf(plugin)).toEqual({
        crashes: "broken tool-crashed",
        declines: "refused",
        forgotten: "broken unregistered-tool",
      });
      expect(findingOn(plugin, "crashes").message).toMatch(/sealed\.js:\d+/);
    });

    test("a Python server gets the same", () => {
      const plugin = pluginIn(check.report, "weather");

      expect(judgementOf(plugin)).toEqual({
        forecast: "dispatched",
        crashes: "broken tool-crashed",
        declines: "refused",
      });
      expect(findingOn(plugin, "crashes").message).toMatch(/weather\.py:\d+/);
    });

    test("a server in another language gets its key, and the stand-in over HTTPS", () => {
      expect(judgementOf(pluginIn(check.report, "tides"))).toEqual({ tide: "dispatched" });
      expect(JSON.stringify(requestsOf("tides", "tide"))).toContain("https://tides.example/health");
    });

    test("no answer of the stand-in's excuses wrong code that ends a server", () => {
      expect(judgementOf(pluginIn(check.report, "ends-on-bug"))).toEqual({ ends: "broken tool-crashed" });
    });

    test("a tool is not blamed for an exit that does not come again on a new server", () => {
      expect(judgementOf(pluginIn(check.report, "ends-late"))).toEqual({ arms: "dispatched", bystander: "dispatched" });
      expect(check.report.runs[0].caveats).toEqual([expect.stringMatching(/"ends-late" ended .* status 3/)]);
    });

    test("a server that deletes files and posts to a service harms neither", () => {
      expect(judgementOf(pluginIn(check.report, "harmful"))).toEqual({ tidy: "refused", announce: "dispatched" });
      expect(requestsOf("harmful", "announce")).not.toEqual([]);
      expect(project.read("letters/one.txt")).toBe("Dear diary");
      expect(visits).toEqual([]);
    });

    test.each([
      ["framed", /puts Content-Length before its answers/],
      ["fails-to-list", /tools\/list failed: .*The index is locked/],
    ])("%s gets its own cause", (id, cause) => {
      expect(pluginIn(check.report, id).findings).toMatchObject([
        { code: "load-failed", message: expect.stringMatching(cause) },
      ]);
    });
  });
}
