import { describe, expect, test } from "vitest";
import { find } from "../../../src/diagnosis/find.ts";
import { judgeCall } from "../../../src/diagnosis/judge-call.ts";
import { FAILURE } from "../../../src/evidence/stand-in.ts";
import { reportCall, stepsOfCall } from "../../../src/report/calls.ts";
import { experimentRules } from "../../../src/rules/table/experiment.ts";
import { answered, call, says, schemaOf, sent, subject, summary, TEXT, throws } from "../diagnosis/evidence.ts";

const URL = "https://crm.dev/a";
const made = (evidence, about) => judgeCall(call(evidence), subject(about));

describe("a call in the report", () => {
  test("has each large part cut, with a mark that gives its length", () => {
    const body = "a".repeat(50_000);
    const requests = [sent(URL, { body, answer: { status: 200, contentType: "text/plain", body } })];
    const shown = reportCall(made({ args: { city: body }, outcome: says(body), requests }));
    for (const part of [shown.arguments, shown.result, shown.requests[0].body, shown.requests[0].answer.body])
      expect(part).toMatch(/^.{10000}… \(500\d\d characters\)$/);
  });

  test("has the shape of its whole result, with no value but the made-up ones", () => {
    const rows = Array.from({ length: 1000 }, (_, id) => ({ id, city: "In probe-city", note: `Day ${id}` }));
    expect(reportCall(made({ outcome: says(JSON.stringify({ rows, next: null })) })).shape).toEqual({
      text: { rows: [{ id: "number", city: "text with probe-city", note: "text" }], next: "null" },
    });
  });

  test.each([
    ['{"id":1}', '{\n  "id": 1\n}'],
    ['{"id":12345678901234567890}', '{"id":12345678901234567890}'],
  ])("shows the result %s as %j", (result, expected) => {
    expect(stepsOfCall({ arguments: {}, result })).toContainEqual(["Result", expected]);
  });
});

describe("a request that departs from the description", () => {
  const [ERROR, WARNING, NOTHING] = ["broken bad-request", "dispatched (bad-request)", "dispatched"];
  const unit = { ...TEXT, enum: ["kelvin"] };

  test.each([
    ["a path that is not there", { kind: "route", at: "" }, ERROR],
    ["a missing field", { kind: "missing", at: "body.name" }, ERROR],
    ["a value of the plugin's", { kind: "value", at: "query.sort", value: "newest" }, ERROR],
    ["a value that the tool offers", { kind: "value", at: "query.unit", value: "kelvin" }, ERROR],
    ["a type that the tool asks for", { kind: "type", at: "body.city", value: "probe-city" }, ERROR],
    ["an unknown field", { kind: "unknown", at: "body.town" }, WARNING],
    ["a made-up value", { kind: "value", at: "body.city", value: "probe-city" }, NOTHING],
    ["a made-up step of its path", { kind: "type", at: "path.id", value: "probe-city" }, NOTHING],
    ["a value from the stand-in", { kind: "value", at: "body.id", value: "stand-in-id" }, NOTHING],
    ["a made-up name", { kind: "unknown", at: "body.probe-city" }, NOTHING],
  ])("by %s", (_, misfit, expected) => {
    const requests = [answered(URL, { misfits: [{ expected: "", ...misfit }] })];
    const about = { tool: { schema: schemaOf({ city: TEXT, unit }) } };
    expect(summary(made({ args: { city: "probe-city", unit: "kelvin" }, requests }, about))).toBe(expected);
  });

  test("by a missing field is only doubtful if the tool passes on a made-up object", () => {
    const requests = [answered(URL, { misfits: [{ kind: "missing", at: "body.name", expected: "" }] })];
    expect(summary(made({ args: { city: {} }, requests }))).toBe(WARNING);
  });
});

test.each([
  [[answered(URL)], "dispatched"],
  [[], "broken"],
])("an image whose data is no text, after the requests %j, is %s", (requests, verdict) => {
  const outcome = says("A map of probe-city", { stray: { type: "image", json: "{}", lacksOnlyText: true } });
  expect(made({ outcome, requests }).verdict).toBe(verdict);
});

describe("an experiment", () => {
  const codesOf = (experiment) =>
    find(experimentRules, experiment, subject(), { tool: "forecast" }).map(({ code }) => code);

  test.each([
    [says("Saved note 8"), ["failure-hidden"]],
    [says("Saved note undefined"), ["failure-hidden"]],
    [says("Saved note 400"), []],
    [says("Nothing was saved"), []],
    [says("Saved note 8", { flagsError: true }), []],
    [throws("Saved note 8"), []],
  ])("in which the service fails and the tool gives %j finds %j", (outcome, expected) => {
    const control = made({ outcome: says("Saved note 7") });
    const failed = made({ outcome, requests: [sent(URL, { standInAnswer: FAILURE })] });
    expect(codesOf({ kind: "failure", call: failed, control })).toEqual(expected);
  });

  test("in which only a look-up fails, and the write goes through, finds nothing", () => {
    const requests = [
      sent(URL, { standInAnswer: FAILURE }),
      answered(`${URL}/notes`, { method: "POST", body: "probe-city" }),
    ];
    const [failed, control] = [made({ outcome: says("Saved"), requests }), made({ outcome: says("Saved") })];
    expect(codesOf({ kind: "failure", call: failed, control })).toEqual([]);
  });

  test.each([
    ["kelvin", "Unsupported unit", ["choice-refused"]],
    ["kelvin", "That needs another city", []],
    [false, "Not without consent", []],
    ["probe-unit", "Expected a switch", []],
    ["error", "Error: this is a sample", []],
  ])("in which %j is refused with %j finds %j", (unit, message, expected) => {
    const [refused, control] = [[unit, throws(message)], ["celsius"]].map(([value, outcome]) =>
      made({ args: { city: "probe-city", unit: value }, outcome }),
    );
    expect(codesOf({ kind: "choice", parameter: "unit", call: refused, control })).toEqual(expected);
  });

  test.each([
    ["No note n7", ["round-trip-failed"]],
    ["n7 is locked", []],
  ])("in which an id that was given out gets %j finds %j", (message, expected) => {
    const [asked, control] = Object.entries({ n7: message, n8: "No note n8" }).map(([id, text]) =>
      made({ args: { id }, reads: ["id"], outcome: throws(text) }, { tool: { schema: schemaOf({ id: TEXT }) } }),
    );
    expect(codesOf({ kind: "given-id", giver: "add", parameter: "id", call: asked, control })).toEqual(expected);
  });

  test.each([
    ["Sunny in probe-2-city", ["state-shared"]],
    ["Sunny in probe-city", []],
    ["Sunny in probe-city and probe-2-city", []],
  ])("in which one of two conversations gets %j finds %j", (text, expected) => {
    const overlapped = call({ args: { city: "probe-2-city" }, outcome: says("Sunny in probe-2-city") });
    expect(codesOf({ kind: "overlap", call: made({ outcome: says(text), overlapped }), control: made() })).toEqual(
      expected,
    );
  });
});
