import { describe, expect, test } from "vitest";
import { call, crash, crashing, FORM, judged, schemaOf, subject, summary, TEXT, throws } from "./evidence.ts";

const verdict = (about, calls, rules) => summary(judged(subject(about), calls, rules));
const factory = (outcome, rest) => ({ tools: [], factories: [{ names: ["forecast"], outcome, ...rest }] });
const unset = { unsetSettings: ["apiKey"] };
const failure = (kind, detail = "why") => ({ failure: { kind, detail } });
const withDays = { tool: { schema: schemaOf({ city: TEXT, days: TEXT }) } };
const daysSent = call({ args: { city: "a", days: "b" } });

describe("before any call", () => {
  test.each([
    [failure("not-loaded"), "broken load-failed"],
    [failure("not-installed"), "broken load-failed"],
    [failure("rejected"), "broken config-rejected"],
    [failure("crashed"), "broken host-crashed"],
    [failure("obstructs"), "broken not-offered"],
    [{ manifest: { declaredTools: undefined } }, "broken undeclared-tool"],
    [{ registration: { tools: [] } }, "broken unregistered-tool"],
    [{ registration: { tools: [] }, manifest: unset }, "broken unregistered-tool"],
    [{ registration: factory("nothing") }, "broken unregistered-tool"],
    [{ registration: factory("nothing"), manifest: unset, fullyConfigured: true }, "broken unregistered-tool"],
    [{ registration: factory("promise") }, "broken not-offered"],
    [{ tool: { arity: undefined } }, "broken malformed-tool"],
    [{ tool: { schema: undefined } }, "broken malformed-tool"],
    [{ registration: { nameless: 1 } }, "unprobed malformed-tool"],
    [{ takenNames: ["forecast"] }, "broken name-conflict"],
    [{ takenNames: ["forecast"], tool: { registrations: 2 } }, "broken name-conflict"],
    [{ registration: factory("tools", { names: ["forecast", "radar"] }) }, "broken broken not-offered undeclared-tool"],
  ])("%j is %s", (about, expected) => expect(verdict(about)).toBe(expected));

  test.each([
    ["Set apiKey", undefined, "unprobed (not-offered) nothing-proven"],
    ["Der Index ist beschädigt", undefined, "unprobed (not-offered) nothing-proven"],
    ["boom", crash("boom"), "broken not-offered"],
  ])(
    "an unset setting leaves a factory that throws %s in doubt, unless that is a crash",
    (error, crashed, expected) => {
      const registration = { ...factory("threw", { error, crash: crashed }), settingsRead: "all" };
      expect(verdict({ registration, manifest: unset })).toBe(expected);
    },
  );

  test.each([
    ["plugin register must be synchronous", "synchronous"],
    ["Cannot find module 'openclaw/plugin-sdk/gone'", "SDK paths"],
    ["requires compiled runtime output", "built JavaScript"],
    ["Cannot find module './lib.js'", "ship it"],
    ["Cannot find package 'zod'", "dependencies"],
    ["Error: Plugin dependency zod is missing from /crm; install its dependencies and reload.", "npm install"],
    ["missing register/activate export", "export default"],
    ["SyntaxError: Unexpected end of input", "syntax"],
    ["register() threw: api.registerTools is not a function", "spelling"],
  ])("the fix for %s", (detail, fix) => {
    expect(judged(subject(failure("not-loaded", detail))).findings[0].fix).toContain(fix);
  });

  test("an undeclared tool is a warning where the host dispatches it", () => {
    const about = { version: "2026.4.9", manifest: { declaredTools: [] } };
    expect(verdict(about, [call()])).toBe("dispatched (undeclared-tool)");
  });
});

