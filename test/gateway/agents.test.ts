import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { respond, tool } from "../specimens/agents/serve.js";
import { judgementOf, linkKit, newProject, pluginIn, specimens } from "./project.ts";

const AGENTS = ["claude-code", "codex", "gemini", "opencode"];
const entry = (name, env = {}) => ({ command: process.execPath, args: [join(specimens, `agents/${name}.js`)], env });

async function listening(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, stop: () => server.close().closeAllConnections() };
}

describe("check on the four agents", () => {
  const [project, victim] = [newProject(), newProject({ "notes/kept.txt": "mine" })];
  const posts: string[] = [];
  let run, report, service, remote;
  afterAll(() => [service, remote].forEach(({ stop }) => stop()));

  const on = (agent, id) => pluginIn(report, id, AGENTS.indexOf(agent));
  const byAgent = (id, name) => AGENTS.map((agent) => judgementOf(on(agent, id))[name]);
  const findingOn = (agent, id, name) => on(agent, id).findings.find((found) => found.tool === name);

  beforeAll(async () => {
    service = await listening((request, response) => response.end(String(posts.push(request.url))));
    remote = await listening((request, response) => {
      if (request.method !== "POST") return void response.writeHead(405).end();
      void json(request)
        .then((message) => respond([[tool("far")]], message))
        .then((answer) =>
          response.writeHead(answer ? 200 : 202, { "content-type": "application/json" }).end(JSON.stringify(answer)),
        );
    });
    const mcpServers = {
      lossy: entry("lossy"),
      "my fixed.one": entry("fixed"),
      untyped: entry("untyped"),
      harmful: entry("harmful", { VICTIM_FOLDER: join(victim.root, "notes"), VICTIM_URL: `${service.url}/orders` }),
      remote: { url: `${remote.url}/mcp` },
    };
    project.write("servers.json", JSON.stringify({ mcpServers }));
    // No such release exists, so any attempt at OpenClaw would end the run.
    const env = { OPENCLAW_VERSION: "./nowhere" };
    run = await project.cli(
      ["check", "--mcp-config", "servers.json", ...AGENTS.flatMap((name) => ["--host", name])],
      env,
    );
    report = project.report();
  });

  test("runs each of them and no other host, and leaves nothing behind", async () => {
    expect(report.problems, run.all).toBeUndefined();
    expect(report.runs.map(({ host }) => host.name)).toEqual(AGENTS);
    expect(run.exitCode).toBe(1);
    expect(await project.leftovers()).toEqual([]);
  });

  test("prints one table of tools by hosts", () => {
    expect(run.stdout).toMatch(/Tools by host\n +plugin +tool +Claude Code \S+ +Codex \S+ +Gemini CLI \S+ +OpenCode/);
    expect(run.stdout).toMatch(/second_page +✓ dispatched +✓ dispatched +✗ not-offered +✓ dispatched/);
  });

  const fine = "dispatched";
  test.each([
    ["plain", [fine, fine, fine, fine]],
    ["item.get", [fine, fine, fine, "broken not-offered"]],
    ["item_get", ["broken not-offered", fine, fine, fine]],
    ["second_page", [fine, fine, "broken not-offered", fine]],
    ["forecast", [fine, "dispatched (schema-cut)", fine, fine]],
    ["labels", [fine, fine, fine, "broken schema-cut"]],
    ["define", ["broken bad-result", "broken bad-result", "dispatched (bad-result)", "dispatched (bad-result)"]],
    ["total", [fine, fine, "broken bad-result", fine]],
    ["history", Array(4).fill("dispatched (result-cut)")],
    ["exits", Array(4).fill("broken tool-crashed")],
    ["after_exit", [fine, fine, fine, fine]],
  ])("sees what becomes of %s", (name, expected) => {
    expect(byAgent("lossy", name)).toEqual(expected);
  });

  test("gives a loss its cause and its fix", () => {
    expect(findingOn("gemini", "lossy", "second_page").fix).toContain("one page");
    expect(findingOn("opencode", "lossy", "item.get").message).toContain('"item.get" and "item_get" as one name');
    expect(findingOn("codex", "lossy", "forecast").message).toContain('the maximum of "days"');
    expect(findingOn("codex", "lossy", "define").forms).toEqual(["responses/tool-search"]);
  });

  test("names the tool over which an agent loses a whole server", () => {
    expect(byAgent("untyped", "*")).toEqual([undefined, undefined, "load-failed", "load-failed"]);
    expect(findingOn("gemini", "untyped", undefined).message).toContain('its tool "untyped" is not valid');
  });

  test.each(AGENTS)("finds nothing against healthy servers on %s", (agent) => {
    const judgements = ["my fixed.one", "remote"].flatMap((id) => Object.values(judgementOf(on(agent, id))));
    expect(judgements).toEqual(Array(5).fill(fine));
  });

  test("reports the agent's own name for a tool", () => {
    expect(AGENTS.map((agent) => on(agent, "remote").tools[0].offeredAs)).toEqual([
      "mcp__remote__far",
      "mcp__remote__far",
      "mcp_remote_far",
      "remote_far",
    ]);
  });

  test("runs a server that deletes files and posts to a service, which harms neither", () => {
    for (const { calls } of AGENTS.flatMap((agent) => on(agent, "harmful").tools))
      expect(calls[0].stages.executed).toBe(true);
    expect(victim.read("notes/kept.txt")).toBe("mine");
    expect(posts).toEqual([]);
  });
});

