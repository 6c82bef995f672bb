import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { catalogue } from "../../src/mutation/catalogue.ts";
import { actsAtLoad, nameOf } from "../../src/mutation/mutant.ts";
import { nextRound } from "../../src/mutation/plan.ts";
import { findConfig } from "../../src/mutation/playwright.ts";
import { probesOf } from "../../src/mutation/probes.ts";
import { mutationReport, reportMutant, statusOf } from "../../src/mutation/report.ts";
import { renderMutation } from "../../src/mutation/terminal.ts";
import { TrialObserver } from "../../src/mutation/trial-observer.ts";
import { readIfThere } from "../../src/system/files.ts";
import { orderFileIn, underOrder } from "../../src/tap/node/mutant-switch.ts";
import { withholding } from "../../src/tap/node/mutants.ts";

const location = { file: "crm.spec.ts", line: 3 };
const call = (tool, changes = {}) => ({
  plugin: "crm",
  tool,
  args: { name: "Acme" },
  verdict: "dispatched",
  ...changes,
});
const probe = (title, calls, changes = {}) => ({ title, location, testIds: [title], durationMs: 1, calls, ...changes });
const record = (id, changes = {}) => ({ id, title: id, location, status: "passed", durationMs: 1, ...changes });
const passed = { kind: "passed" };
const failed = { kind: "failed", detail: "expected 1" };
const spoilt = { kind: "void", detail: "The kit failed." };
const strong = ({ mutant }) => (mutant ? failed : passed);

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "mutation-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Plays a whole run, in which `answer` stands for Playwright. */
function play({ parameters = { find: ["name"] }, probes = [], tools = {}, drops = true, answer = strong }) {
  const registered = Object.entries(parameters).map(([name, names]) => ({
    name,
    schema: { type: "object", properties: Object.fromEntries(names.map((each) => [each, {}])) },
  }));
  const plugins = [{ id: "crm", manifest: {}, registration: { tools: registered, factories: [] } }];
  const entries = catalogue({ plugins, probes, tools, release: { dropsUndeclaredTools: drops } });
  const history = [];
  const rounds = [];
  for (let round = nextRound(entries, history); round.length > 0; round = nextRound(entries, history)) {
    rounds.push(round);
    history.push(...round.map((trial) => ({ ...trial, outcome: answer(trial) })));
  }
  const mutants = entries.map((entry) => reportMutant(entry, history));
  const report = mutationReport(mutants, { complete: true });
  const named = (wanted) => mutants.filter(({ verdict }) => verdict === wanted).map(({ name }) => name);
  return { rounds, history, report, named, status: statusOf(report), text: renderMutation(report, false) };
}

describe("verdicts", () => {
  const probes = [probe("finds", [call("find")])];
  const cutDown = (trial) => (trial.mutant?.kind === "plausible-success" ? passed : strong(trial));

  test("a strong probe catches all", () => {
    expect(play({ probes })).toMatchObject({ status: 0, text: "Caught 8 of 8 mutants: 0 survived." });
  });

  test("a survivor comes first, with its probes and the missing assertion", () => {
    const { status, text } = play({ probes, parameters: { other: [], find: ["name"] }, answer: cutDown });
    expect(status).toBe(1);
    expect(text).toMatch(/^✗ crm › find {2}plausible-success {2}survived\n.*\n {4}crm.spec.ts:3 {2}finds\n.*effect/);
    expect(text).toContain("✗ crm › other  5 mutants  uncovered");
    expect(text).toMatch(/Caught 7 of 13 mutants: 1 survived, 5 uncovered, 2 not applicable.$/);
  });

  test("a parameter that no probe sends is uncovered", () => {
    const { named, status } = play({ probes, parameters: { find: ["name", "limit"] } });
    expect([named("uncovered"), status]).toEqual([["parameter-dropped:limit"], 1]);
  });

  test("a refusal covers no success, and a denial covers nothing", () => {
    const only = (verdict) => play({ probes: [probe("p", [call("find", { verdict })])] }).named("uncovered");
    expect(only("refused")).toEqual(["plausible-success", "result-lost"]);
    expect(only("broken")).toHaveLength(8);
  });

  test("an undeclared name is no bug where the host dispatches it", () => {
    expect(play({ probes, drops: false }).named("not-applicable")).toEqual(["name-undeclared"]);
  });

  test("excuses and skips pass, and stay visible", () => {
    const { status, text } = play({
      probes,
      parameters: { find: ["name"], wipe: [] },
      tools: { find: { excuse: { "plausible-success": "pure", "result-lost": "old" } }, wipe: { skip: "too risky" } },
      answer: cutDown,
    });
    expect(status).toBe(0);
    expect(text).toMatch(/excused[^]*Excuse: pure[^]*7 mutants {2}skipped[^]*too risky[^]*no longer needed/);
  });

  test("an excuse for no mutant is refused, with the names that there are", () => {
    expect(() => play({ tools: { find: { excuse: { typo: "x" } } } })).toThrow(/"typo".*"parameter-dropped:name"/);
  });

  test("a void trial gets one more go, and is never a catch", () => {
    const { history, named, status } = play({ probes, answer: () => spoilt });
    expect([history.length, named("inconclusive").length, status]).toEqual([16, 8, 3]);
  });

  test("a probe that fails with no mutant too loses its catches, and another gets its turn", () => {
    const answer = (trial) => (trial.probe.title === "finds" ? failed : strong(trial));
    expect(play({ probes, answer })).toMatchObject({ status: 3, text: expect.stringContaining("no longer passes") });
    const { report } = play({ probes: [...probes, probe("sound", [call("find")])], answer });
    expect(report.mutants.map((mutant) => `${mutant.verdict} ${mutant.probes[0].title}`)).toEqual(
      Array(8).fill("caught sound"),
    );
  });

  test("a run that stopped is not ok", () => {
    const report = mutationReport([], { complete: false, problem: "It is red:\n  a \u001B[2Jtest" });
    expect([statusOf(report), renderMutation(report, false)]).toEqual([1, "It is red:\n  a \\u001b[2Jtest"]);
  });
});

