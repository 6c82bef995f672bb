import { expect, test } from "vitest";
import { judgeCall } from "../../src/diagnosis/judge-call.ts";
import { openSettingsOf } from "../../src/hosts/openclaw/plugins/open-settings.ts";
import { SettingsSearch } from "../../src/arguments/made-up-settings/search.ts";
import { answered, call, subject, TEXT, throws } from "./diagnosis/evidence.ts";

function search(properties, { required = [], given = {}, manifest = {}, ...start } = {}) {
  const configSchema = { type: "object", properties, required };
  const open = openSettingsOf({ id: "weather", configSchema, ...manifest }, { pluginConfig: given, hostConfig: {} });
  return new SettingsSearch({ open, code: "", folder: "/scratch/weather", allowHosts: [], ...start });
}
const first = (...args) => search(...args).proposal.pluginConfig;

/** Has the search learn of a trial of its current proposal. */
function after(found, { calls = [{}], ...about } = {}) {
  const { anyKey: _, ...made } = found.proposal;
  const tried = subject({ madeUp: Object.keys(made.pluginConfig).length > 0 ? made : undefined, ...about });
  return found.learn({ plugin: tried.plugin, calls: calls.map((each) => judgeCall(call(each), tried)) });
}
const throwsOnLoad = (detail, kind = "unconfigured") => ({
  failure: { kind, detail },
  registration: { tools: [] },
  calls: [],
});
const refuses = (message) => ({ calls: [{ outcome: throws(message) }] });

test("a provider that is not configured with one of its keys also gets the region that its manifest names", () => {
  const found = search({}, { manifest: { setup: { providers: [{ envVars: ["A_KEY", "B_KEY", "A_REGION"] }] } } });
  expect(Object.keys(found.proposal.hostConfig.env.vars)).toEqual(["A_KEY"]);

  after(found, { handlers: [{ kind: "speech", name: "a", runs: [], whyNotRun: "a: not configured" }] });

  expect(Object.keys(found.proposal.hostConfig.env.vars)).toEqual(["A_KEY", "A_REGION"]);
});

test("a channel is turned on beside its made-up key, and a config that is said to miss something gets more", () => {
  const properties = { enabled: { type: "boolean" }, apiKey: TEXT, accountId: TEXT };
  const found = search({}, { manifest: { channelConfigs: { pager: { schema: { properties } } } } });
  const { pager } = found.proposal.hostConfig.channels;
  expect(pager).toEqual({ enabled: true, apiKey: expect.any(String) });

  after(found, refuses("invalid pager config: missing keys"));

  expect(found.proposal.hostConfig.channels.pager).toEqual({ ...pager, accountId: "probe-accountId" });
});

test("where every host is allowed, a key is still made up, and no address is", () => {
  const made = first({ apiKey: TEXT, serverUrl: TEXT }, { required: ["apiKey", "serverUrl"], allowHosts: ["*"] });
  expect(Object.keys(made)).toEqual(["apiKey"]);
});

test("keys, addresses and required settings are made up, and switches, lists, numbers and defaults are left", () => {
  const properties = {
    apiKey: TEXT,
    serverUrl: TEXT,
    region: { type: "string", pattern: "^[a-z]{2}-\\d$" },
    auth: { type: "object", properties: { user: TEXT, password: TEXT }, required: ["user"] },
    baseUrl: { type: "string", description: "Default: https://api.weather.example" },
    token: { type: "string", default: "public" },
    admin: { type: "boolean" },
    cities: { type: "array", items: TEXT },
    timeoutMs: { type: "integer" },
    language: TEXT,
    chunkTokens: TEXT,
  };
  expect(first(properties, { required: ["region"] })).toEqual({
    apiKey: expect.stringMatching(/^[\da-f]{40}$/),
    serverUrl: "https://stand-in.invalid",
    region: expect.stringMatching(/^[a-z]{2}-\d$/),
    auth: { user: "probe-user", password: expect.any(String) },
  });
});

test("a section is not made for an address, when the service has its own beside its key", () => {
  const section = (properties) => ({ type: "object", properties });
  const baseUrl = { type: "string", description: "Default: https://api.weather.example" };
  const made = (properties) => Object.keys(first({ apiKey: TEXT, ...properties }));

  expect(made({ baseUrl, coaching: section({ domain: TEXT }) })).toEqual(["apiKey"]);
  expect(made({ baseUrl, maps: section({ url: TEXT, token: TEXT }) })).toEqual(["apiKey", "maps"]);
  expect(made({ server: section({ url: TEXT }) })).toEqual(["apiKey", "server"]);
});

