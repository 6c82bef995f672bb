import { judgeCall } from "../../../src/diagnosis/judge-call.ts";
import { judge } from "../../../src/report/judge.ts";
import { accountOfRun } from "../../../src/diagnosis/observed.ts";
import { Tallies } from "../../../src/diagnosis/tally.ts";
import { hostFacts } from "../../../src/hosts/openclaw/facts.ts";

// The evidence of a healthy plugin with one tool. Each test overrides what its plugin would do otherwise.

export const FORM = "openai/direct";
export const TEXT = { type: "string" };

export const schemaOf = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });

export function subject({ tool = {}, manifest = {}, registration = {}, version = "2026.9.6", ...rest } = {}) {
  const { fullyConfigured = false, ...plugin } = rest;
  const forecast = { name: "forecast", description: "", schema: schemaOf({ city: TEXT }), arity: 2 };
  return {
    host: hostFacts(version),
    fullyConfigured,
    plugin: {
      id: "weather",
      folder: "weather",
      entry: { file: "index.js" },
      manifest: {
        declaredTools: ["forecast"],
        gatedTools: [],
        unsetSettings: [],
        decidingSettings: manifest.unsetSettings ?? [],
        forcedToStart: false,
        ...manifest,
      },
      registration: {
        tools: [{ ...forecast, namedInExecutor: [], registrations: 1, ...tool }],
        factories: [],
        nameless: 0,
        settingsRead: [],
        readHostConfig: false,
        unsetVariablesInCalls: [],
        unsetVariables: [],
        ...registration,
      },
      takenNames: [],
      log: [],
      ...plugin,
    },
  };
}

export const says = (text, rest = {}) => ({
  kind: "returned",
  text,
  data: "",
  hasMedia: false,
  flagsError: false,
  ...rest,
});
export const throws = (message, name = "Error") => ({ kind: "threw", name, message });
export const crash = (message, rest = {}) => ({
  kind: "wrong-code",
  name: "TypeError",
  message,
  at: { file: "lib/client.js", line: 7 },
  inOwnCode: true,
  escaped: false,
  code: "",
  afterRequests: 0,
  path: [],
  ...rest,
});
/** What a call looks like whose crash came out of the tool. */
export const crashing = (message, rest = {}) => ({
  outcome: throws(message, "TypeError"),
  crashes: [crash(message, { escaped: true, ...rest })],
});
export const sent = (url, rest = {}) => ({ method: "GET", url, headers: "", body: "", ...rest });
export const answered = (url, rest = {}) =>
  sent(url, { standInAnswer: { status: 200, contentType: "application/json", body: "{}" }, ...rest });
export const heard = (text, isHostError = false) => ({ offered: true, result: { text, whole: text, isHostError } });

export function call({
  outcome = says("Sunny in probe-city"),
  reads = ["city"],
  readEverything = false,
  misplacedReads = [],
  crashes = [],
  caught,
  printed,
  otherAnswers,
  ...rest
} = {}) {
  const threw = outcome.kind === "threw";
  return {
    callId: "c1",
    tool: "forecast",
    agent: "smithers",
    form: FORM,
    args: { city: "probe-city" },
    invented: true,
    model: heard(outcome.message ?? outcome.text, threw),
    executions: [
      { plugin: "weather", reads, readEverything, misplacedReads, crashes, caught, printed, otherAnswers, outcome },
    ],
    hooks: { before: 1, after: 1 },
    audit: [
      { id: 1, eventType: "tool.forecast", outcome: threw ? "failure" : "success", error: outcome.message ?? null },
    ],
    reply: "Done",
    blockedHosts: [],
    denials: [],
    requests: [],
    ...rest,
  };
}

export function judged(about, calls = [], rules = {}) {
  const tallies = new Tallies();
  for (const each of calls) tallies.add(judgeCall(each, about));
  return judge([accountOfRun(evidenceOf(about, tallies, rules))], { unclaimed: rules.undispatched === "unclaimed" });
}

export const evidenceOf = (about, tallies, rules = {}) => ({
  subject: about,
  tallies,
  rules: { tools: {}, forms: [FORM], strictParameters: false, undispatched: "hint", ...rules },
});

/** The verdicts, then the codes, with a warning in brackets. */
export function summary({ verdict, tools = [{ verdict }], findings }) {
  const found = findings.map(({ code, severity }) => (severity === "error" ? code : `(${code})`));
  return [...tools.map((tool) => tool.verdict), ...found].join(" ");
}
