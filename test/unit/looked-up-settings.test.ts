import { describe, expect, test } from "vitest";
import { fill } from "../../src/arguments/made-up-settings/fill.ts";
import { Guesses } from "../../src/arguments/made-up-settings/guesses.ts";
import { SettingsTrials } from "../../src/check/settings-trials.ts";
import { judgeCall } from "../../src/diagnosis/judge-call.ts";
import { call, subject, TEXT, throws } from "./diagnosis/evidence.ts";

const LIST = { type: "array", items: TEXT };
const SWITCH = { type: "boolean", default: false };
const mapOf = (entry) => ({ type: "object", additionalProperties: entry });
const groundOf = (properties, given = {}) => ({
  schema: { type: "object", additionalProperties: false, properties },
  given,
  agent: "ada",
  tools: ["forecast"],
  code: "",
  complaints: "",
  folder: "/scratch",
  allowHosts: [],
});
const at = (path, rest = {}) => ({ path: path.split("."), ...rest });

describe("the value for a look-up", () => {
  const entry = { type: "object", properties: { tools: LIST, token: TEXT, note: TEXT }, required: ["tools"] };
  const least = { tools: [], token: expect.stringMatching(/^\w{40}$/) };
  const byPattern = { type: "object", patternProperties: { "^#": SWITCH }, additionalProperties: false };

  test.each([
    ["a key of a map", mapOf(entry), at("it.sales"), {}, { sales: least }],
    ["a key that fits a pattern", byPattern, at("it.#news"), {}, { "#news": true }],
    ["a key that a Map was asked for", mapOf(SWITCH), at("it", { member: "*" }), undefined, { "*": true }],
    ["a map that is missing", mapOf(entry), at("it"), undefined, { ada: least }],
    ["a map that is gone through", mapOf(SWITCH), at("it", { isListing: true }), {}, { ada: true }],
    ["a list that is missing", LIST, at("it"), undefined, ["ada", "forecast"]],
    ["a member of a list", LIST, at("it", { member: "write" }), ["read"], ["read", "write"]],
    ["a member beside the default", { ...LIST, default: ["a"] }, at("it", { member: "b" }), undefined, ["a", "b"]],
    ["a switch", SWITCH, at("it"), undefined, true],
    ["a key with no schema", { type: "object" }, at("it.mail"), {}, { mail: [] }],
    ["a key of a blank", { type: "object" }, at("it.mail.inbox"), { mail: [] }, { mail: { inbox: [] } }],
    ["a blank that is used as a text", { type: "object" }, at("it.mail.trim"), { mail: [] }, { mail: "probe-mail" }],
  ])("%s", (_, it, lookUp, made, value) => {
    expect(fill(lookUp, made ? { it: made } : {}, groundOf({ it }), true)).toEqual({ it: value });
  });

  test.each([
    ["a key that the schema forbids", byPattern, at("it.news"), undefined],
    [
      "a member that the schema forbids",
      { type: "array", items: { enum: ["a"] } },
      at("it", { member: "b" }),
      undefined,
    ],
    ["a text that the schema names", TEXT, at("it"), undefined],
    ["a switch that the user has turned off", SWITCH, at("it"), false],
    ["the user's list", LIST, at("it", { member: "ada" }), []],
    ["the user's map", mapOf(SWITCH), at("it.ada"), { bob: true }],
    ["the user's empty map", mapOf(SWITCH), at("it.ada"), {}],
  ])("there is none for %s", (_, it, lookUp, given) => {
    expect(fill(lookUp, {}, groundOf({ it }, given === undefined ? {} : { it: given }), true)).toBeUndefined();
  });
});