test.each([
  [{ placeholder: "sm_..." }, TEXT, /^sm_[\da-f]{37}$/],
  [{ help: "It starts with `tvly-`." }, TEXT, /^tvly-/],
  [{}, { type: "string", pattern: "^KEY[A-Z]{8}$" }, /^KEY[A-Z]{8}$/],
])("a key follows its hint %j and schema %j", (hint, apiKey, form) => {
  expect(first({ apiKey }, { manifest: { uiHints: { apiKey: hint } } }).apiKey).toMatch(form);
});

test("nothing is made up that could take precedence over the user's values", () => {
  const properties = { apiKey: TEXT, accessToken: TEXT, baseUrl: TEXT, account: TEXT };
  const found = search(properties, { required: ["apiKey", "account"], given: { apiKey: "mine" }, hasOwnAccess: true });
  expect(found.proposal).toEqual({ pluginConfig: { account: "probe-account" }, hostConfig: {}, env: {} });
});

test("a channel gets what the manifest's signals demand", () => {
  const manifest = {
    contracts: { tools: ["forecast"] },
    toolMetadata: { forecast: { configSignals: [{ rootPath: "channels.sky", required: ["appId"] }] } },
    channelConfigs: { sky: { schema: { type: "object", properties: { appId: TEXT, encryptKey: TEXT } } } },
  };
  expect(search({}, { manifest }).proposal.hostConfig).toEqual({ channels: { sky: { appId: "probe-appId" } } });
});

test.each([
  ["works", {}],
  ["refuses an invented id", refuses("There is no such city")],
  [
    "is refused after its request",
    { calls: [{ outcome: throws("Invalid API key"), requests: [answered("https://api.example/")] }] },
  ],
  ["cannot be imported", throwsOnLoad("Cannot find package 'zod'", "not-loaded")],
])("a plugin that %s costs no further boot", (_, trial) => {
  expect(after(search({ apiKey: TEXT, language: TEXT }), trial)).toEqual({ isBest: true, goesOn: false });
});

test.each([
  [
    "invalid API key: key must start with sm_ prefix",
    { apiKey: expect.stringMatching(/^sm_/), baseUrl: "https://stand-in.invalid" },
  ],
  [
    "apiKey must be exactly 32 characters",
    { apiKey: expect.stringMatching(/^\w{32}$/), baseUrl: "https://stand-in.invalid" },
  ],
  ['Invalid base URL: "https://stand-in.invalid"', { apiKey: expect.any(String) }],
])("after %j a likelier value is tried", (detail, next) => {
  const found = search({ apiKey: TEXT, baseUrl: TEXT });
  expect(after(found, throwsOnLoad(detail)).goesOn).toBe(true);
  expect(found.proposal.pluginConfig).toEqual(next);
});

test("a made-up address never leads to an allowed host", () => {
  const manifest = { uiHints: { baseUrl: { placeholder: "https://crm.example" } } };
  const found = search({ baseUrl: TEXT }, { required: ["baseUrl"], manifest, allowHosts: ["crm.example"] });
  after(found, throwsOnLoad("baseUrl is invalid"));
  expect(found.proposal.pluginConfig.baseUrl).toBe("http://localhost:1987");
});

test("a setting that a tool asks for is added, and dropped again if it gets the tool no further", () => {
  const found = search({ folder: TEXT, language: TEXT });
  const unset = { manifest: { unsetSettings: ["folder"] }, ...refuses("Not configured: set folder") };
  after(found, unset);
  expect(found.proposal.pluginConfig).toEqual({ folder: "/scratch/weather" });
  expect(after(found, refuses("There is no such city"))).toEqual({ isBest: false, goesOn: false });
  expect(found.proposal.pluginConfig).toEqual({});
});

test("a text that nobody asked for is left out if it hides a tool, and one that the plugin needs stays", () => {
  const found = search({ team: TEXT, onlyGroups: TEXT, language: TEXT });
  const [tool] = subject().plugin.registration.tools;
  const trial = ({ team, onlyGroups }) => {
    const names = !team ? [] : onlyGroups ? ["forecast"] : ["forecast", "alerts"];
    return {
      calls: [],
      registration: { tools: names.map((name) => ({ ...tool, name })), settingsRead: ["team", "onlyGroups"] },
    };
  };
  const called = [];
  do called.push(found.needsCalls(subject(trial(found.proposal.pluginConfig)).plugin));
  while (after(found, trial(found.proposal.pluginConfig)).goesOn);
  expect(called).toEqual([true, true, false, true, false]);
  expect(found.proposal.pluginConfig).toEqual({ team: "probe-team", language: "probe-language" });
});

