import { describe, expect, test } from "vitest";
import { Tallies } from "../../src/diagnosis/tally.ts";
import { nameRules } from "../../src/rules/reach.ts";
import { pluginOf, reportFrom, withTools } from "./diagnosis/runs.ts";
import { agentsOf } from "../../src/hosts/openclaw/operator/agents.ts";
import { rulesAgainst } from "../../src/hosts/openclaw/operator/plugin-rules.ts";
import { operatorSchema } from "../../src/hosts/openclaw/operator/schema.ts";
import { admission, globalTools } from "../../src/hosts/openclaw/operator/sections.ts";
import { ownPolicy, trialsFor } from "../../src/hosts/openclaw/operator/trials.ts";
import { readPlugin } from "../../src/hosts/openclaw/plugins/source.ts";
import { CONTROL_TOOL } from "../../src/hosts/openclaw/recorder/protocol.ts";
import { reachIn, surveyPolicy } from "../../src/hosts/openclaw/operator/survey.ts";

const plugin = readPlugin("test/specimens/healthy/optional");

function findingOn(reaches) {
  const tallies = new Tallies();
  tallies.of("weather", "t").reaches = reaches;
  return pluginOf(reportFrom(withTools(["t"]), tallies, { undispatched: "ignored" })).findings[0];
}

function setting(global: object, own: object) {
  const config = operatorSchema.parse({ tools: global, agents: { entries: { a: { tools: own } } } });
  return { plugins: [plugin], tools: config.tools, agents: agentsOf(config, "/installation") };
}

/** What the agent gets of a tool "t" that the whole policy hides, and that the given trials hid. */
function reachWith(global: object, own: object, hiding: string[]) {
  const offers = (offered: boolean) => new Map([["a", offered ? ["t"] : []]]);
  const installed = setting(global, own);
  const trials = trialsFor(installed.agents[0], installed).map((trial) => {
    const [kind] = Object.keys(trial.tools).filter((key) => key !== "alsoAllow");
    return { ...trial, agent: "a", offered: hiding.includes(kind ?? "optional") ? [] : ["t"] };
  });
  return reachIn({ open: offers(true), trials, own: offers(false) }, "a", "t");
}

describe("naming the rule", () => {
  test("a denial is information, whatever else hides the tool", () => {
    const reach = reachWith({ profile: "coding" }, { deny: ["t"] }, ["profile", "deny"]);
    expect(nameRules(reach.hiddenBy)).toBe("agents.entries.a.tools.deny");
    expect(findingOn([reach])).toBeUndefined();
  });

  test.each([
    [{ profile: "coding" }, {}, ["profile", "optional"], 'add "t" to tools.alsoAllow;'],
    [{ profile: "coding" }, { alsoAllow: ["x"] }, ["profile"], 'add "t" to agents.entries.a.tools.alsoAllow;'],
    [
      { allow: ["x"] },
      { allow: ["x"] },
      ["allow"],
      'add "t" to tools.allow, and add "t" to agents.entries.a.tools.allow;',
    ],
    [
      { allow: ["t"] },
      { profile: "coding", allow: ["t"] },
      ["profile"],
      'set agents.entries.a.tools.profile to "full";',
    ],
    [{}, {}, ["optional"], 'add "t" to agents.entries.a.tools.alsoAllow;'],
    [{}, {}, [], "name it in each allow list"],
  ])("%j with %j has a fix that the host accepts", (global, own, hiding, fix) => {
    expect(findingOn([reachWith(global, own, hiding)])).toMatchObject({
      code: "not-offered",
      fix: expect.stringContaining(fix),
    });
  });

  test("agents with rules of different kinds are tried under one config", async () => {
    const entries = { a: { tools: { deny: ["t"] } }, b: { tools: { profile: "minimal" } }, c: {} };
    const config = operatorSchema.parse({ agents: { entries } });
    const installed = { plugins: [plugin], tools: config.tools, agents: agentsOf(config, "/installation") };
    const open = new Map(Object.keys(entries).map((id) => [id, ["t"]]));
    const asked: string[][] = [];

    const survey = await surveyPolicy(installed, { open, tools: ["t"] }, async ({ agents }, ids) => {
      asked.push(ids);
      return new Map(ids.map((id) => [id, (agents[id].deny ?? agents[id].profile) ? [] : ["t"]]));
    });

    expect(asked).toEqual([["a", "b", "c"], ["a", "b"], []]);
    expect(["a", "b", "c"].map((id) => nameRules(reachIn(survey, id, "t").hiddenBy))).toEqual([
      "agents.entries.a.tools.deny",
      'agents.entries.b.tools.profile "minimal"',
      "",
    ]);
  });

  test("one agent that gets the tool is enough", () => {
    const other = { agent: "b", offered: true, hiddenBy: [] };
    expect(findingOn([reachWith({}, {}, ["optional"]), other])).toBeUndefined();
  });
});

describe("the scratch config", () => {
  const rules = (plugins: object) => operatorSchema.parse({ plugins }).plugins;

  test("the control tool joins a global allow list, and makes none", () => {
    const under = (allow: string[]) =>
      globalTools({ policy: { global: { allow }, agents: {} }, pluginRules: rules({}) });
    expect(under(["x"]).allow).toEqual(["x", CONTROL_TOOL]);
    expect(under([]).allow).toEqual([]);
  });

  test("a global denial moves to the agents only if it covers the control tool", () => {
    const denying = setting({ deny: ["*"] }, { deny: ["x"] });
    expect(ownPolicy(denying, false)).toEqual({ global: { deny: ["*"] }, agents: { a: { deny: ["x"] } } });
    expect(ownPolicy(denying, true)).toEqual({ global: {}, agents: { a: { deny: ["*", "x"] } } });
  });

  test("rules about absent plugins are dropped, and no entry is made up", () => {
    const pluginRules = rules({ allow: ["a", "gone"], deny: ["B"], slots: { memory: "gone" }, entries: { gone: {} } });
    expect(admission({ pluginRules, policy: { global: {}, agents: {} } }, ["a", "b"], {})).toEqual({
      allow: ["a"],
      deny: ["b"],
      slots: {},
      entries: {},
    });
  });

  test.each([
    [{}, []],
    [{ enabled: false }, [{ name: "plugins.enabled: false" }]],
    [{ deny: ["optional"] }, [{ name: "plugins.deny" }]],
    [
      { allow: ["other"] },
      [{ name: "plugins.allow", cause: { kind: "not-listed", item: "optional", list: "plugins.allow" } }],
    ],
  ])("the rules against a plugin under %j", (plugins, expected) => {
    expect(rulesAgainst(plugin, rules(plugins))).toMatchObject(expected);
  });
});