describe("healthy plugins", () => {
  const [tool] = subject().plugin.registration.tools;

  test.each([
    ["a plain or optional tool, or a class instance", {}, [call()], "dispatched"],
    ["hooks only", { manifest: { declaredTools: undefined }, registration: { tools: [] } }, [], ""],
    ["no parameters", { tool: { schema: schemaOf({}), arity: 0 } }, [call({ args: {}, reads: [] })], "dispatched"],
    ["spreading, cloning or serialising", withDays, [call({ reads: [], readEverything: true })], "dispatched"],
    [
      "a factory of two tools",
      {
        manifest: { declaredTools: ["forecast", "radar"] },
        registration: { tools: [tool, { ...tool, name: "radar" }], factories: [{ names: [], outcome: "tools" }] },
      },
      [call(), call({ tool: "radar" })],
      "dispatched dispatched",
    ],
    [
      "needing a key",
      { manifest: unset },
      [call({ reads: [], outcome: throws("Set apiKey") })],
      "refused (nothing-proven)",
    ],
  ])("%s", (_, about, calls, expected) => expect(verdict(about, calls)).toBe(expected));

  test.each([
    [{ manifest: unset, registration: { tools: [], settingsRead: "all" } }, "apiKey: …"],
    [{ manifest: unset, registration: { ...factory("nothing"), settingsRead: ["apiKey"] } }, "apiKey: …"],
    [{ manifest: unset, ...failure("unconfigured") }, "apiKey: …"],
    [{ registration: { tools: [], unsetVariables: ["KEY"] } }, "env: { KEY: … }"],
  ])("registering only once configured: %j", (about, hint) => {
    const result = judged(subject(about));
    expect(summary(result)).toBe("unprobed nothing-proven");
    expect(result.findings[0].fix).toContain(hint);
  });

  test("needing the network", () => {
    const result = judged(subject(), [
      call({ outcome: throws("fetch failed"), blockedHosts: ["api.weather.com:443"] }),
    ]);
    expect(summary(result)).toBe("refused (nothing-proven)");
    expect(result.findings[0].fix).toContain('allowHosts: ["api.weather.com:443"]');
  });

  test.each(["action", "view"])("reading a parameter for one %s only", (name) => {
    const about = { tool: { schema: schemaOf({ [name]: { enum: ["list", "get"] }, city: TEXT }) } };
    const made = (value, reads) => call({ args: { [name]: value, city: "a" }, reads: [name, ...reads] });
    expect(verdict(about, [made("list", [])])).toBe("dispatched");
    expect(verdict(about, [made("list", []), made("get", ["city"])])).toBe("dispatched");
    expect(verdict(about, [made("list", []), made("get", [])])).toBe("dispatched (parameter-unread)");
  });
});

describe("bad-schema", () => {
  const offering = (offeredSchema) =>
    call({ reads: [], readEverything: true, model: { ...call().model, offeredSchema } });
  const typo = schemaOf({ city: { type: "text" } });

  test.each([
    typo,
    schemaOf({ city: "string" }),
    schemaOf({ city: { ...TEXT, required: true } }),
    schemaOf({ city: { enum: { A: "a" } } }),
    schemaOf({ "the city": TEXT }),
    { type: "object", properties: [TEXT] },
    { anyOf: [schemaOf({ city: TEXT })] },
    TEXT,
  ])("%j", (schema) => expect(verdict({ tool: { schema } }, [offering(schema)])).toBe("broken bad-schema"));

  test("a name with a dot, and a schema that cannot be read", () => {
    expect(verdict({ tool: { name: "a.b" }, manifest: { declaredTools: ["a.b"] } })).toBe("broken bad-schema");
    expect(verdict({ tool: { schema: undefined, schemaProblem: "contains itself" } })).toBe("broken bad-schema");
  });

  test.each([schemaOf({ city: { type: "array" } }), { type: "object" }, {}])("the host completes %j", (schema) => {
    expect(verdict({ tool: { schema } }, [offering()])).toBe("dispatched (bad-schema)");
  });

  test.each([{ anyOf: [typo] }, { properties: typo.properties }])(
    "repairing the top of %j leaves its typo",
    (schema) => {
      expect(verdict({ tool: { schema } }, [offering(typo)])).toBe("broken bad-schema (bad-schema)");
    },
  );

  test.each([
    schemaOf({ city: { ...TEXT, pattern: "^(?!\\.)\\w+$" } }),
    schemaOf({ city: { ...TEXT, enum: ["a", 2] } }),
    schemaOf({ city: { type: "array", prefixItems: [TEXT] } }),
    { ...schemaOf({ city: TEXT }), not: { required: ["town"] } },
  ])("%j is only reported to be rejected", (schema) => {
    expect(verdict({ tool: { schema } }, [offering(schema)])).toBe("dispatched (bad-schema)");
    expect(verdict({ tool: { schema } }, [offering(schemaOf({ city: TEXT }))])).toBe("dispatched");
  });

  test.each([
    [127, false],
    [128, true],
  ])("a tool that comes after %i others is one too many: %s", (amount, isTooMany) => {
    const [forecast] = subject().plugin.registration.tools;
    const tools = [...Array.from({ length: amount }, (_, index) => ({ ...forecast, name: `t${index}` })), forecast];
    const about = { registration: { tools }, manifest: { declaredTools: tools.map(({ name }) => name) } };
    expect(verdict(about, [call()]).includes("(bad-schema)")).toBe(isTooMany);
  });

  test("an optional bracket in a pattern is no lookahead", () => {
    const schema = schemaOf({ city: { ...TEXT, pattern: "^\\(?=\\w+(?:\\))?$" } });
    expect(verdict({ tool: { schema } }, [offering(schema)])).toBe("dispatched");
  });

  test("parameters may be named like keywords", () => {
    const schema = schemaOf({ type: TEXT, required: TEXT, enum: TEXT, properties: TEXT, items: true });
    expect(verdict({ tool: { schema } }, [offering(schema)])).toBe("dispatched");
  });
});

