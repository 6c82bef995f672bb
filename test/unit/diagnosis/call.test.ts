import { describe, expect, test } from "vitest";
import { beside } from "../../../src/check/fuller.ts";
import { judgeCall } from "../../../src/diagnosis/judge-call.ts";
import {
  answered,
  call,
  crash,
  crashing,
  sent,
  heard,
  says,
  schemaOf,
  subject,
  summary,
  TEXT,
  throws,
} from "./evidence.ts";

const judge = (evidence, about) => judgeCall(call(evidence), subject(about));
const verdict = (evidence, about) => summary(judge(evidence, about));
const unset = { manifest: { unsetSettings: ["baseUrl"] } };
const unread = (name, outcome, about) =>
  verdict({ args: { [name]: "x" }, reads: [], outcome }, { tool: { schema: schemaOf({ [name]: TEXT }) }, ...about });

describe("witnesses", () => {
  const neverFound = { executions: [], hooks: { before: 0, after: 1 }, audit: [{ outcome: "failure" }] };
  const run = call().executions[0];

  test.each([
    ["all agree", {}, "dispatched"],
    ["no tap, one pair of hooks", { executions: undefined }, "dispatched"],
    ["no audit row", { audit: [] }, "unprobed"],
    ["two audit rows", { audit: [{ outcome: "success" }, { outcome: "success" }] }, "unprobed"],
    ["no reply", { reply: undefined }, "unprobed"],
    ["run though not offered", { model: { ...heard("Sunny"), offered: false } }, "broken not-offered"],
    ["run twice", { executions: [run, run] }, "broken dispatched-twice"],
    ["run by another plugin", { executions: [{ ...run, plugin: "other" }] }, "broken name-conflict"],
    ["run by the host", { executions: [] }, "broken name-conflict"],
    ["stopped by the host", { ...neverFound, model: heard("Validation failed", true) }, "unprobed"],
    ["hung", { disruption: { kind: "hung", afterMs: 1000 } }, "broken tool-hung"],
    ["exited", { disruption: { kind: "host-crashed", detail: "exit" } }, "broken host-crashed"],
  ])("%s", (_, evidence, expected) => expect(verdict(evidence)).toBe(expected));

  test.each([[[]], [undefined]])(
    "a row for a tool that the host never found is no dispatch (runs: %j)",
    (executions) => {
      const result = judge({ ...neverFound, executions, model: { ...heard("Tool not found", true), offered: false } });
      expect(summary(result)).toBe("broken not-offered");
      expect(result.stages).toMatchObject({ executed: false, audited: false, delivered: false });
    },
  );

  test("a factory that gave the tool only in an earlier session is named", () => {
    const factories = [{ names: ["forecast"], outcome: "nothing" }];
    const { findings } = judge({ ...neverFound, model: { offered: false } }, { registration: { factories } });
    expect(findings).toMatchObject([{ code: "not-offered", message: expect.stringContaining("gave it earlier") }]);
  });
});

describe("answers", () => {
  test.each([
    "Error: no such city",
    "Error fetching the forecast",
    "An error occurred",
    "Weather lookup failed: 404",
    "FetchError: timeout",
    "Could not reach the service",
    "❌ No such city",
    '{"ok":false}',
    '{"status":"error","message":"no such city"}',
  ])("%s is a failure that the audit misses", (text) => {
    expect(verdict({ outcome: says(text) })).toBe("refused (failure-audited-as-success)");
    expect(verdict({ outcome: says(text), invented: false })).toBe("dispatched");
  });

  test.each([
    "Error rate: 0.1%",
    "Failed jobs: none",
    "Failed: 0, passed: 12",
    '{"error":null,"rows":["cut short',
    "No tokens used today",
    "Found 2 issues:\n1. x is not a function\n2. SSO is not configured",
  ])("%s is a true answer", (text) => expect(verdict({ outcome: says(text) })).toBe("dispatched"));

  test.each(["Weather is not configured", "Please configure your API key", "Set WEATHER_API_KEY first"])(
    "%s is a refusal, whatever was read before it",
    (text) => {
      expect(verdict({ outcome: says(text) })).toBe("refused");
      expect(verdict({ outcome: says(text), reads: [] })).toBe("refused");
      expect(verdict({ outcome: says(text), reads: [], args: {} }, { tool: { schema: schemaOf({}) } })).toBe("refused");
    },
  );

  test("isError alone is audited as success", () => {
    expect(verdict({ outcome: says("No", { flagsError: true }) })).toBe("refused (failure-audited-as-success)");
  });

  test("a fallback after a refused connection proves nothing", () => {
    expect(verdict({ outcome: says("No results"), blockedHosts: ["api.example:443"] })).toBe("refused");
  });
});

