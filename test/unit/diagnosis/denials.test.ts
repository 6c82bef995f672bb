import { describe, expect, test } from "vitest";
import { excused } from "../../../src/rules/absence.ts";
import { judgeCall } from "../../../src/diagnosis/judge-call.ts";
import { DenialReader } from "../../../src/tap/node/denial-reader.ts";
import { call, subject } from "./evidence.ts";

const WRITE = { act: "write", target: "/srv/notes" };
const crash = (kind) => ({
  kind,
  name: "Error",
  message: "it broke",
  inOwnCode: true,
  escaped: true,
  code: "",
  afterRequests: 0,
  path: [],
});
const crashing = (kind) => ({ outcome: { kind: "threw", name: "Error", message: "it broke" }, crashes: [crash(kind)] });
function judged(evidence, plugin = {}) {
  const { verdict, findings } = judgeCall(call(evidence), subject(plugin));
  return [verdict, ...findings.map(({ code, severity }) => `${severity} ${code}`)].join(" ");
}

test.each([
  ["claims success", { denials: [WRITE] }, "refused"],
  ["claims success beside other calls", { denials: [WRITE], sharesDenials: true }, "dispatched"],
  ["crashes on a missing value", { denials: [WRITE], ...crashing("wrong-value") }, "refused"],
  [
    "crashes in a way that no denial explains",
    { denials: [WRITE], ...crashing("wrong-code") },
    "broken error tool-crashed",
  ],
  ["hangs", { denials: [WRITE], disruption: { kind: "hung", afterMs: 1 } }, "refused"],
  ["ends the host", { blockedHosts: ["db:5432"], disruption: { kind: "host-crashed", detail: "" } }, "refused"],
  ["does without a host, in a probe", { blockedHosts: ["metrics:443"], invented: false }, "dispatched"],
  ["does without a file, in a probe", { denials: [WRITE], invented: false }, "refused"],
])("a tool that was denied something and %s", (_what, evidence, judgement) => {
  expect(judged(evidence)).toBe(judgement);
});

test("a denial while a plugin loaded casts doubt on a later crash, and on no success", () => {
  expect(judged(crashing("wrong-value"))).toBe("broken error tool-crashed");
  expect(judged(crashing("wrong-value"), { denials: [WRITE] })).toBe("refused warning tool-crashed");
  expect(judged({}, { denials: [WRITE] })).toBe("dispatched");
});

test("a denial excuses a failure to load, but not a manifest that the host rejects", () => {
  const kindOf = (kind, denials) => excused({ failure: { kind, detail: "" }, denials }).failure.kind;
  expect([kindOf("not-loaded", [WRITE]), kindOf("not-loaded", []), kindOf("rejected", [WRITE])]).toEqual([
    "unconfigured",
    "not-loaded",
    "rejected",
  ]);
});

describe("a denial falls", () => {
  const started = (run) => ({ kind: "started", run, instance: `copy${run}` });
  const denied = (by) => ({ kind: "denied", ...WRITE, by, isFirstProcess: !by });
  function read(...events) {
    const reader = new DenialReader();
    for (const event of events) reader.apply({ at: 0, ...event });
    return reader;
  }
  const own = { denials: [WRITE], sharesDenials: undefined };
  const none = { denials: [], sharesDenials: undefined };

  test("on the one call that was under way", () => {
    const reader = read(started(1), { kind: "settled", run: 1 }, started(2), denied());
    expect([reader.ofRun(1), reader.ofRun(2), reader.ofCopy("copy2")]).toEqual([none, own, []]);
  });

  test("on both of two, as shared, until the tap tells whose it was", () => {
    const events = [started(1), started(2), denied()];
    expect(read(...events).ofRun(1)).toEqual({ denials: [WRITE], sharesDenials: true });
    const told = read(...events, denied({ instance: "copy2", run: 2 }));
    expect([told.ofRun(1), told.ofRun(2)]).toEqual([none, own]);
  });

  test("on a call whose program was refused the same file as another call", () => {
    const [ofProgram, told] = [{ ...denied(), isFirstProcess: false }, denied({ instance: "copy2", run: 2 })];
    // One call of Node's can fail in two of its functions.
    const reader = read(started(1), started(2), ofProgram, denied(), told, told);
    expect([reader.ofRun(1), reader.ofRun(2)]).toEqual([{ denials: [WRITE], sharesDenials: true }, own]);
  });

  test("on no call if it was a timer's or the host's own", () => {
    const reader = read(started(1), denied(), denied({ instance: "timer" }), denied(), denied({}));
    expect([reader.ofRun(1), reader.ofCopy("timer"), reader.ofCopy("copy1")]).toEqual([none, [WRITE], []]);
  });

  test("on the copy that was loading, or that crashed right after it", () => {
    const fatal = (at) => ({ kind: "fatal", at, work: { instance: "late" } });
    expect(read({ kind: "loading", instance: "a" }, denied()).ofCopy("a")).toEqual([WRITE]);
    expect([100, 5000].map((at) => read(denied(), fatal(at)).ofCopy("late"))).toEqual([[WRITE], []]);
  });
});
