import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { judgeCall } from "../../../src/diagnosis/judge-call.ts";
import { placeInSource } from "../../../src/tap/node/source-place.ts";
import { answered, call, crash, crashing, says, schemaOf, sent, subject, TEXT, throws } from "./evidence.ts";

const NO_FUNCTION = "api.rank is not a function";
const judge = (evidence) => {
  const { verdict, findings } = judgeCall(call({ args: { city: "Oslo" }, invented: true, ...evidence }), subject());
  return [verdict, ...findings.map(({ severity }) => severity)].join(" ");
};
const caught = (outcome, rest = {}) => ({ outcome, crashes: [crash(NO_FUNCTION, rest)] });
const afterAnswer = { requests: [answered("https://api.weather.example/")] };
const inThisCall = { afterRequests: 1, afterStandIn: "in-this-call" };
const missing = crash("ENOENT: no such file, open 'session.json'", { kind: "missing-file", escaped: true });

test.each([
  ["its catch fails in other words", caught(throws("Lookup failed"), { endedRun: true }), "broken error"],
  ["its catch answers, and flags nothing", caught(says("Später"), { endedRun: true }), "refused warning"],
  ["it goes on, and fails elsewhere", caught(throws("Lookup failed")), "refused warning"],
  [
    "it may count on the error",
    caught(throws("No such city"), { endedRun: true, kind: "wrong-value" }),
    "refused warning",
  ],
  ["it answers with the error", caught(says(`Oslo: ${NO_FUNCTION}`)), "broken error"],
  [
    "it catches a failure, and answers",
    { caught: [{ message: "401", byOwnCode: true }], outcome: says("Oslo: Fehler") },
    "refused",
  ],
  [
    "it answers with a library's failure",
    { caught: [{ message: "401", byOwnCode: false }], outcome: says("Oslo: 401") },
    "refused",
  ],
  ["a library catches its own failure", { caught: [{ message: "401", byOwnCode: false }] }, "dispatched"],
  [
    "it catches a failure in a probe, which can assert the effect",
    { caught: [{ message: "401", byOwnCode: true }], invented: false },
    "dispatched",
  ],
  [
    "it exits after an answer",
    { ...afterAnswer, disruption: { kind: "host-crashed", detail: "exit" } },
    "broken error",
  ],
  [
    "an answer trips a callback",
    { ...afterAnswer, disruption: { kind: "host-crashed", detail: "", isWrongCode: false } },
    "refused warning",
  ],
  ["it explains a missing file", { outcome: throws("Log in first"), crashes: [missing] }, "refused warning"],
  ["its own pattern does not parse", crashing("Invalid regular expression", { kind: "unparsable" }), "refused warning"],
  ["an argument does not parse", crashing("Invalid time value", { kind: "unparsable", code: "Date(city)" }), "refused"],
  [
    "a variable only shares an argument's name",
    { ...afterAnswer, ...crashing("Cannot read properties", { kind: "wrong-value", path: ["city"], ...inThisCall }) },
    "refused",
  ],
  [
    "wrong code in a callback ends the gateway after an answer",
    { ...afterAnswer, disruption: { kind: "host-crashed", detail: "x is not defined", isWrongCode: true } },
    "broken error",
  ],
])("a tool is judged where %s", (_, evidence, expected) => {
  expect(judge(evidence)).toBe(expected);
});

test("compiled code is traced to its TypeScript, unless two lines fit as well", () => {
  const root = mkdtempSync(join(tmpdir(), "source-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  mkdirSync(join(root, "lib"));
  writeFileSync(join(root, "index.ts"), "type A = 1;\r\n\r\nconst loud = (name: string) => name.shout();\r\n");
  const client =
    "interface Place { city: string }\nconst { city }: Place = params;\nreturn say(city.shout() as string);\n";
  writeFileSync(join(root, "lib/client.ts"), client);
  const code = { before: "const { city } = params;\nreturn say(city.", after: "shout());\n" };
  expect(placeInSource(root, code)).toEqual({ file: "lib/client.ts", line: 3 });
  writeFileSync(join(root, "lib/copy.ts"), client);
  expect(placeInSource(root, code)).toBeUndefined();
});

test.each([
  ["an alias, beside an optional parameter of no use", ["town", "city"], [], "Oslo: undefined", "dispatched"],
  ["the word goes once it is sent the other name", ["city", "zone"], [], "Oslo: probe-zone", "broken"],
  ["no experiment could be made", ["city", "zone"], [], undefined, "dispatched warning"],
  ["another name reaches its second request", ["city", "zone"], ["token", "at/undefined"], undefined, "broken"],
])("a tool that answers with the word undefined is judged where %s", (_, reads, paths, answer, expected) => {
  const schema = schemaOf({ city: TEXT, time_zone: TEXT }, ["city"]);
  const requests = paths.map((path) => sent(`https://api.weather.example/${path}`));
  const evidence = { args: { city: "Oslo", time_zone: "CET" }, reads, requests, outcome: says("Oslo: undefined") };
  const fuller = answer && { answer, reads };
  const { verdict, findings } = judgeCall(call({ ...evidence, fuller }), subject({ tool: { schema } }));
  expect([verdict, ...findings.flatMap(({ severity }) => (severity === "error" ? [] : severity))].join(" ")).toBe(
    expected,
  );
});
