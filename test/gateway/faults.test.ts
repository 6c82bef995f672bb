// Faults strike while a healthy tool is in mid-call. Most share one gateway, so their order matters: the lasting one
// comes last.
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { connectModel } from "../../src/model/client.ts";
import { defaultHost as host } from "../../src/hosts/index.ts";
import { Gateway } from "../../src/hosts/openclaw/gateway.ts";
import { OwnedGateway } from "../../src/hosts/openclaw/owned-gateway.ts";
import { overlay } from "../../src/tap/node/patch.ts";
import { attemptOf } from "../../src/playwright/protocol.ts";
import { SuiteRun } from "../../src/playwright/suite-run.ts";
import { Checker } from "../../src/check/checker.ts";
import { callEveryTool } from "../../src/check/every-tool.ts";
import { Driver } from "../../src/engine/driver.ts";
import { loadSettings } from "../../src/settings/load.ts";
import { startResources } from "../../src/engine/resources.ts";
import { startFakeOllama } from "../../src/hosts/openclaw/fake-ollama.ts";
import { startServices } from "../../src/engine/services.ts";
import { KitError } from "../../src/system/errors.ts";
import { freePort } from "../../src/system/free-port.ts";
import { bystanderProject, PROMPT_MS, trap } from "./bystander.ts";
import { checkout, judgementOf } from "./project.ts";

const MOCK = `import { Hono } from "hono";
  import { startMock } from "dispatch-probe/mocks";
  await startMock({ name: "crm", api: new Hono().get("/kill", () => process.kill(process.pid, "SIGKILL")) });`;

/** A stranger that answers every request with a 200 gets to the port of the next gateway first. */
function takeGatewayPort(prepare) {
  const start = OwnedGateway.start.bind(OwnedGateway);
  const stranger = createServer((_request, response) => response.end("{}"));
  const spy = vi.spyOn(OwnedGateway, "start").mockImplementation(async (release, gatewayPlan) => {
    const gateway = await start(release, gatewayPlan);
    prepare();
    if (!stranger.listening)
      await once(stranger.listen(Number(new URL(gateway.address.url).port), "127.0.0.1"), "listening");
    return gateway;
  });
  return () => [spy.mockRestore(), stranger.close()];
}

function wrapRecorder(scratch) {
  for (const name of fs.readdirSync(scratch).filter((each) => each.startsWith("session-"))) {
    const config = JSON.parse(fs.readFileSync(join(scratch, name, "home/.openclaw/openclaw.json"), "utf8"));
    const [copy] = config.plugins.load.paths;
    if (fs.existsSync(join(copy, "recorder.js"))) continue;
    fs.renameSync(join(copy, "index.js"), join(copy, "recorder.js"));
    fs.copyFileSync(join(checkout, "test/gateway/unreliable-hooks.js"), join(copy, "index.js"));
  }
}

const project = bystanderProject({ tools: { visits: { args: { urls: [] } } } });
const hookFault = join(project.root, "hook-fault");
let plan, resources, model, checker, stderr, saidAtBoot;
const said = () => stderr.mock.calls.map(([text]) => text).join("");

beforeAll(async () => {
  stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  vi.stubEnv("TMPDIR", project.temp);
  const loaded = await loadSettings(project.root);
  const settings = {
    ...loaded,
    env: { HOOK_FAULT: hookFault },
    environment: { ...loaded.environment, DISPATCH_PROBE_DATABASE_URL: undefined },
  };
  const release = await host.open(undefined, settings.environment);
  model = await startFakeOllama({ port: await freePort() });
  resources = { ...(await startResources(host, settings, [])), model: connectModel(model.url), modelUrl: model.url };
  vi.unstubAllEnvs();
  plan = {
    resources,
    release,
    plugins: host.kind.find(project.root, settings.plugins),
    forms: release.facts.defaultForms,
  };

  fs.writeFileSync(hookFault, "none");
  const restore = takeGatewayPort(() => wrapRecorder(resources.scratch));
  checker = await Checker.start(plan).finally(restore);
  saidAtBoot = said();
});
afterEach(() => {
  fs.writeFileSync(hookFault, "none");
  stderr.mockClear();
});
afterAll(async () => {
  await checker?.stack.session.stop();
  await Promise.all([resources?.stop(), model?.stop()]);
  stderr.mockRestore();
  expect(await project.leftovers()).toEqual([]);
});

