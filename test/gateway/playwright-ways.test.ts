import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { startHosts } from "../../src/playwright/hosts.ts";
import { RUNNER_VARIABLE } from "../../src/playwright/protocol.ts";
import { serveRunner } from "../../src/playwright/rpc.ts";
import { loadSettings } from "../../src/settings/load.ts";
import { PROMPT_MS, trap } from "./bystander.ts";
import { judgementOf, linkKit, newProject } from "./project.ts";

// Each row is a real Playwright. They share one gateway, as the runs of Playwright's UI do.

const pluginCode = (tools, answer = "'Sunny in ' + city") => `export default (api) => {
  for (const name of ${JSON.stringify(tools)})
    api.registerTool({ name, description: name, parameters: { type: "object", properties: { city: { type: "string" } } },
      execute: async (_id, { city }) => ({ content: [{ type: "text", text: ${answer} }] }) });
};`;
const PLUGINS = { crm: ["find", "save"], base: ["ping"] };
const project = linkKit(
  newProject({
    "package.json": '{ "type": "module" }',
    "dispatch-probe.config.ts":
      'export default { plugins: ["crm", "base"], allowHosts: ["localhost"], timeoutSeconds: 300, stability: { windowSeconds: 0 } };',
    "throws.js": 'export default class { onExit() { throw new Error("No upload"); } }',
    "e2e/coverage.spec.ts":
      'import { checkCoverage, test } from "dispatch-probe/playwright"; test("coverage", checkCoverage);',
  }),
);
for (const [id, tools] of Object.entries(PLUGINS)) {
  project.write(
    `${id}/openclaw.plugin.json`,
    JSON.stringify({ id, configSchema: { type: "object" }, contracts: { tools } }),
  );
  project.write(`${id}/index.js`, pluginCode(tools));
}

let hosts, server;
beforeAll(async () => {
  const whole = { all: [], chosen: [], needed: [], whole: true, filtered: false, shard: null };
  hosts = await startHosts(await loadSettings(project.root), whole);
  server = await serveRunner((name) => hosts.serving(name));
});
afterAll(() => Promise.all([hosts?.release(), server?.stop()]));

const probes = (tool) =>
  `const call = await probe("${tool}", { city: "Oslo" }); expect(call).toHaveDispatched(); expect(call.result).toBe("Sunny in Oslo");`;
const it = (tool, body = probes(tool), kind = "test") =>
  `${kind}("${tool}", async ({ probe }, { retry }) => { ${body} });\n`;
const BOTH = it("find") + it("save");
const WRONG = `${probes("find")} expect(1).toBe(2);`;
const DIE = 'process.kill(process.pid, "SIGKILL");';
const THROW = '() => { throw new Error("No fixture data"); }';
const SETUP = { name: "setup", testDir: "e2e/setup" };

function arrange({ crm = BOTH, setup = 'test("logs in", () => {});', crmProject = {}, more = [], config = {} }) {
  const head = 'import { writeFileSync } from "node:fs"; import { expect, test } from "dispatch-probe/playwright";\n';
  for (const [name, text] of Object.entries({ crm, setup, base: it("ping") }))
    project.write(`e2e/${name}/a.spec.ts`, head + text);
  const projects = [
    { name: "crm", testDir: "e2e/crm", plugins: ["crm"], ...crmProject },
    { name: "base", testDir: "e2e/base", plugins: ["base"] },
    ...more,
  ];
  project.write(
    "playwright.config.ts",
    `import { withDispatchProbe } from "dispatch-probe/playwright";
    export default { ...withDispatchProbe(${JSON.stringify({ workers: 1, ...config, projects }).replace(/"(\/.*?\/)"/, "$1")}), globalSetup: undefined };`,
  );
}

const start = (args = []) => project.playwright(args, { [RUNNER_VARIABLE]: server.url });

/** Whether each witness calls the run green, and what the report says of the tools. */
function witnessesOf(run) {
  const report = project.report();
  const [sarif] = JSON.parse(project.read("dispatch-report/report.sarif")).runs;
  const judged = report.runs.flatMap(({ plugins }) => plugins).map(judgementOf);
  return {
    green: {
      status: run.exitCode === 0,
      report: report.ok,
      junit: !/<(failure|error)\b/.test(project.read("dispatch-report/junit.xml")),
      sarif:
        sarif.invocations[0].toolExecutionNotifications?.some(({ level }) => level === "error") !== true &&
        !sarif.results?.some(({ level }) => level === "error"),
      summary: /passed/.test(project.read("dispatch-report/summary.md").split("\n")[0]),
    },
    complete: report.complete,
    tools: ["find", "save"].map((name) => Object.assign({}, ...judged)[name] ?? "unprobed").join(", "),
    problems: report.problems?.join("\n") ?? "",
  };
}