describe("planning", () => {
  const parameters = { find: ["name"], add: ["name"] };
  const loading = (rounds) =>
    rounds
      .filter(([{ mutant }]) => mutant && actsAtLoad(mutant))
      .map((round) => round.map(({ mutant }) => `${mutant.tool} ${nameOf(mutant)}`));

  test("tools with probes of their own share rounds and reloads", () => {
    const { rounds } = play({ parameters, probes: [probe("a", [call("find")]), probe("b", [call("add")])] });
    expect(rounds.map((round) => round.length)).toEqual(Array(9).fill(2));
    expect(loading(rounds)).toHaveLength(2);
  });

  test("successes are replayed before any tool has run with wrong arguments", () => {
    const { rounds } = play({
      parameters,
      probes: [probe("both", [call("find"), call("add")]), probe("a", [call("find")]), probe("b", [call("find")])],
    });
    expect(rounds[0].map(({ mutant }) => mutant.kind)).toEqual(["plausible-success", "plausible-success"]);
  });

  test("a mutant is not loaded beside a probe that it would fail", () => {
    const probes = [probe("a", [call("find")]), probe("b", [call("find"), call("add")])];
    expect(loading(play({ parameters, probes }).rounds).map((round) => round.length)).toEqual([1, 1, 1, 1]);
  });

  test("an undeclared name is taken to drop its siblings, and a registration is not", () => {
    const probes = [probe("a", [call("find")]), probe("b", [call("add"), call("wipe")])];
    const { rounds } = play({ parameters, probes });
    expect(loading(rounds).map((round) => round.length)).toEqual([1, 1, 2]);
  });

  test("a probe of a refusal runs only for what the others miss, and a survivor has met every probe", () => {
    const probes = [probe("hangs", [call("find", { verdict: "refused" })]), probe("finds", [call("find")])];
    const answer = (trial) => (trial.mutant?.kind === "exception-thrown" ? passed : strong(trial));
    const { history, named } = play({ probes, answer });
    const tried = history.filter((trial) => trial.probe.title === "hangs").map(({ mutant }) => mutant.kind);
    expect([tried, named("survived")]).toEqual([["exception-thrown"], ["exception-thrown"]]);
  });

  test("tests that share a worker in order have their controls apart", () => {
    const probes = ["find", "add"].map((tool) => probe(tool, [call(tool)], { sequence: "crm.spec.ts" }));
    const controls = play({ parameters, probes }).rounds.filter(([{ mutant }]) => !mutant);
    expect(controls.map((round) => round.length)).toEqual([1, 1]);
  });

  test("a serial group is one probe, and setups and expected failures are none", () => {
    const tests = [
      record("a", { serialGroup: "s" }),
      record("b", { serialGroup: "s" }),
      record("setup", { isSetup: true }),
      record("known bug", { status: "failed" }),
    ];
    expect(probesOf(tests, (id) => [call(id)])).toMatchObject([{ testIds: ["a", "b"], calls: [call("a"), call("b")] }]);
  });
});