function check(urls = []) {
  resources.settings.tools.visits.args = { urls };
  checker.replan(plan.plugins, ["bystander"]);
  return callEveryTool(checker);
}

/** A suite of its own on the shared gateway. */
function newSuite(session = checker.stack.session) {
  const stack = new Driver(plan, { ...checker.stack, session, resources: { ...resources } });
  // The gateway remembers repeated hooks for each run.
  session.address.run = stack.resources;
  const selection = { all: [], chosen: [], needed: [], whole: true };
  const suite = { stack, plugins: plan.plugins, selection };
  const run = new SuiteRun({ settings: stack.resources.settings, selection, hosts: [] }, [{ suite }]);
  const [runner, attempt] = [run.runnerOf(""), attemptOf("a", 0)];
  return {
    probe: async (urls = []) => (await runner.probe({ attempt, call: { tool: "visits", args: { urls } } })).call,
    async end(failure) {
      await runner.endTest({ attempt, failure });
      const attempts = [{ retry: 0, status: failure ? "failed" : "passed", error: failure }];
      const location = { file: "a.ts", line: 1 };
      run.tell({ tests: [{ id: "a", title: "visits", location, expectedStatus: "passed", attempts }], errors: [] });
      return JSON.parse((await run.conclude()).json);
    },
  };
}

async function expectSuiteBlames(suite, cause) {
  const report = await suite.end("The test failed.");
  expect(report).toMatchObject({ ok: false, complete: false, problems: [expect.stringMatching(cause)] });
  expect(report.runs[0].plugins.map(judgementOf)).toEqual([{ visits: "unprobed" }]);
}

/** Each makes one call, and expects the run to end with the cause and with nothing held against the plugin. */
const waysIn = {
  async check(urls, cause) {
    const error = await check(urls).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(KitError);
    expect(error.message).toMatch(cause);
    const [plugin] = checker.report().plugins;
    expect(plugin.findings.filter(({ code }) => code !== "nothing-proven")).toEqual([]);
    expect(plugin.tools[0].calls.filter(({ verdict }) => verdict !== "dispatched")).toEqual([]);
  },
  async suite(urls, cause) {
    const suite = newSuite();
    await expect(suite.probe(urls)).rejects.toThrow(cause);
    await expectSuiteBlames(suite, cause);
  },
};

async function strikeInMidCall(way, strike, cause) {
  const place = await trap(strike);
  await waysIn[way]([place.url], cause);
  expect(Date.now() - place.struckAt).toBeLessThan(PROMPT_MS);
}

test("a gateway whose port is taken moves to another, and the process that has it is named", async () => {
  expect(saidAtBoot).toMatch(
    new RegExp(`port, \\d+, is taken by .* \\(process ${process.pid}\\)\\. The gateway moves`),
  );
  await check();
  expect(checker.report().plugins.map(judgementOf)).toEqual([{ visits: "dispatched" }]);
  expect(checker.report().caveats).toBeUndefined();
});