function keepAs(name) {
  project.write(`parts/${name}/report.json`, project.read("dispatch-report/report.json"));
  return `parts/${name}`;
}
const merges = async (...parts) => (await project.cli(["coverage", "--out", "merged", ...parts])).exitCode === 0;
const allOf = (isGreen) => ({ status: isGreen, report: isGreen, junit: isGreen, sarif: isGreen, summary: isGreen });

const [OK, NONE] = ["dispatched, dispatched", "unprobed, unprobed"];
const green = { isGreen: true, complete: true, tools: OK, problem: /^$/ };
const red = (tools, problem = /^$/, complete = true) => ({ isGreen: false, complete, tools, problem });

async function expectAgreement(run, { isGreen, complete, tools, problem }) {
  expect(witnessesOf(run), run.all).toEqual({
    green: allOf(isGreen),
    complete,
    tools,
    problems: expect.stringMatching(problem),
  });
  expect(await merges(keepAs("one"))).toBe(isGreen && complete);
  const merged = JSON.parse(project.read("merged/report.json")).runs.flatMap(({ plugins }) => plugins);
  if (!tools.includes("broken")) expect(JSON.stringify(merged.map(judgementOf))).not.toContain("broken");
}

test.each([
  ["a healthy suite", {}, [], green],
  ["a tool with no probe", { crm: it("find") }, [], red("dispatched, broken never-dispatched")],
  ["a failing beforeAll", { crm: `test.beforeAll(${THROW}); ${BOTH}` }, [], red(NONE, /No fixture data/, false)],
  [
    "a failing beforeEach",
    { crm: `test.beforeEach(${THROW}); ${BOTH}` },
    ["--reporter=null"],
    red(NONE, /No fixture data/),
  ],
  ["a failing afterAll", { crm: `test.afterAll(${THROW}); ${BOTH}` }, ["--reporter=json"], red(OK, /No fixture data/)],
  ["a failing afterEach", { crm: `test.afterEach(${THROW}); ${BOTH}` }, [], red(OK, /No fixture data/)],
  [
    "a test that fails after its beforeAll has probed",
    { crm: `test.beforeAll(async ({ probe }) => { ${probes("save")} }); ${it("find", "expect(1).toBe(2);")}` },
    [],
    red("unprobed, dispatched", /Expected: 2/),
  ],
  [
    "a failing beforeAll before test.fail",
    { crm: `test.describe(() => { test.beforeAll(${THROW}); ${it("find", WRONG, "test.fail")} }); ${it("save")}` },
    [],
    red("unprobed, dispatched", /No fixture data/),
  ],
  ["grep in the config", { config: { grep: "/find|save|ping/" } }, [], green],
  ["an unknown project", {}, ["--project=none"], red(NONE, /did not finish/, false)],
  ["a reporter that throws at the end", {}, ["--reporter=./throws.js"], red(NONE, /a reporter throws/, false)],
  ["a syntax error", { crm: "test(" }, [], red(NONE, /SyntaxError/, false)],
  [
    "a worker that dies before its probe",
    { crm: it("find", DIE) + it("save") },
    [],
    red("unprobed, dispatched", /worker process/),
  ],
  [
    "a worker that dies after its probe",
    { crm: it("find", probes("find") + DIE) + it("save") },
    [],
    red("unprobed, dispatched", /worker process/),
  ],
  [
    "a retry after a worker has died",
    { crm: it("find", `${probes("find")} if (!retry) ${DIE}`) + it("save") },
    ["--retries=1"],
    green,
  ],
  [
    "retries on a describe",
    {
      crm: `test.describe.configure({ retries: 1 }); ${it("find", `${probes("find")} expect(retry).toBe(1);`)}${it("save")}`,
    },
    [],
    green,
  ],
  [
    "a flaky test that may not be",
    { crm: it("find", `${probes("find")} expect(retry).toBe(1);`) + it("save") },
    ["--retries=1", "--fail-on-flaky-tests"],
    red(OK, /Playwright has failed the run/),
  ],
  ["test.fail that fails", { crm: it("find", WRONG, "test.fail") + it("save") }, [], green],
  ["test.fail that passes", { crm: it("find", undefined, "test.fail") + it("save") }, [], red(OK, /expected to fail/)],
  [
    "a probe that skips itself",
    { crm: it("find", `${probes("find")} test.skip();`) + it("save") },
    [],
    red("broken never-dispatched, dispatched"),
  ],
  [
    "test.only",
    { crm: it("find", undefined, "test.only") + it("save") },
    [],
    { ...green, complete: false, tools: "dispatched, unprobed" },
  ],
  ["-x", { crm: it("find", WRONG) + it("save") }, ["-x"], red("broken probe-failed, unprobed", /stopped early/, false)],
  ["--last-failed after that", {}, ["--last-failed"], { ...green, complete: false }],
  ["a set-up project", { crmProject: { dependencies: ["setup"] }, more: [SETUP] }, [], green],
  [
    "a failing set-up project",
    { setup: `test("logs in", ${THROW});`, crmProject: { dependencies: ["setup"] }, more: [SETUP] },
    [],
    red(NONE, /No fixture data/, false),
  ],
  [
    "a failing teardown project",
    { setup: `test("logs out", ${THROW});`, crmProject: { teardown: "setup" }, more: [SETUP] },
    [],
    red(OK, /No fixture data/),
  ],
  [
    "a renamed parameter",
    { crm: it("find", 'expect(await probe("find", { town: "Oslo" })).toHaveDispatched();') + it("save") },
    [],
    red(expect.stringMatching(/^broken .*, dispatched$/)),
  ],
  ["no coverage spec", {}, ["--project=crm", "--no-deps"], red(OK, /coverage spec did not run/, false)],
])("%s", async (_way, files, args, wanted) => {
  arrange(files);
  const run = await start(args);
  const tools = typeof wanted.tools === "string" ? wanted.tools : witnessesOf(run).tools;
  expect(tools).toEqual(wanted.tools);
  await expectAgreement(run, { ...wanted, tools });
});