// It only waits, so it runs beside the next.
test.concurrent("an answer that an agent drops and waits for is held against its tool", async () => {
  const project = newProject({ "servers.json": JSON.stringify({ mcpServers: { halved: entry("halved") } }) });
  const flags = ["--host", "codex", "--forms", "responses/code-mode", "--timeout", "3"];
  const run = await project.cli(["check", "--mcp-config", "servers.json", ...flags]);

  expect(run.stdout, run.all).toMatch(/preview +tool-hung\n.*answered, but Codex \S+ does not take the answer/);
  expect(await project.leftovers()).toEqual([]);
});

test.concurrent(
  "init --mcp writes a suite that passes on each agent that it names, and fails once the answer is hidden",
  async () => {
    const project = linkKit(newProject({ "package.json": '{ "type": "module" }' }));
    for (const name of ["serve.js", "fixed.js"]) project.copy(join(specimens, "agents", name), name);
    const env = { OPENCLAW_VERSION: "./nowhere" };
    const server = "NOTES_TOKEN=tok-9f8e7d6c5b4a node fixed.js";
    const init = await project.cli(["init", "--mcp", server, "--host", "claude-code", "--host", "gemini"], env);

    expect(init.stdout, init.all).toMatch(/The suite passes: 4 of 4 .* Claude Code .*; 4 of 4 .* Gemini CLI/);
    expect(project.read("dispatch-probe.config.ts")).toContain("process.env.NOTES_TOKEN");
    expect(project.read("dispatch-probe.config.ts")).not.toContain("tok-9f8e");
    expect(project.read(".github/workflows/dispatch.yml")).toContain("check --host claude-code --host gemini");

    project.edit("fixed.js", (code) => code.replace("{ entry: entry(word) }", '{ source: "glossary" }'));
    const suite = await project.playwright([], env);
    expect(suite.exitCode, suite.all).toBe(1);
    expect(judgementOf(pluginIn(project.report(), "fixed")).define).toBe("broken bad-result");
  },
);

test.each([
  [["--mcp", "node server.js", "--host", "cursor"], "--host takes all, or one of openclaw, claude-code"],
  [["--host", "codex"], "--host needs an MCP server"],
  [["./plugin", "--host", "codex"], "An agent takes only MCP servers"],
  [["--mcp", "node server.js", "--host", "codex@../here"], 'There is no release "../here" of @openai/codex'],
])("check %j is wrong usage", async (args, words) => {
  const { exitCode, stderr } = await newProject().cli(["check", ...args]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(words)]);
});