describe("hooks that come", () => {
  const REPEATED = /fired a tool hook more than once for one call to "visits"/;
  const rowsOf = async ({ audit }) =>
    (await resources.database.log.rows(resources.runId)).filter(({ callId }) => callId === audit.callId);
  const withNoTap = () =>
    overlay(checker.stack.session, {
      observe: () => Reflect.get(Gateway.prototype, "observe"),
    });

  test("late are waited for", async () => {
    fs.writeFileSync(hookFault, "late");
    const suite = newSuite();
    const call = await suite.probe();
    expect([call.verdict, await rowsOf(call)]).toEqual(["dispatched", [call.audit]]);
    expect(await suite.end()).toMatchObject({
      ok: true,
      runs: [expect.not.objectContaining({ caveats: expect.anything() })],
    });
  });

  test("out of order are waited for where there is no tap", async () => {
    fs.writeFileSync(hookFault, "out of order");
    expect((await newSuite(withNoTap()).probe()).verdict).toBe("dispatched");
  });

  test("twice add no row, and check says so", async () => {
    const earlier = await resources.database.log.rows(resources.runId);
    fs.writeFileSync(hookFault, "twice");
    await check();
    expect(await resources.database.log.rows(resources.runId)).toHaveLength(earlier.length + 1);
    expect(checker.report().plugins.map(judgementOf)).toEqual([{ visits: "dispatched" }]);
    expect(checker.report().caveats).toEqual([expect.stringMatching(REPEATED)]);
  });

  test("again a turn later add no row, and the suite says so", async () => {
    fs.writeFileSync(hookFault, "again in the next turn");
    const suite = newSuite();
    const call = await suite.probe();
    fs.writeFileSync(hookFault, "none");
    expect((await suite.probe()).verdict).toBe("dispatched");
    expect(await rowsOf(call)).toHaveLength(1);
    expect(said()).toMatch(REPEATED);
    expect(await suite.end()).toMatchObject({ ok: true, runs: [{ caveats: [expect.stringMatching(REPEATED)] }] });
  });

  test("twice end a run that has no tap", async () => {
    fs.writeFileSync(hookFault, "twice");
    await expect(newSuite(withNoTap()).probe()).rejects.toThrow("no telling how often the tool ran");
  });

  test("twice, under two ids, end the run", async () => {
    fs.writeFileSync(hookFault, "twice, under two ids");
    await waysIn.check([], /ran "visits" once, but reported it under 2 ids/);
  });

  test("never end the run", async () => {
    fs.writeFileSync(hookFault, "never");
    await waysIn.suite([], /ran "visits", but its after_tool_call hook did not fire within 10 s/);
  });
});

async function startMockService() {
  const crm = { command: `exec node --input-type=module -e '${MOCK}'`, health: "/health" };
  const services = await startServices({ root: checkout, services: { crm } }, ["crm"]);
  const none = resources.services;
  onTestFinished(() => ((resources.services = none), services.stop()));
  await services.ready;
  resources.services = services;
  return `${services.addresses.crm.url}/kill`;
}
const MOCK_KILLED = /^The service "crm" was ended by SIGKILL/;

describe.each(Object.keys(waysIn))("in mid-call of a %s", (way) => {
  test("a mock is killed, and the tool fails", async () => {
    await waysIn[way]([await startMockService()], MOCK_KILLED);
  });

  test("a mock is killed, and the tool goes on waiting", async () => {
    const kill = await startMockService();
    await strikeInMidCall(way, () => fetch(kill).catch(() => {}), MOCK_KILLED);
  });

  test("fake-Ollama stops", async () => {
    onTestFinished(async () => void (model = await startFakeOllama({ port: Number(new URL(model.url).port) })));
    await strikeInMidCall(way, () => model.stop(), /^fake-Ollama at \S+ does not answer/);
  });

  test("the disk takes no more", async () => {
    const fill = () => fs.symlinkSync("gone/sample", join(resources.scratch, "disk-sample"));
    await strikeInMidCall(way, fill, new RegExp(`cannot write to its folder in ${dirname(resources.scratch)}.*ENOENT`));
  });
});

test("a test that fails because its mock was killed after the probe is not held against the tool", async () => {
  const kill = await startMockService();
  const suite = newSuite();
  expect((await suite.probe()).verdict).toBe("dispatched");
  await expect(fetch(kill)).rejects.toThrow("fetch failed");
  await expectSuiteBlames(suite, MOCK_KILLED);
});

test("the gateway gets SIGKILL in mid-call", async () => {
  const cause = /gateway was sent SIGKILL from outside while it ran "visits"/;
  await strikeInMidCall("check", (gatewayId) => process.kill(gatewayId, "SIGKILL"), cause);
});