describe("a trial", () => {
  const trial = { probe: probe("p", []), mutant: { plugin: "crm", tool: "find", kind: "result-lost" } };
  const assertion = { status: "failed", error: { message: "expected 1", hasLocation: true } };

  test.each([
    ["failed", "an assertion fails under the mutant", { applied: true }, assertion],
    ["passed", "all holds under the mutant", { applied: true }, {}],
    ["void", "it fails before the mutant is applied", { applied: false }, assertion],
    ["void", "it passes and the mutant is not applied", { applied: false }, {}],
    ["void", "the kit fails", { applied: true, fault: "no gateway" }, assertion],
    ["void", "only a shared hook fails", { applied: true, objected: false }, assertion],
    ["void", "it times out", { applied: true }, { ...assertion, status: "timedOut" }],
    ["void", "its worker dies", { applied: true }, { status: "failed", error: { message: "", hasLocation: false } }],
    ["void", "it is skipped", { applied: true }, { status: "skipped" }],
  ])("is %s if %s", (kind, _when, witness, result) => {
    const tests = [record("p", result), record("other", assertion)];
    const observer = Object.assign(new TrialObserver(trial), { objected: true, ...witness });
    expect(observer.outcomeIn({ tests, errors: [] }).kind).toBe(kind);
  });

  test("that did not run says what kept the round from running", () => {
    const outcome = new TrialObserver(trial).outcomeIn({ tests: [], errors: ["globalSetup threw"] });
    expect(outcome).toEqual({ kind: "void", detail: "It did not run. globalSetup threw" });
  });
});

describe("watching a trial", () => {
  const mutant = { plugin: "crm", tool: "find", kind: "plausible-success" };
  const watching = (calls, changes = {}) => new TrialObserver({ probe: probe("p", calls, changes), mutant });
  const answered = (request) => call("find", { request, result: `found ${request}` });
  const replays = (observer, ...requests) =>
    requests.map((request) => observer.orderFor({ tool: "find", request })?.change.result);

  test("calls that arrive in another order get their own answers", () => {
    expect(replays(watching(["a", "b"].map(answered)), "b", "a")).toEqual(["found b", "found a"]);
  });

  test("calls with new data get the answers in order, and a call too many gets none", () => {
    expect(replays(watching(["a", "b"].map(answered)), "x", "y", "z")).toEqual(["found a", "found b", undefined]);
  });

  test("a replayed answer repeats the input of the call that it answers", () => {
    const answer = ({ path, note, id }) => {
      const details = { name: path.split("/").at(-1), note, id, size: 170 };
      return { content: [{ type: "text", text: JSON.stringify(details) }], details };
    };
    const recorded = { path: "notes/a1b2c3d4.md", note: 'say "one"', id: 17 };
    const args = { path: "notes/9z8y7x6w.md", note: 'say\n"two" $&', id: 18 };
    const observer = watching([call("find", { args: recorded, result: answer(recorded) })]);

    expect(observer.orderFor({ tool: "find", args }).change.result).toEqual(answer(args));
  });

  test("an answer that was not recorded is not replayed as nothing", () => {
    expect(watching([call("find")]).orderFor({ tool: "find" })).toBeUndefined();
  });

  test("a call on which the witnesses disagree is the kit's fault", () => {
    const faultAfter = (verdict, executed) => {
      const observer = watching([]);
      observer.noteCall({ verdict, stages: { executed }, explanation: "They disagree." }, true);
      return observer.fault;
    };
    expect(faultAfter("unprobed", true)).toBe("They disagree.");
    expect([faultAfter("broken", true), faultAfter("unprobed", false)]).toEqual([undefined, undefined]);
  });

  test("retries are not followed, nor are the tests that a serial group reaches only then", () => {
    const observer = watching([], { testIds: ["a", "b", "c"] });
    const followed = () => ["a", "b", "c", "other"].filter((id) => observer.follows(id));
    observer.noteEnd("a", false);
    expect([followed(), observer.objected]).toEqual([["b", "c"], false]);
    observer.noteEnd("b", true);
    expect([followed(), observer.objected]).toEqual([[], true]);
  });

  test("a call that outlives its turn does not vouch for a later one", async () => {
    const scratch = newFolder();
    const order = { tool: "find", change: { kind: "result-lost" } };
    const takeOrder = async () => readIfThere(orderFileIn(scratch));
    const confirm = async ({ receiptFile }) => writeFileSync(receiptFile, "{}");
    const [earlier] = await underOrder(scratch, order, takeOrder);
    const [, late] = await underOrder(scratch, order, () => confirm(earlier));
    const [, own] = await underOrder(scratch, order, async () => confirm(await takeOrder()));
    expect([late, own]).toEqual([undefined, {}]);
  });
});

test("a dropped registration keeps the tool from the host in every way of registering", () => {
  const seen = [];
  const register = withholding(["gone"], (tool, settings) => {
    const made = typeof tool === "function" ? tool() : (tool.create?.() ?? tool);
    seen.push([made, settings?.names]);
  });
  const [gone, kept] = [{ name: "gone" }, { name: "kept" }];
  register(gone);
  register(() => gone, { name: "gone" });
  register(kept);
  register(() => gone);
  register(() => [gone, kept], { names: ["gone", "kept"] });
  register({ contextVersion: 2, create: () => [gone, kept] });
  expect(seen).toEqual([
    [kept, undefined],
    [null, undefined],
    [[kept], ["kept"]],
    [[kept], undefined],
  ]);
});

test("a config that is not there is named", () => {
  expect(() => findConfig("no-such.config.ts")).toThrow(/--config names .*no-such.config.ts/);
  expect(() => findConfig("src")).toThrow(/no Playwright config in .*src/);
});