describe("tool-crashed", () => {
  const NO_FUNCTION = "client.get is not a function";
  const NO_VALUE = "Cannot read properties of undefined (reading 'trim')";
  const madeUp = { madeUp: { pluginConfig: { apiKey: "made-up" }, hostConfig: {}, env: {} } };

  test.each([
    ["city.shout is not a function", "spelling"],
    ["Cannot read properties of undefined (reading 'x')", "value is there"],
    ["rows is not iterable", "value is there"],
    ["Cannot find package 'zod' imported from index.js", "dependencies"],
    ["Cannot find module './client.js'", "ship it"],
    ["ENOENT: no such file or directory, open 'prompt.md'", "ship it"],
    ["city is not defined", "take it from the parameters"],
    ["BASE_URL is not defined", "declare"],
    ["require is not defined in ES module scope", "import.meta"],
    ["Converting circular structure to JSON", "cycle"],
  ])("%s is named with its place and fix", (message, fix) => {
    expect(judge(crashing(message)).findings).toMatchObject([
      {
        code: "tool-crashed",
        severity: "error",
        fix: expect.stringContaining(fix),
        location: { file: "weather/lib/client.js", line: 7 },
      },
    ]);
  });

  test.each([true, false])("one that is caught and put into words is an error (made-up arguments: %s)", (invented) => {
    for (const outcome of [says(`Sorry,\n${NO_FUNCTION}\n  at x`), throws(`Lookup failed: ${NO_FUNCTION}`)])
      expect(verdict({ outcome, crashes: [crash(NO_FUNCTION)], invented })).toBe("broken tool-crashed");
  });

  test.each([
    ["answers with something else", { outcome: says("Not ready yet") }, "refused (tool-crashed)"],
    ["does so to a probe", { outcome: says("Not ready yet"), invented: false }, "refused (tool-crashed)"],
    ["fails in other words", { outcome: throws("No such city") }, "refused (tool-crashed)"],
    [
      "answers a probe from its catch",
      { outcome: says("Nichts zu probe-city"), invented: false, crashes: [crash(NO_FUNCTION, { endedRun: true })] },
      "refused (tool-crashed)",
    ],
    ["answers for its arguments", {}, "dispatched (tool-crashed)"],
    ["goes on to its service", { requests: [sent("https://api.example/")] }, "dispatched"],
  ])("a tool that catches one and %s", (_, evidence, expected) => {
    expect(verdict({ crashes: [crash(NO_FUNCTION)], ...evidence })).toBe(expected);
  });

  test.each([
    crash(NO_FUNCTION, { inOwnCode: false }),
    crash("Cannot find package 'sharp'", { kind: "missing-module" }),
    crash("ENOENT: no such file or directory, open '.env'", { kind: "missing-file" }),
  ])("a library's own error, or an optional part, is nothing to a tool that succeeds: $message", (caught) => {
    expect(verdict({ crashes: [caught] })).toBe("dispatched");
  });

  test.each([
    throws("fetch failed", "TypeError"),
    throws("x is not a function", "TypeError"),
    throws("probe is not defined", "ReferenceError"),
    throws("HTTP 500: Cannot read properties of null"),
    throws("Cannot find module './client.js'"),
    says("apiKey is not defined", { flagsError: true }),
    says("Error: axios is not defined"),
  ])("%j is only words, and a refusal", (outcome) => expect(judge({ outcome }).verdict).toBe("refused"));

  test("after the stand-in's answer, only what no answer could cure is an error", () => {
    expect(verdict(crashing(NO_VALUE, { kind: "wrong-value", afterStandIn: "in-this-call" }))).toBe("refused");
    expect(verdict(crashing(NO_VALUE, { kind: "wrong-value", afterStandIn: "earlier" }))).toBe(
      "refused (tool-crashed)",
    );
    const onArgument = { kind: "wrong-value", afterStandIn: "in-this-call", isInArguments: true };
    expect(verdict(crashing(NO_VALUE, onArgument))).toBe("broken tool-crashed");
    expect(verdict(crashing(NO_FUNCTION, { afterStandIn: "in-this-call" }))).toBe("broken tool-crashed");
    expect(verdict({ requests: [answered("https://api.example/")], disruption: { kind: "hung", afterMs: 1000 } })).toBe(
      "refused (tool-hung)",
    );
  });

  test("a made-up setting excuses only a crash on that setting", () => {
    const on = (code, message = NO_VALUE) => verdict(crashing(message, { kind: "wrong-value", code }), madeUp);
    expect(on("const [, secret] = apiKey.split(':');\nsecret.trim()")).toBe("refused (tool-crashed)");
    expect(on("params.place.trim()")).toBe("broken tool-crashed");
    expect(on("if (!apiKey) return;\nparams.place.city", "Cannot read properties of undefined (reading 'city')")).toBe(
      "broken tool-crashed",
    );
  });

  test("a file of its own that a made-up argument names need not exist", () => {
    const missing = (file) => crashing(`ENOENT: no such file or directory, open '${file}'`, { kind: "missing-file" });
    expect(verdict(missing("cities/probe-city.md"))).toBe("refused");
    expect(verdict(missing("cities/index.md"))).toBe("broken tool-crashed");
  });
});

