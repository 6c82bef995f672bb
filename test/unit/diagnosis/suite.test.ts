import { describe, expect, test } from "vitest";
import { misfitOf } from "../../../src/playwright/misfit.ts";
import { judgeCall } from "../../../src/diagnosis/judge-call.ts";
import { attemptOf } from "../../../src/playwright/protocol.ts";
import { TestResults } from "../../../src/playwright/test-results.ts";
import { call, says, summary, throws } from "./evidence.ts";
import { pluginOf, reportFrom, withTools } from "./runs.ts";

const notes = withTools(["save", "read"], { fullyConfigured: true });
const made = (tool, rest) => call({ tool, callId: tool, invented: false, ...rest });
const [save, read] = [made("save"), made("read")];
const notFound = made("read", { outcome: throws("No such note") });
const denied = made("save", { executions: [], model: { offered: false }, audit: [] });
const crash = made("save", { disruption: { kind: "host-crashed", detail: "process.exit(1)" } });
const lost = made("save", { outcome: says("", { oddShape: "nothing" }) });
const unaudited = made("save", { audit: [] });

/** Each test is its calls, and how it ended. One that `willRetry` has the next for its next attempt. */
function suiteOf(...given) {
  const results = new TestResults();
  const tests = [];
  let isRetry = false;
  for (const [calls, { spoilt, abandoned, viaFailed, willRetry, ...outcome } = {}] of given) {
    if (!isRetry)
      tests.push({ id: String(tests.length), title: "keeps a note", expectedStatus: "passed", attempts: [] });
    const { id, attempts } = tests.at(-1);
    const attempt = attemptOf(id, attempts.length);
    const error = abandoned ? "The worker has died" : outcome.failure;
    attempts.push({ retry: attempts.length, status: error ? "failed" : "passed", error, probes: calls.length > 0 });
    Object.assign(results.of(attempt), {
      calls: calls.map((each) => judgeCall(each, each.tool === "typo" ? undefined : notes)),
      hasFailedVia: viaFailed,
      atTeardown: abandoned ? undefined : outcome,
    });
    if (spoilt) results.spoil(attempt, "The gateway is gone.");
    isRetry = willRetry;
  }
  if (isRetry) tests.at(-1).attempts.push({ retry: 1, status: "interrupted" });
  const { tallies, problems } = results.judge(tests);
  return reportFrom(notes, tallies, { undispatched: "ignored", problems });
}
const verdicts = (...tests) => summary(pluginOf(suiteOf(...tests)));
const failed = (rest) => ({ failure: "x", ...rest });

test.each([
  ["a dispatch", [save], {}, "dispatched unprobed"],
  ["an expected refusal", [notFound], {}, "unprobed refused"],
  ["an expected denial", [denied], {}, "unprobed unprobed"],
  ["a denial that a matcher rejected", [denied], failed({ rejectedCall: "save" }), "broken unprobed not-offered"],
  ["a denial in a test that failed on something else", [denied], failed(), "broken unprobed probe-failed"],
  ["a fault that its test overlooked", [lost], {}, "broken unprobed bad-result"],
  ["a fault that failed its test", [lost, read], failed(), "broken dispatched bad-result"],
])("%s", (_, calls, outcome, expected) => expect(verdicts([calls, outcome])).toBe(expected));

test("a failure's words do not turn an expected denial into a finding", () => {
  expect(verdicts([[denied, read], { failure: 'Received: "not-offered"' }])).toBe("unprobed dispatched probe-failed");
});

describe("an attempt that is repeated", () => {
  const again = (rest) => failed({ willRetry: true, ...rest });

  test("is no coverage, and its assertion is left to the last attempt", () => {
    expect(verdicts([[save], again()])).toBe("unprobed unprobed");
  });

  test.each([
    [crash, "host-crashed"],
    [lost, "bad-result"],
    [denied, "not-offered"],
  ])("keeps its fault although the next one passes (%#)", (first, code) => {
    expect(verdicts([[first], again({ rejectedCall: "save" })], [[save]])).toBe(`broken unprobed ${code}`);
  });

  test("leaves no problem behind if its via failed", () => {
    const report = suiteOf([[save], again({ viaFailed: true })], [[save, read]]);
    expect([report.ok, summary(pluginOf(report))]).toEqual([true, "dispatched dispatched"]);
  });

  test("keeps witnesses that disagree", () => {
    expect(suiteOf([[unaudited], again()], [[save]]).ok).toBe(false);
  });
});

describe("a failed assertion", () => {
  test("is held against the one tool that the test called", () => {
    const report = suiteOf([[save, save], { failure: "Error: \u001B[31mnothing\u001B[0m\n  was stored" }]);
    expect(pluginOf(report).findings).toMatchObject([
      { tool: "save", message: '"save" made the round trip, but the probe "keeps a note" failed: nothing was stored' },
    ]);
  });

  test.each([
    ["on the answer", read, undefined, "dispatched dispatched probe-failed"],
    ["on a matcher", notFound, "read", "dispatched refused probe-failed"],
  ])("of a read-back, %s, names both tools and blames neither", (_, second, rejectedCall, expected) => {
    const report = suiteOf([[save, second], failed({ rejectedCall })]);
    expect([report.ok, summary(pluginOf(report))]).toEqual([false, expected]);
    expect(pluginOf(report).findings[0].message).toContain('"save", "read"');
  });

  test("of a matcher on the first call clears the calls after it", () => {
    expect(verdicts([[notFound, save], failed({ rejectedCall: "read" })])).toBe("dispatched broken probe-failed");
  });

  test.each([
    ["no call", [], undefined],
    ["a call to no plugin's tool", [save, made("typo")], "typo"],
  ])("over %s blames no plugin", (_, calls, rejectedCall) => {
    const report = suiteOf([calls, failed({ rejectedCall })]);
    expect([report.problems, pluginOf(report).findings]).toEqual([['The test "keeps a note" failed: x'], []]);
  });

  test("over witnesses that disagree blames no plugin", () => {
    const report = suiteOf([[unaudited], failed({ rejectedCall: "save" })]);
    expect([report.problems, pluginOf(report).findings]).toEqual([[expect.stringContaining("disagree")], []]);
  });
});

test.each([
  ["the kit fails", failed({ spoilt: true }), "The gateway is gone."],
  ["fails in its via", failed({ viaFailed: true }), 'The `via` of the test "keeps a note" failed: x'],
  ["never ends", { abandoned: true }, "The worker has died"],
])("a test that %s neither credits nor blames, but keeps a crash", (_, outcome, problem) => {
  expect(suiteOf([[save], outcome]).problems).toEqual([expect.stringContaining(problem)]);
  expect(verdicts([[read, denied], outcome])).toBe("unprobed unprobed");
  expect(verdicts([[crash], outcome])).toBe("broken unprobed host-crashed");
});

test.each([
  [{ city: "Oslo", filter: { near: [{ name: "sea" }] }, free: { any: 1 } }, undefined],
  [{ town: "Oslo" }, 'it has no parameter "town", and it requires "city". It declares "city", "filter", "free".'],
  [{ city: "Oslo", filter: { near: [{ title: "sea" }] } }, 'it has no parameter "filter.near.title".'],
])("the arguments %j, held against a schema, give: %s", (args, words) => {
  const object = (properties, rest) => ({ type: "object", properties, ...rest });
  const filter = object({ near: { type: "array", items: object({ name: {} }) } });
  const misfit = misfitOf(args, object({ city: {}, filter, free: { type: "object" } }, { required: ["city"] }));
  expect(misfit).toEqual(words && expect.stringContaining(words));
});