test("a failure to load is the plugin's own only if it is the same with nothing made up", () => {
  const outcome = (bare) => {
    const found = search({ apiKey: TEXT });
    let trials = 0;
    while (found.proposal.anyKey !== undefined && ++trials < 10) after(found, throwsOnLoad("The index is corrupt"));
    expect(trials).toBe(4);
    return after(found, throwsOnLoad(bare, "not-loaded"));
  };
  expect(outcome("The index is corrupt")).toEqual({ isBest: true, goesOn: false });
  expect(outcome("Cannot read properties of undefined")).toEqual({ isBest: false, goesOn: false });
});

test("under --strict a plugin that works as well without its optional key is judged without it", () => {
  const found = search({ apiKey: TEXT }, { prefersNone: true });
  expect(after(found).goesOn).toBe(true);
  expect(found.proposal.pluginConfig).toEqual({});
  expect(after(found)).toEqual({ isBest: true, goesOn: false });
});

test("a key and then an address that the plugin rejects are each replaced in turn", () => {
  const properties = { apiKey: TEXT, server: { type: "string", format: "uri" }, region: TEXT };
  const found = search(properties, { required: Object.keys(properties), allowHosts: ["127.0.0.1:5000"] });
  after(found, throwsOnLoad('register() threw: apiKey must start with "pk_live_"'));
  after(found, throwsOnLoad("register() threw: server must be on localhost"));
  expect(found.proposal.pluginConfig).toMatchObject({
    apiKey: expect.stringMatching(/^pk_live_/),
    server: expect.stringContaining("//localhost"),
  });
});

test("a made-up file that the plugin lists becomes a folder", () => {
  const found = search({ docsPath: TEXT }, { required: ["docsPath"] });
  const message = "ENOENT: no such file or directory, scandir '/scratch/weather/docs-path'";
  after(found, { calls: [{ caught: [{ message, byOwnCode: true }], outcome: throws("No documents") }] });
  expect(found.proposal.pluginConfig).toEqual({ docsPath: "/scratch/weather" });
});

test("a channel that is not set up gets what it names and who it is, and none of its other texts", () => {
  const properties = { botToken: TEXT, nick: TEXT, account: TEXT, responsePrefix: TEXT, webhookUrl: TEXT };
  const found = search({}, { manifest: { channelConfigs: { pager: { schema: { properties } } } } });
  const made = () => Object.keys(found.proposal.hostConfig.channels.pager).toSorted();
  const sending = (outcome) => ({
    calls: [],
    manifest: { declaredTools: [] },
    registration: { tools: [] },
    handlers: [{ kind: "channel", name: "pager/send", runs: [{ outcome }] }],
  });
  expect(made()).toEqual(["botToken"]);
  expect(after(found, sending({ kind: "threw", message: "Not configured: nick is missing" })).goesOn).toBe(true);
  expect(made()).toEqual(["account", "botToken", "nick"]);
  expect(after(found, sending({ kind: "returned", fields: {} }))).toEqual({ isBest: true, goesOn: false });
});

test.each([[{ overlayPath: "search", required: ["region"] }], [{ required: ["search.region"] }]])(
  "a signal %j that demands a setting of a section gets it there",
  (signal) => {
    const configSignals = [{ rootPath: "plugins.entries.weather.config", ...signal }];
    const section = { type: "object", properties: { region: TEXT, language: TEXT } };
    expect(first({ search: section }, { manifest: { toolMetadata: { forecast: { configSignals } } } })).toEqual({
      search: { region: "probe-region" },
    });
  },
);

test("a provider that rejects its key gets one of the form that it asks for", () => {
  const found = search({ apiKey: TEXT });
  const runs = [{ outcome: { kind: "threw", message: "apiKey must start with wk_" } }];
  const about = { manifest: { declaredTools: [] }, registration: { tools: [] } };
  after(found, { ...about, calls: [], handlers: [{ kind: "search", name: "attic", runs }] });
  expect(found.proposal.pluginConfig.apiKey).toMatch(/^wk_/);
});