describe("arguments-ignored", () => {
  const withDays = { tool: { schema: schemaOf({ city: TEXT, days: TEXT }, ["city"]) } };

  test.each([
    ["looks on the call id", { reads: [], misplacedReads: ["city"], outcome: says("Sunny") }, {}],
    ["does so and complains", { reads: [], misplacedReads: ["city"], outcome: throws("city is required") }, unset],
    [
      "sends its call id",
      { reads: [], requests: [sent("https://api.example/", { body: '"c1"' })] },
      { tool: { arity: 1 } },
    ],
    ["reads other names", { reads: ["town"], outcome: says("Sunny") }, {}],
    [
      "reads one other name",
      {
        args: { city: "a", days: "b" },
        reads: ["town", "days"],
        requests: [answered("https://api.example/undefined")],
      },
      withDays,
    ],
    [
      "sends an omitted option",
      { reads: ["city", "days"], requests: [answered("https://api.example/?days=undefined")] },
      withDays,
    ],
    [
      "prints an omitted option",
      {
        reads: ["city", "days"],
        outcome: says("Sunny for undefined days"),
        fuller: { answer: "Sunny for 2 days", reads: [] },
      },
      withDays,
    ],
  ])("a tool that %s", (_, evidence, about) => expect(verdict(evidence, about)).toBe("broken arguments-ignored"));

  test.each([
    ["undefined", "dispatched"],
    ["2", "broken arguments-ignored"],
  ])("a gap in a request, where the call with all arguments has %s, is %s", (value, expected) => {
    const sending = (span, args) =>
      call({ args, reads: ["city", "days"], requests: [answered(`https://api.example/?span=${span}`)] });
    const fewer = beside(sending("undefined", { city: "probe-city" }), sending(value, { city: "probe-city", days: 2 }));
    expect(summary(judgeCall(fewer, subject(withDays)))).toBe(expected);
  });

  test.each([
    ["reads nothing", { reads: [], outcome: says("Noted.") }, {}],
    ["has the word in its answer", { reads: [], outcome: says("The order is undefined.") }, {}],
    [
      "always has it",
      { reads: ["city", "days"], outcome: says("It is undefined"), fuller: { answer: "It is undefined", reads: [] } },
      withDays,
    ],
    [
      "got it from the stand-in",
      {
        reads: ["city", "days"],
        outcome: says("Sky: undefined"),
        fuller: { answer: "Sky: x", reads: [] },
        requests: [answered("https://api.example/")],
      },
      withDays,
    ],
    ["accepts both signatures", { misplacedReads: ["city"] }, {}],
  ])("a tool that %s is not accused", (_, evidence, about) => expect(verdict(evidence, about)).toBe("dispatched"));

  test.each([
    ["url", throws("Missing base URL: configure the plugin"), {}],
    ["user", throws("No user token"), {}],
    ["key", throws("API key is required"), {}],
    ["city", throws("city is required"), {}],
    ["city", throws("The service is down"), {}],
    ["city", says("Weather is disabled"), unset],
  ])("%s unread, and %j, is a refusal", (name, outcome, about) => {
    expect(unread(name, outcome, about)).toBe("refused");
  });

  test("a branch that has the word undefined of its own is no error", () => {
    const evidence = { reads: ["city", "days"], outcome: says("The span is undefined, so it is one day") };
    const fuller = { answer: "The span is 2 days", reads: [] };
    expect(verdict({ ...evidence, fuller }, withDays)).toBe("dispatched (arguments-ignored)");
  });

  test("the fix names what it read instead", () => {
    expect(judge({ reads: ["town"] }).findings[0].fix).toContain('looks for "town"');
  });

  test("looking for a key among the arguments before asking for one is a refusal", () => {
    expect(verdict({ reads: ["apiKey"], outcome: says("Please configure your API key") })).toBe("refused");
  });
});