test("Ctrl-C, and the report is unfinished from the run's first moment", async () => {
  const mark = join(project.root, "running");
  arrange({ crm: it("find", `writeFileSync(${JSON.stringify(mark)}, ""); await new Promise(() => {});`) + it("save") });
  const running = start();
  await vi.waitUntil(() => existsSync(mark), { timeout: 120_000 });
  expect(project.report()).toMatchObject({ ok: false, problems: ["The run did not finish."] });

  running.kill("SIGINT");

  await expectAgreement(await running, red(NONE, /interrupted/, false));
});

test.each([
  [
    "shards, one of them empty, with blob reports",
    {},
    [1, 2, 3].map((n) => [`--shard=${n}/3`, "--reporter=blob"]),
    true,
  ],
  [
    "shards of which one fails in afterAll",
    { crm: `test.afterAll(${THROW}); ${BOTH}` },
    [["--shard=1/2"], ["--shard=2/2"]],
    false,
  ],
  [
    "projects with a set-up and a dependency",
    { crmProject: { dependencies: ["setup", "base"] }, more: [SETUP] },
    [["--project=crm"], ["--project=base"]],
    true,
  ],
])("%s", async (_way, files, commands, isGreen) => {
  arrange(files);
  const [parts, statuses] = [[], []];
  for (const [index, args] of commands.entries()) {
    const run = await start(args);
    expect(witnessesOf(run).green, run.all).toEqual(allOf(run.exitCode === 0));
    statuses.push(run.exitCode === 0);
    parts.push(keepAs(String(index)));
  }
  expect([statuses.every(Boolean), await merges(...parts)]).toEqual([isGreen, isGreen]);
});

test("a set-up project passes alone, and listing the tests leaves the report as it is", async () => {
  arrange({ crmProject: { dependencies: ["setup"] }, more: [SETUP] });
  const run = await start(["--project=setup"]);
  expect(witnessesOf(run).green, run.all).toEqual(allOf(true));

  const before = project.read("dispatch-report/report.json");
  await project.playwright(["--list"]);
  expect(project.read("dispatch-report/report.json")).toBe(before);
});

test("each probe is a step of Playwright's report, with its evidence", async () => {
  arrange({ config: { reporter: [["json", { outputFile: "steps.json" }]] } });
  await start(["--project=base"]);
  const [{ steps, attachments }] = JSON.parse(project.read("steps.json")).suites[0].specs[0].tests[0].results;
  expect([steps.map(({ title }) => title), attachments.map(({ name }) => name)]).toEqual([
    ["probe ping"],
    ["evidence of ping"],
  ]);
});

test.each([
  ["answers wrongly", pluginCode(PLUGINS.crm, "'Rain in ' + city"), red("broken probe-failed, broken probe-failed")],
  ["does not load", "export default (", red("broken, broken")],
  [
    "has a hook that crashes",
    pluginCode(PLUGINS.crm).replace("{\n", '{ api.on("after_tool_call", () => missing());\n'),
    red(OK),
  ],
  ["is mended", pluginCode(PLUGINS.crm), green],
])("the next run tests a plugin that now %s", async (_change, code, wanted) => {
  arrange({});
  project.write("crm/index.js", code);
  const { green: witnesses, tools } = witnessesOf(await start());
  expect([witnesses, tools]).toEqual([allOf(wanted.isGreen), wanted.tools]);
});

// It comes last, since it ends the gateway.
test("the gateway gets SIGTERM in mid-probe", async () => {
  const place = await trap((gatewayId) => process.kill(gatewayId, "SIGTERM"));
  arrange({});
  project.write(
    "crm/index.js",
    pluginCode(PLUGINS.crm, `await fetch("${place.url}", { headers: { "x-process": process.pid } })`),
  );

  const run = await start(["--project=crm"]);

  expect(run.exitCode, run.all).toBe(3);
  expect(Date.now() - place.struckAt).toBeLessThan(PROMPT_MS);
  await expectAgreement(run, red(NONE, /gateway was sent SIGTERM from outside while it ran "find"/, false));
});