describe("the guesses", () => {
  const declining = { names: ["forecast"], outcome: "nothing" };
  const missing = subject({ registration: { tools: [], factories: [] } }).plugin;
  const withheld = subject({ registration: { tools: [], factories: [declining] } }).plugin;
  const learn = (guesses, trial, lead = 0) => guesses.learn({ calls: [], ...trial }, guesses.settings, lead);

  test("answer only what a factory looked for last, and so leave a list of denials empty", () => {
    const guesses = new Guesses(groundOf({ deny: LIST, allow: LIST, debug: SWITCH }));
    const lookUps = ["deny", "allow"].map((list) => at(list, { member: "ada" }));
    learn(guesses, { plugin: withheld, searchers: [{ lookUps: [at("debug")] }, { factory: declining, lookUps }] });
    expect(guesses.settings).toEqual({ allow: ["ada"] });
  });

  test.each([
    ["was refused", { outcome: throws("Not permitted") }, { ops: ["read", "write"] }],
    ["worked", {}, {}],
  ])("for a tool that %s", (_, made, settings) => {
    const [guesses, tried] = [new Guesses(groundOf({ ops: LIST })), subject()];
    const judged = judgeCall(call(made), tried);
    const searchers = ["read", "write"].map((member) => ({
      tool: judged.evidence.tool,
      lookUps: [at("ops", { member })],
    }));
    learn(guesses, { plugin: tried.plugin, calls: [judged], searchers });
    expect(guesses.settings).toEqual(settings);
  });

  test("turn on all switches at once, and then apart if that hides tools", () => {
    const guesses = new Guesses(groundOf({ readOnly: SWITCH, admin: SWITCH }));
    const trial = { plugin: missing, searchers: [{ lookUps: [at("readOnly"), at("admin")] }] };
    const rounds = [1, -1, -1, 1].map((lead) => [learn(guesses, trial, lead), guesses.settings]);
    expect(rounds).toEqual([
      [true, { readOnly: true, admin: true }],
      [true, { readOnly: true }],
      [true, { admin: true }],
      [false, { admin: true }],
    ]);
  });

  const refusing = (made) => ({ plugin: subject().plugin, calls: [judgeCall(call(made), subject())], searchers: [] });

  test.each([
    ["Turn on allowWrites first", { allowWrites: true }],
    ["Set mail.enabled to true", { mail: { enabled: true } }],
    ["That is not enabled", {}],
  ])("answer the refusal %j", (message, settings) => {
    const guesses = new Guesses(groundOf({ allowWrites: SWITCH, mail: { properties: { enabled: SWITCH } } }));
    learn(guesses, refusing({ outcome: throws(message) }));
    expect(guesses.settings).toEqual(settings);
  });

  test.each([
    ["Save your key in ~/.crm/token.json.", ["~/.crm/token.json"]],
    ["ENOENT: open '/tmp/run/session-a1/home/.crm/credentials'", ["~/.crm/credentials"]],
    ["Cannot read /scratch/key-file", ["/scratch/key-file"]],
    ["No notes in ~/.crm/notes.json", []],
    ["Cannot read /etc/crm/token.json or ~/../token.json", []],
    ["Cannot read ~/.crm/token-s3cret", []],
  ])("make up the key files of %j", (message, files) => {
    const guesses = new Guesses(groundOf({ token: TEXT }, { token: "s3cret" }));
    expect(learn(guesses, refusing({ outcome: throws(message) }))).toBe(files.length > 0);
    expect(guesses.files).toEqual(files);
  });

  test("make up no key file for a suite, whose settings could not hold it", () => {
    expect(learn(new Guesses(groundOf({}), false), refusing({ outcome: throws("No ~/.crm/token") }))).toBe(false);
  });

  test("never have the user's secret for a key", () => {
    const guesses = new Guesses(groundOf({ token: TEXT, users: mapOf(SWITCH) }, { token: "s3cret" }));
    const searchers = [{ factory: declining, lookUps: [at("users.s3cret")] }];
    expect(learn(guesses, { plugin: withheld, searchers })).toBe(false);
  });
});

test.each([
  [true, { admin: true }],
  [false, undefined],
])("in a run whose isSealed is %s, a switch that hides a tool is followed by %j", (isSealed, next) => {
  const needsOf = () => ({ open: [], schema: groundOf({ admin: SWITCH }).schema, code: "" });
  const settings = { env: {}, hostConfig: {}, allowHosts: [], agents: { ada: {} } };
  const resources = {
    host: { kind: { needsOf } },
    settings,
    pluginConfig: {},
    workspace: "/w",
    confinement: { isSealed },
  };
  const trials = new SettingsTrials(resources, { prefersNone: false });
  trials.begin({ id: "weather" });
  const { plugin } = subject({ registration: { tools: [], settingsRead: ["admin"] } });
  const outcome = trials.learn({ plugin, calls: [], searchers: [{ lookUps: [at("admin")] }] }, {});
  expect(outcome?.next.madeUp.pluginConfig).toEqual(next);
});