describe("what a verdict rests on", () => {
  const carried = (request, args) => judge({ args, requests: [request] }).requests[0].carries;

  test("a request carries an argument however it is spelt", () => {
    const args = { city: "São Paulo", note: 'a "b"\nc d', days: 3, unit: "probe-unit" };
    const raw = Buffer.from("Subject: probe-unit and more").toString("base64url");
    expect(carried(sent("https://api.example/?q=S%C3%A3o+Paulo&days=3"), args)).toEqual(["city", "days"]);
    expect(carried(sent("https://api.example/v3", { body: JSON.stringify({ text: args.note, raw }) }), args)).toEqual([
      "note",
      "unit",
    ]);
  });

  test("the stand-in's answer marks it, and a real service's does not", () => {
    expect(judge({ requests: [answered("https://api.example/")] }).standIn).toBe(true);
    expect(judge({ requests: [sent("https://api.example/")] }).standIn).toBe(false);
  });

  test("a tool whose program was not started is refused, whatever it answers", () => {
    expect(judge({ denials: [{ act: "start", target: "git" }] })).toMatchObject({
      verdict: "refused",
      note: expect.stringContaining("git"),
    });
  });
});

test.each([
  ["It is [object Promise] today", ["[object Promise]"], [], "broken bad-result"],
  ['{"sky":"[object Object]"}', ["[object Object]"], [sent("https://api.example/")], "broken bad-result"],
  ["[object Object]", ["[object Object]"], [answered("https://api.example/")], "broken bad-result"],
  ["Sky: [object Object]", ["[object Object]"], [answered("https://api.example/")], "dispatched"],
  ["Sky: [object Object]", [], [], "dispatched"],
  ["Sunny", ["[object Object]"], [], "dispatched"],
  ["[object Promise]", undefined, [], "broken bad-result"],
  ["Sky: [object Object]", undefined, [], "dispatched (bad-result)"],
])("the answer %j, where the engine printed %j, after %j is %s", (text, printed, requests, expected) => {
  expect(verdict({ outcome: says(text), printed, requests })).toBe(expected);
});

describe("bad-result", () => {
  test.each([
    ["never arrives", { model: { offered: true } }],
    ["is nothing", { outcome: says("", { oddShape: "nothing" }) }],
    ["trips the host", { outcome: says("Sunny", { oddShape: "a bare string" }), model: heard("in Sunny", true) }],
    [
      "shares one word with what replaced it",
      { outcome: says("The sky is clear"), model: heard("The result was lost") },
    ],
    ["is replaced", { model: heard("Could not be captured") }],
    ["is hidden by its details", { form: "openai/code-mode", model: heard("{}") }],
    ["is the host's error, with no tap", { executions: undefined, model: heard("Oops", true) }],
  ])("one that %s", (_, evidence) => expect(verdict(evidence)).toBe("broken bad-result"));

  test.each([
    ["an empty text", { outcome: says("") }],
    ["an image", { outcome: says("", { hasMedia: true }) }],
    ["a shortened text", { outcome: says("Sunny in Oslo today. ".repeat(90)), model: heard("Sunny in Oslo today…") }],
    ["an escaped text", { outcome: says("\nSunny"), model: heard(JSON.stringify("\nSunny")) }],
    ["a bare string that arrives", { outcome: says("Sunny", { oddShape: "a bare string" }) }],
  ])("%s is fine", (_, evidence) => expect(verdict(evidence)).toBe("dispatched"));
});

// With no tap nothing shortens the text, and a quadratic pattern would overrun the test's time limit.
test.each(["\\", " ", "a", '"a', ": a", "must be of type ", "no "])("a long run of %j is judged", (piece) => {
  const text = piece.repeat(500_000 / piece.length);
  expect(verdict({ outcome: says(`Sunny ${piece.repeat(2000)}`), model: heard(`Sunny ${text}`) })).toBe("dispatched");
  expect(verdict({ outcome: throws(text), reads: [] })).toBe("refused");
});