describe("parameters", () => {
  test.each([
    ["parameter-unread", withDays, daysSent],
    ["parameter-undeclared", {}, call({ reads: ["city", "units"] })],
  ])("%s warns, fails when strict, and can be exempted", (code, about, made) => {
    const strict = (rule) => ({ strictParameters: true, tools: { forecast: { exempt: { [rule]: "why" } } } });
    expect(verdict(about, [made])).toBe(`dispatched (${code})`);
    expect(verdict(about, [made], strict("no-parameters"))).toBe(`broken ${code}`);
    expect(verdict(about, [made], strict(code))).toBe("dispatched");
  });

  test.each(["#/$defs/Page%3CCity%3E~1v1", "#page", "Page"])("one behind the $ref %s is declared", ($ref) => {
    const names = { "#page": { $anchor: "page" }, Page: { $id: "Page" } }[$ref];
    const schema = { ...schemaOf({}), $ref, $defs: { "Page<City>/v1": { ...schemaOf({ city: TEXT }), ...names } } };
    expect(verdict({ tool: { schema } }, [call()])).toBe("dispatched");
  });

  test("strict rules want a reason for having none", () => {
    const given = [{ tool: { schema: schemaOf({}) } }, [call({ args: {}, reads: [] })]];
    const tools = { forecast: { exempt: { "no-parameters": "why" } } };
    expect(verdict(...given, { strictParameters: true })).toBe("broken parameter-undeclared");
    expect(verdict(...given, { strictParameters: true, tools })).toBe("dispatched");
  });

  test.each([
    ["named on a path not taken", { tool: { ...withDays.tool, namedInExecutor: ["days"] } }, [daysSent]],
    ["never sent", withDays, [call()]],
    ["behind a refusal", withDays, [daysSent, call({ outcome: throws("No such city") })]],
    ["in another spelling too", {}, [call({ reads: ["city", "City"] })]],
    ["of an open schema", { tool: { schema: { ...schemaOf({}), additionalProperties: true } } }, [call()]],
  ])("one %s is no finding", (_, about, calls) => expect(verdict(about, calls)).toBe("dispatched"));
});

describe("coverage", () => {
  const suite = { undispatched: "error" };
  const refusal = call({ invented: false, outcome: throws("Denied") });

  test.each([
    ["no call", [], suite, "broken never-dispatched"],
    ["no project", [], { undispatched: "unclaimed" }, "broken never-dispatched"],
    ["a refusal", [refusal], suite, "broken never-dispatched"],
    ["a call with no audit row, which is a problem of the run", [call({ audit: [] })], suite, "unprobed"],
    ["one form of two", [call()], { ...suite, forms: [FORM, "ollama/direct"] }, "broken never-dispatched"],
    ["a refusal and a dispatch", [refusal, call()], suite, "dispatched"],
    ["a dispatch and a crash", [call(), call(crashing("x is not a function"))], suite, "broken tool-crashed"],
    ["a skip", [], { ...suite, tools: { forecast: { skip: "why" } } }, "unprobed"],
  ])("%s", (_, calls, rules, expected) => expect(verdict({}, calls, rules)).toBe(expected));
});

test.each([
  ["a new crash is in doubt", [], {}, "refused (tool-crashed) (nothing-proven)"],
  ["a crash that was there before is an error", ["tool-crashed forecast"], {}, "broken tool-crashed"],
  ["a name that is not defined is an error", [], { name: "ReferenceError" }, "broken tool-crashed"],
])("on settings guessed from look-ups, %s", (_, errorsBeforeGuesses, rest, expected) => {
  expect(verdict({ errorsBeforeGuesses }, [call(crashing("own.trim is not a function", rest))])).toBe(expected);
});
