import { readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { configFileIn } from "../../src/hosts/openclaw/environment.ts";
import { requestReload } from "../../src/hosts/openclaw/reload.ts";
import { freePort } from "../../src/system/free-port.ts";
import { answers, requestJson } from "../../src/system/http.ts";
import { startProcess } from "../../src/system/processes.ts";
import { checkout, copyOfRepository, judgementOf, pluginIn } from "./project.ts";

// Each run is a real Playwright, and all go through one example app. Its gateway is slow to make and delete an agent, so
// most runs find theirs. The tests build on each other, and the last one ends the app.

const project = copyOfRepository();
project.copy(join(checkout, "test/gateway/app"), "test/gateway/app");
symlinkSync(join(checkout, "src"), join(project.root, "src"));

const newUrl = async () => `http://127.0.0.1:${await freePort()}`;
const env = {
  APP_URL: await newUrl(),
  APP_TOKEN: "token-of-the-test-71c0e5b9",
  HELPDESK_URL: await newUrl(),
  HELPDESK_KEY: "key-of-the-test-3ad86f24",
  DISPATCH_PROBE_MODEL_URL: await newUrl(),
  DISPATCH_PROBE_REPORT_DIR: join(project.root, "dispatch-report"),
  // In CI, the example starts servers of its own.
  CI: undefined,
};
const LONG = { timeout: 300_000, interval: 100 };

const servers = [];
async function serve(url, ...args) {
  const variables = { PORT: new URL(url).port, OLLAMA_URL: env.DISPATCH_PROBE_MODEL_URL, TMPDIR: project.temp };
  const cwd = join(project.root, "e2e/app");
  const server = startProcess({
    name: args.at(-1),
    file: process.execPath,
    args,
    cwd,
    env: { ...process.env, ...env, ...variables },
  });
  servers.push(server);
  await server.waitUntil("listening", () => answers(url), 600_000);
  return server;
}

let app;
beforeAll(async () => {
  await serve(env.DISPATCH_PROBE_MODEL_URL, "../../dist/cli/main.js", "fake-ollama");
  [app] = await Promise.all([
    serve(`${env.APP_URL}/health`, "--import", "jiti/register", "server/main.ts"),
    serve(`${env.HELPDESK_URL}/health`, "--import", "jiti/register", "helpdesk-mock.ts"),
  ]);
});
const endServers = () => Promise.all(servers.map(({ child, ended }) => (child.kill("SIGTERM"), ended)));
afterAll(endServers);

const api = (path, body?) =>
  requestJson(env.APP_URL + path, { headers: { authorization: `Bearer ${env.APP_TOKEN}` }, body });
const tables = async () => ({ agents: await api("/api/agents"), connections: await api("/api/connections") });
const untilSettled = () => expect.poll(() => api("/health"), LONG).toEqual({ connected: true, pendingPushes: 0 });
const rowsSince = (since, tool) =>
  api(`/api/audit?since=${since.toISOString()}`).then((rows) => rows.filter((row) => row.tool === tool));

const example = (...args) => project.playwright(["-c", "e2e/app", ...args], env);
const start = (WAY, args, more = {}) =>
  project.playwright(["-c", "test/gateway/app", ...args], { ...env, WAY, ...more });
const TICKET = ["--project=helpdesk"];
const APPROVAL = ["--project=mishaps", "-g", "approval"];
const helpdesk = () => pluginIn(project.report(), "helpdesk");

async function untilAsked() {
  await expect
    .poll(() => api("/api/approvals"), LONG)
    .toContainEqual({ id: expect.any(String), description: expect.stringContaining("unanswered") });
}

let kept;

test("Ctrl-C during the window removes the agents and the connection that the run has made", async () => {
  const before = await tables();
  const running = start("newcomer", TICKET, { DISPATCH_PROBE_STABLE_SECONDS: "80" });
  let said = "";
  running.all.on("data", (chunk) => (said += chunk));
  await vi.waitUntil(() => said.includes("to stay connected for 80 s"), LONG);
  expect(await tables()).toMatchObject({ agents: [{}, { name: "support" }, { name: "newcomer" }], connections: [{}] });

  running.kill("SIGINT");

  const run = await running;
  expect([run.exitCode, project.report().problems], run.all).toEqual([130, ["The run was interrupted."]]);
  expect(run.durationMs).toBeLessThan(80_000);
  expect(await tables()).toEqual(before);
});

test("the example passes in two shards that merge, and each removes only what it has made", async () => {
  const { id: connectionId } = await api("/api/connections", { url: env.HELPDESK_URL, apiKey: env.HELPDESK_KEY });
  const notes = ["pinchy_save_user_context", "pinchy_save_org_context"];
  const agents = { support: [...notes, "ticket_open"], intern: notes };
  for (const [index, [name, tools]] of Object.entries(agents).entries()) {
    await api("/api/agents", { name, tools, connectionId });
    kept = await tables();
    const since = new Date();

    const run = await example(`--shard=${index + 1}/2`);

    expect(run.exitCode, run.all).toBe(0);
    expect(await tables()).toEqual(kept);
    expect((await rowsSince(since, notes[0])).at(-1).agentId).toBe(kept.agents[1].id);
    project.write(`parts/${index}/report.json`, project.read("dispatch-report/report.json"));
  }
  const merged = await project.cli(["coverage", "--out", "merged", "parts"]);
  expect([merged.exitCode, merged.stdout]).toEqual([0, expect.stringContaining("3 of 3 tools dispatched on the app")]);
  expect((await project.cli(["coverage", "--out", "merged", "parts/0"])).exitCode).not.toBe(0);
});

test("a shard with no test passes, although it ends during the window", async () => {
  const run = await start("found", ["--shard=20/20"], { DISPATCH_PROBE_STABLE_SECONDS: "1" });
  expect([run.exitCode, project.report().runs[0].forms], run.all).toEqual([0, ["openai/direct"]]);
});

describe("of the cases of a call,", () => {
  let seen, rows;
  beforeAll(async () => {
    const since = new Date().toISOString();
    const run = await start("cases", ["cases.probe"]);
    expect(run.exitCode, run.all).toBe(0);
    seen = Object.fromEntries(
      project
        .read("cases.jsonl")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
    );
    rows = await api(`/api/audit?since=${since}`);
  });

  describe.each(["direct", "tool-search", "code-mode"])("on the surface %s,", (surface) => {
    test.each([
      ["worked", "dispatched", true, "success", /^$/],
      ["approved", "dispatched", true, "success", /^$/],
      ["refused", "refused", true, "failure", /refused\n.*The helpdesk answered 409/],
      ["rejected", "unprobed", false, undefined, /did not run it: .*(Validation failed|Invalid arguments) for tool/],
      ["denied", "unprobed", false, undefined, /did not run it: .*Denied by user/],
      ["not offered", "broken", false, undefined, /not-offered\n.*did not offer "ticket_open" to the agent "intern"/],
      ["unknown", "unprobed", false, undefined, /not offered "ticket_close", and no manifest lists it/],
    ])("%s is %s", (name, verdict, executed, outcome, cause) => {
      const { audit, ...call } = seen[`${surface} ${name}`];
      const complaint = expect.stringMatching(cause);
      expect(call).toMatchObject({ form: `openai/${surface}`, verdict, stages: { executed }, complaint });
      expect(audit?.outcome).toBe(outcome);
    });

    test("a look finds a granted tool, and no shell", () => {
      expect(seen[`${surface} looked up`]).toEqual([true, false]);
    });
  });

  test("no look calls its tool", () => {
    const calls = Object.values(seen).filter(({ tool }) => tool === "pinchy_save_user_context");
    expect(rows.filter(({ tool }) => tool === "pinchy_save_user_context")).toEqual(
      calls.map(({ callId }) => expect.objectContaining({ callId: expect.stringContaining(callId) })),
    );
  });

  test("an approval that times out has not run the tool", () => {
    expect(seen.unanswered).toMatchObject({ verdict: "unprobed", result: "Approval timed out" });
  });

  test.each(["rejected", "denied", "not offered", "unknown"])("%s has a row all the same", (name) => {
    const { tool, callId } = seen[`direct ${name}`];
    expect(rows).toContainEqual(expect.objectContaining({ tool, callId }));
  });
});

test("a grant that arrives late, a send that does not wait, and rows with no call id", async () => {
  const run = await start("terse", TICKET);

  expect(run.exitCode, run.all).toBe(0);
  expect(helpdesk().tools).toMatchObject([{ name: "ticket_open", verdict: "dispatched" }]);
  expect(helpdesk().tools[0].unaudited).toBeUndefined();
  expect(await tables()).toEqual(kept);
});

test("a grant that never arrives says what the kit waited for", async () => {
  await untilSettled();
  const run = await start("never", TICKET, { DISPATCH_PROBE_DEADLINE_SECONDS: "5" });

  expect(run.exitCode, run.all).toBe(1);
  expect(judgementOf(helpdesk())).toEqual({ ticket_open: "broken not-offered" });
  expect(helpdesk().findings[0].message).toMatch(
    /to the agent "intern"\. The kit waited for that until \d+ s after the grant/,
  );
});

test("with no audit and no ready, a tool is dispatched and marked", async () => {
  const run = await start("unaudited", TICKET);

  expect([run.exitCode, run.stdout], run.all).toEqual([0, expect.stringContaining("1 unaudited")]);
  expect(helpdesk().tools).toMatchObject([{ verdict: "dispatched", unaudited: true }]);
});

test("no report or output has a secret of the app's", async () => {
  const run = await start("cases", ["--project=mishaps", "-g", "secrets", "--reporter=list,json"]);

  const files = ["dispatch-report", "test-results"]
    .flatMap((folder) =>
      readdirSync(join(project.root, folder), { recursive: true }).map((name) => join(project.root, folder, name)),
    )
    .filter((file) => statSync(file).isFile());
  const attached = [...run.stdout.matchAll(/"body": "(.*)"/g)].map(([, body]) =>
    Buffer.from(body, "base64").toString(),
  );
  expect([project.read("dispatch-report/report.json"), attached[1]]).toEqual(
    Array(2).fill(expect.stringContaining("The keys [redacted: $HELPDESK_KEY] and [redacted: $APP_TOKEN]")),
  );
  const all = [run.all, ...attached, ...files.map((file) => readFileSync(file, "utf8"))].join();
  for (const secret of [env.APP_TOKEN, env.HELPDESK_KEY]) expect(all).not.toContain(secret);
});

test("SIGTERM in mid-probe takes back the grant that the run has given to an agent that it found", async () => {
  const running = start("promoted", APPROVAL);
  await untilAsked();
  expect((await tables()).agents.at(-1).tools).toContain("ticket_open");

  running.kill("SIGTERM");

  const run = await running;
  expect([run.exitCode, project.report().problems], run.all).toEqual([130, ["The run was interrupted."]]);
  expect(await tables()).toEqual(kept);
  const [{ id }] = await api("/api/approvals");
  await api(`/api/approvals/${id}`, { approve: false });
});

test("a manifest without contracts.tools fails the probe and the coverage spec, although the app has a row", async () => {
  await untilSettled();
  project.editJson("e2e/app/plugins/helpdesk/openclaw.plugin.json", (manifest) => ({
    ...manifest,
    contracts: undefined,
  }));
  const { port, auth } = JSON.parse(
    readFileSync(configFileIn(/writes to (.*)/.exec(app.output.tail())[1]), "utf8"),
  ).gateway;
  await requestReload(
    { url: `http://127.0.0.1:${port}`, token: auth.token },
    ["helpdesk"],
    AbortSignal.timeout(LONG.timeout),
  );
  const since = new Date();

  const run = await start("undeclared", TICKET);

  expect(run.exitCode, run.all).toBe(1);
  expect(run.stdout).toMatch(/✘ .*ticket_open opens each ticket once/);
  expect(run.stdout).toMatch(/✘ .*every registered tool was dispatched/);
  expect(run.stdout).toContain("no manifest lists it in contracts.tools");
  expect(helpdesk().findings).toMatchObject([
    { code: "undeclared-tool", message: expect.stringContaining("ticket_open") },
  ]);
  expect(await rowsSince(since, "ticket_open")).not.toEqual([]);
  // The failed run had made an agent.
  expect(await tables()).toEqual(kept);
});

test("that manifest fails a run even if none of its tools has a probe", async () => {
  const run = await start("undeclared", ["--project=looks"]);

  expect(run.stdout, run.all).toMatch(/✓ .*no hook can be seen/);
  expect(run.exitCode).toBe(1);
  expect(project.report().problems).toEqual([expect.stringContaining("helpdesk, whose manifest lists no tool")]);
});

test("an app that goes down in mid-probe, or is down from the start, is status 3 and breaks no tool", async () => {
  const running = start("found", APPROVAL);
  await untilAsked();

  app.child.kill("SIGTERM");

  const run = await running;
  expect(run.exitCode, run.all).toBe(3);
  expect(project.report().problems.join()).toContain("The app is down");
  expect(project.report().runs[0].plugins.flatMap(({ findings }) => findings)).toEqual([]);

  const next = await start("cases", TICKET, { DISPATCH_PROBE_DEADLINE_SECONDS: "1" });
  expect(next.exitCode, next.all).toBe(3);
  expect(project.report()).toMatchObject({
    runs: [],
    problems: [expect.stringMatching(/app did not get ready.*ECONNREFUSED/)],
  });
});

test("the gateway and its home have ended with the app", async () => {
  await endServers();
  await expect.poll(() => project.leftovers(), { timeout: 30_000 }).toEqual([]);
});
