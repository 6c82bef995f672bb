import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { judgeCall } from "../../../src/diagnosis/judge-call.ts";
import { catchClauseAround } from "../../../src/tap/node/catch-clause.ts";
import { placeInSource } from "../../../src/tap/node/source-place.ts";
import { answered, call, crash, crashing, says, schemaOf, sent, subject, TEXT, throws } from "./evidence.ts";

const NO_FUNCTION = "api.rank is not a function";
const judge = (evidence) => {
  const { verdict, findings } = judgeCall(call({ args: { city: "Oslo" }, invented: true, ...evidence }), subject());
  return [verdict, ...findings.map(({ severity }) => severity)].join(" ");
};
const caughtBy = (catchClause, outcome, rest = {}) => ({
  outcome,
  crashes: [crash(NO_FUNCTION, { catchClause, ...rest })],
});
const afterAnswer = { requests: [answered("https://api.weather.example/")] };
const inThisCall = { afterRequests: 1, afterStandIn: "in-this-call" };
const missing = crash("ENOENT: no such file, open 'session.json'", { kind: "missing-file", escaped: true });

test.each([
  [
    "its catch fails in other words",
    caughtBy('throw new Error("Lookup failed")', throws("Lookup failed")),
    "broken error",
  ],
  ["it goes on, and fails elsewhere", caughtBy('log("Lookup failed")', throws("Lookup failed")), "refused warning"],
  ["it fails in words that are not its catch's", caughtBy('return "by default"', throws("No city")), "refused warning"],
  [
    "it may count on the error",
    caughtBy('throw new Error("No such city")', throws("No such city"), { kind: "wrong-value" }),
    "refused warning",
  ],
  [
    "it goes on, and mentions the error beside its answer",
    caughtBy("note = error.message", says(`Sunny in Oslo (${NO_FUNCTION})`)),
    "dispatched warning",
  ],
  ["it answers with the error", caughtBy("return say(error)", says(`Oslo: ${NO_FUNCTION}`)), "broken error"],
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

test.each([
  ["f(`${a}`); if (b) { c(); } } catch (error) { if (d) { return e; } } g();", "{ if (d) { return e; } "],
  ["f(); } h(); } catch { i(); }", "{ i(); "],
  ["f(); try { g(); } catch { h(); } }", undefined],
])("the catch around the start of %s is found", (code, clause) => {
  expect(catchClauseAround(code)).toBe(clause);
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
  ["an alias, beside an optional parameter of no use", ["town", "city"], [], "dispatched"],
  ["another spelling of the optional one", ["city", "timeZone"], [], "broken"],
  ["another name, which reaches its second request", ["city", "zone"], ["token", "at/undefined"], "broken"],
])("a tool that answers with the word undefined is judged by %s", (_, reads, paths, expected) => {
  const schema = schemaOf({ city: TEXT, time_zone: TEXT }, ["city"]);
  const requests = paths.map((path) => sent(`https://api.weather.example/${path}`));
  const evidence = { args: { city: "Oslo", time_zone: "CET" }, reads, requests, outcome: says("Oslo: undefined") };
  expect(judgeCall(call(evidence), subject({ tool: { schema } })).verdict).toBe(expected);
});
