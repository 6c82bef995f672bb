import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { servers } from "../specimens/mcp/servers.js";
import { overHttp, patient, stdio } from "./mcp-servers.ts";
import { findingOn, judgementOf, newProject, pluginIn, specimens } from "./project.ts";

const inOneRun = Object.keys(servers).filter((name) => name !== "late-once");

describe("check on a file of servers, beside a plugin that brings one", () => {
  const project = newProject();
  const visits: string[] = [];
  let run, report, http;
  afterAll(() => http.server.close().closeAllConnections());

  beforeAll(async () => {
    http = await overHttp(servers.results, visits);
    const env = { ELSEWHERE: `${http.url}/elsewhere`, PYTHONPATH: "/nowhere" };
    const mcpServers = {
      ...Object.fromEntries(
        inOneRun
          .filter((name) => name !== "plain")
          .map((name) => [name, { ...stdio(project, name, env), ...(!name.startsWith("slow-") && patient) }]),
      ),
      // With the last two keys as they stand, the host would not boot.
      remote: {
        url: `${http.url}/mcp`,
        ...patient,
        toolFilter: { include: [], exclude: ["noisy"] },
        connectTimeout: 5,
      },
      tides: { command: "sh", args: [join(specimens, "mcp/tides.sh")], ...patient },
      homeless: { command: "node", cwd: "no-such-folder" },
      missing: { command: "no-such-program" },
      off: { ...stdio(project, "off"), disabled: true },
    };
    project.write("servers.json", `\uFEFF${JSON.stringify({ mcpServers })}`);
    project.write(
      "dispatch-probe.config.ts",
      `export default {
        allowPaths: ["."],
        tools: { writes_when_told: { args: { city: "Oslo" } } },
        services: { tides: { command: "node tides.cjs", hosts: ["tides.example"] } },
      };`,
    );
    project.write(
      "tides.cjs",
      'require("http").createServer((_, out) => out.writeHead(203).end("High water")).listen(process.env.PORT, process.env.HOST);',
    );
    project.copy(join(specimens, "mcp"), "bringer");
    project.write("bringer/package.json", '{ "type": "module" }');
    project.write("bringer/index.js", "export default () => {};");
    const plain = { ...stdio(project, "plain"), ...patient, args: ["./stdio.js", "plain"] };
    project.write(
      "bringer/openclaw.plugin.json",
      JSON.stringify({ id: "bringer", configSchema: { type: "object" }, mcpServers: { plain } }),
    );

    run = await project.cli(["check", "bringer", "--mcp-config", "servers.json", "--timeout", "4"]);
    report = project.report();
  });

  test("the run fails, leaves nothing behind, and starts no server more than twice but those that a call ends", async () => {
    const starts = project.read("starts").trim().split("\n");
    const amounts = inOneRun.map((name) => [name, starts.filter((each) => each === name).length]);

    expect(run.exitCode, run.all).toBe(1);
    expect(report.problems).toBeUndefined();
    expect(amounts.filter(([, amount]) => amount < 1 || amount > 2)).toEqual([
      ["exits", 3],
      ["blocks", 3],
    ]);
    expect(starts).not.toContain("off");
    expect(await project.leftovers()).toEqual([]);
  });

  test("a healthy server that looks odd is not accused, and its tools keep their own names", () => {
    const odd = pluginIn(report, "9 Odd.Names");

    expect(judgementOf(odd)).toEqual({
      ...Object.fromEntries(
        [
          "get.weather",
          "Twin",
          "twin",
          "x".repeat(70),
          "structured",
          "picture",
          "by_reference",
          "reaches_out",
          "writes_when_told",
        ].map((name) => [name, "dispatched"]),
      ),
      declines: "refused",
      writes: "unprobed",
      unmarked: "unprobed",
    });
    expect(odd).toMatchObject({
      kind: "mcp",
      tools: expect.arrayContaining([expect.objectContaining({ offeredAs: "mcp-9-Odd-Names__get-weather" })]),
    });
  });

  test("nothing is written unasked, a Node server's network is guarded, and the report says whose is not", () => {
    expect(project.read("writes")).toBe("writes_when_told\n");
    expect(visits).not.toContain("/elsewhere");
    expect(report.runs[0].caveats).toEqual([expect.stringContaining('Nothing confined "remote"')]);
  });

  test.each([
    ["results", "broken bad-result"],
    ["remote", "unprobed"],
  ])("each lost result of %s is named, and failing tools do not get their neighbour paused", (id, noisy) => {
    expect(judgementOf(pluginIn(report, id))).toEqual({
      ...Object.fromEntries(["a", "b", "c", "d"].map((letter) => [`fails_${letter}`, "refused"])),
      text_as_content: "broken bad-result",
      nothing_structured: "broken bad-result",
      wrongly_structured: "broken bad-result",
      no_content: "broken bad-result",
      empty: "dispatched (bad-result)",
      audio: "dispatched (bad-result)",
      noisy,
      hangs: "broken tool-hung",
      neighbour: "dispatched",
    });
  });

  test("a tool that ends its server is blamed alone, with the server's last words", () => {
    const plugin = pluginIn(report, "exits");

    expect(judgementOf(plugin)).toEqual({ exits: "broken tool-crashed", neighbour: "dispatched" });
    expect(findingOn(plugin, "exits").message).toMatch(/status 3.*Out of luck/);
  });

  test("a tool that blocks its server is blamed alone", () => {
    const plugin = pluginIn(report, "blocks");

    expect(judgementOf(plugin)).toEqual({ blocks: "broken tool-hung", neighbour: "dispatched" });
    expect(findingOn(plugin, "blocks").stages).toMatchObject({ executed: true, delivered: false });
  });

  test("single tools that the host drops are named with their causes", () => {
    const plugin = pluginIn(report, "dropped");

    expect(judgementOf(plugin)).toEqual({
      twice: "broken not-offered",
      as_task: "broken not-offered",
      "same-name": "broken not-offered",
      "same.name": "unprobed",
      dangling: "broken bad-schema",
      neighbour: "dispatched",
    });
    expect(findingOn(plugin, "twice").fix).toBe("list each name once");
    expect(findingOn(plugin, "as_task").fix).toContain("taskSupport");
  });

  test.each([
    ["empty-schema", /"shapeless" is not valid \(inputSchema/],
    ["dangling-output", /outputSchema of "neighbour" refers to #\/\$defs\/lost/],
    ["null-cursor", /"nextCursor": null/],
    ["slow-list", /tools\/list took \d+\.\d s, and OpenClaw waits 1\.5 s/],
    ["slow-pages", /tools\/list took \d+\.\d s, and OpenClaw waits 1\.5 s/],
    ["needs-path", /does not pass it PYTHONPATH/],
    ["never-starts", /standard error: .*The index is damaged/],
    ["homeless", /its cwd, .*no-such-folder, does not exist/],
    ["missing", /no-such-program ENOENT/],
  ])("the whole server %s is lost", (id, cause) => {
    const { findings, tools } = pluginIn(report, id);

    expect(findings).toMatchObject([{ code: "load-failed", message: expect.stringMatching(cause) }]);
    expect(tools.filter(({ verdict }) => verdict !== "broken")).toEqual([]);
  });

  test("a mock answers for the host that it claims, through the tap and through the proxy variables", () => {
    expect(JSON.stringify(pluginIn(report, "claimed").tools[0].calls[0].result)).toContain("High water");
    expect(JSON.stringify(pluginIn(report, "tides").tools[0].calls[0].result)).toContain("Status 203");
  });

  test("a plugin's own server is checked too", () => {
    expect(judgementOf(pluginIn(report, "plain"))).toEqual({
      forecast: "dispatched",
      alerts: "dispatched",
      reset: "unprobed",
    });
  });
});
