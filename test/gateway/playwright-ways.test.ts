import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { startHosts } from "../../src/playwright/hosts.ts";
import { RUNNER_VARIABLE } from "../../src/playwright/protocol.ts";
import { serveRunner } from "../../src/playwright/rpc.ts";
import { loadSettings } from "../../src/settings/load.ts";
import { PROMPT_MS, trap } from "./bystander.ts";
import { judgementOf, linkKit, newProject } from "./project.ts";

// Each row is a real Playwright. They share one gateway, as the runs of Playwright's UI do. Each process of Playwright's
// costs a second, so ways that each have a tool or a project to themselves share a run.

const pluginCode = (tools, answer = "'Sunny in ' + city") => `export default (api) => {
  for (const name of ${JSON.stringify(tools)})
    api.registerTool({ name, description: name, parameters: { type: "object", properties: { city: { type: "string" } } },
      execute: async (_id, { city }) => ({ content: [{ type: "text", text: ${answer} }] }) });
};`;
const PLUGINS = { crm: ["find", "save"], base: ["ping"] };
const project = linkKit(
  newProject({
    // Playwright loads CommonJS a quarter sooner, and the other suites are modules.
    "package.json": "{}",
    "dispatch-probe.config.ts":
      'export default { plugins: ["crm", "base"], allowHosts: ["localhost"], timeoutSeconds: 300, stability: { windowSeconds: 0 } };',
    "throws.mjs": 'export default class { onExit() { throw new Error("No upload"); } }',
    "e2e/coverage.spec.ts":
      'import { checkCoverage, test } from "dispatch-probe/playwright"; test("coverage", checkCoverage);',
  }),
);
for (const [id, tools] of Object.entries(PLUGINS)) {
  project.write(
    `${id}/openclaw.plugin.json`,
    JSON.stringify({ id, configSchema: { type: "object" }, contracts: { tools } }),
  );
  project.write(`${id}/package.json`, '{ "type": "module" }');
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
const PING = it("ping");
const wrong = (tool) => `${probes(tool)} expect(1).toBe(2);`;
const secondTry = (tool) => `${probes(tool)} expect(retry).toBe(1);`;
const group = (code) => `test.describe(() => { ${code} });\n`;
const throws = (message) => `() => { throw new Error("${message}"); }`;
const DIE = 'process.kill(process.pid, "SIGKILL");';
const RETRIED = "test.describe.configure({ retries: 1 });";
const SETUP = { name: "setup", testDir: "e2e/setup" };

/** The plugin `base` has a project of its own only if it is given a spec. */
function arrange({ crm = BOTH, base, setup = 'test("logs in", () => {});', crmProject = {}, more = [], config = {} }) {
  const head = 'import { writeFileSync } from "node:fs"; import { expect, test } from "dispatch-probe/playwright";\n';
  for (const [name, text] of Object.entries({ crm: base ? crm : crm + PING, setup, base }))
    project.write(`e2e/${name}/a.spec.ts`, head + (text ?? ""));
  const projects = [
    { name: "crm", testDir: "e2e/crm", plugins: base ? ["crm"] : ["crm", "base"], ...crmProject },
    ...(base ? [{ name: "base", testDir: "e2e/base", plugins: ["base"] }] : []),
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
    tools: ["find", "save", "ping"].map((name) => Object.assign({}, ...judged)[name] ?? "unprobed").join(", "),
    problems: report.problems ?? [],
  };
}

function keepAs(name) {
  project.write(`parts/${name}/report.json`, project.read("dispatch-report/report.json"));
  return `parts/${name}`;
}
const merges = async (...parts) => (await project.cli(["coverage", "--out", "merged", ...parts])).exitCode === 0;
const allOf = (isGreen) => ({ status: isGreen, report: isGreen, junit: isGreen, sarif: isGreen, summary: isGreen });

const [OK, NONE] = ["dispatched, dispatched, dispatched", "unprobed, unprobed, unprobed"];
const green = { isGreen: true, complete: true, tools: OK, problems: [] };
const red = (tools, ...problems) => ({ isGreen: false, complete: true, tools, problems });
const unfinished = (tools, ...problems) => ({ ...red(tools, ...problems), complete: false });

async function expectAgreement(run, { isGreen, complete, tools, problems }) {
  const { problems: reported, ...witnesses } = witnessesOf(run);
  expect(witnesses, run.all).toEqual({ green: allOf(isGreen), complete, tools });
  expect(reported, run.all).toEqual(problems.map((problem) => expect.stringMatching(problem)));
  expect(await merges(keepAs("one"))).toBe(isGreen && complete);
  const merged = JSON.parse(project.read("merged/report.json")).runs.flatMap(({ plugins }) => plugins);
  if (!witnesses.tools.includes("broken")) expect(JSON.stringify(merged.map(judgementOf))).not.toContain("broken");
}

test("a healthy suite with a set-up project and grep in its config, whose probes are steps with their evidence", async () => {
  const config = { grep: "/find|save|ping|logs in/", reporter: [["json", { outputFile: "steps.json" }]] };
  arrange({ config, crmProject: { dependencies: ["setup"] }, more: [SETUP] });

  await expectAgreement(await start(), green);

  const specs = JSON.parse(project.read("steps.json")).suites.flatMap((suite) => suite.specs);
  const [{ steps, attachments }] = specs.find(({ title }) => title === "ping").tests[0].results;
  expect([steps.map(({ title }) => title), attachments.map(({ name }) => name)]).toEqual([
    ["probe ping"],
    ["evidence of ping"],
  ]);
});

test.each([
  [
    "a retry after a worker has died, a retry after a failure, and test.fail that fails",
    {
      crm: group(RETRIED + it("find", `${probes("find")} if (!retry) ${DIE}`) + it("save", secondTry("save"))),
      base: it("ping", wrong("ping"), "test.fail"),
    },
    [],
    green,
  ],
  [
    "a probe that skips itself, a tool with no probe, and a renamed parameter",
    {
      crm: it("find", `${probes("find")} test.skip();`),
      base: it("ping", 'expect(await probe("ping", { town: "Oslo" })).toHaveDispatched();'),
    },
    [],
    red(expect.stringMatching(/^broken never-dispatched, broken never-dispatched, broken /)),
  ],
  [
    "a failing afterAll, a failing afterEach, test.fail that passes, and a failing teardown project",
    {
      crm:
        group(`test.afterAll(${throws("After all")}); ${it("find")}`) +
        group(`test.afterEach(${throws("After each")}); ${it("save")}`),
      base: it("ping", undefined, "test.fail"),
      setup: `test("logs out", ${throws("No session")});`,
      crmProject: { teardown: "setup" },
      more: [SETUP],
    },
    ["--reporter=json"],
    red(OK, /After all/, /After each/, /expected to fail/, /No session/),
  ],
  [
    "a test that fails after its beforeAll has probed, and a failing beforeEach",
    {
      crm: `test.beforeAll(async ({ probe }) => { ${probes("save")} }); ${it("find", "expect(1).toBe(2);")}`,
      base: `test.beforeEach(${throws("Before each")}); ${PING}`,
    },
    ["--reporter=null"],
    red("unprobed, dispatched, unprobed", /Expected: 2/, /Before each/),
  ],
  [
    "a worker that dies before its probe, and one that dies after it",
    { crm: it("find", DIE) + it("save"), base: it("ping", probes("ping") + DIE) },
    [],
    red("unprobed, dispatched, unprobed", /worker process/, /worker process/),
  ],
  [
    "a failing beforeAll",
    { crm: `test.beforeAll(${throws("Before all")}); ${BOTH}` },
    [],
    unfinished(NONE, /Before all/),
  ],
  [
    "a failing beforeAll before test.fail",
    { crm: group(`test.beforeAll(${throws("Before all")}); ${it("find", wrong("find"), "test.fail")}`) + it("save") },
    [],
    red("unprobed, dispatched, dispatched", /Before all/),
  ],
  ["an unknown project", {}, ["--project=none"], unfinished(NONE, /did not finish/)],
  ["a reporter that throws at the end", {}, ["--reporter=./throws.mjs"], unfinished(NONE, /a reporter throws/)],
  ["a syntax error", { crm: "test(" }, [], unfinished(NONE, /SyntaxError/)],
  [
    "a flaky test that may not be",
    { crm: it("find", secondTry("find")) + it("save") },
    ["--retries=1", "--fail-on-flaky-tests"],
    red(OK, /Playwright has failed the run/),
  ],
  [
    "test.only",
    { crm: it("find", undefined, "test.only") + it("save") },
    [],
    { ...green, complete: false, tools: "dispatched, unprobed, unprobed" },
  ],
  [
    "-x",
    { crm: it("find", wrong("find")) + it("save") },
    ["-x"],
    unfinished("broken probe-failed, unprobed, unprobed", /stopped early/),
  ],
  ["--last-failed after that", {}, ["--last-failed"], { ...green, complete: false }],
  [
    "a failing set-up project",
    { setup: `test("logs in", ${throws("No account")});`, crmProject: { dependencies: ["setup"] }, more: [SETUP] },
    [],
    unfinished(NONE, /No account/),
  ],
  ["no coverage spec", {}, ["--project=crm", "--no-deps"], unfinished(OK, /coverage spec did not run/)],
])("%s", async (_way, files, args, wanted) => {
  arrange(files);
  await expectAgreement(await start(args), wanted);
});

test("Ctrl-C, and the report is unfinished from the run's first moment", async () => {
  const mark = join(project.root, "running");
  arrange({ crm: it("find", `writeFileSync(${JSON.stringify(mark)}, ""); await new Promise(() => {});`) + it("save") });
  const running = start();
  await vi.waitUntil(() => existsSync(mark), { timeout: 120_000 });
  expect(project.report()).toMatchObject({ ok: false, problems: ["The run did not finish."] });

  running.kill("SIGINT");

  await expectAgreement(await running, unfinished(NONE, /interrupted/));
});

test.each([
  [
    "shards, one of them empty, with blob reports",
    { base: PING },
    [1, 2, 3].map((n) => [`--shard=${n}/3`, "--reporter=blob"]),
    true,
  ],
  [
    "shards of which one fails in afterAll",
    { crm: `test.afterAll(${throws("After all")}); ${BOTH}`, base: PING },
    [["--shard=1/2"], ["--shard=2/2"]],
    false,
  ],
  [
    "projects with a set-up and a dependency",
    { base: PING, crmProject: { dependencies: ["setup", "base"] }, more: [SETUP] },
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

test.each([
  [
    "answers wrongly",
    pluginCode(PLUGINS.crm, "'Rain in ' + city"),
    red("broken probe-failed, broken probe-failed, dispatched"),
  ],
  ["does not load", "export default (", red("broken, broken, dispatched")],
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
  await expectAgreement(run, unfinished(NONE, /gateway was sent SIGTERM from outside while it ran "find"/));
});
