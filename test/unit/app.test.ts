import { describe, expect, test, vi } from "vitest";
import { AppAgents, toolsUnder } from "../../src/hosts/openclaw/app/agents.ts";
import { AppAudit } from "../../src/hosts/openclaw/app/audit.ts";
import { throughApp } from "../../src/hosts/openclaw/app/session.ts";
import { untilTurnEnds } from "../../src/hosts/openclaw/app/turn.ts";
import { runningStackOf } from "../../src/settings/attachment.ts";

const plugins = [
  { id: "crm", declaredTools: ["crm_find", "crm_save"] },
  { id: "mail", declaredTools: ["send"] },
  { id: "hooks" },
];
const settings = { timeoutSeconds: 0.05, stability: { deadlineSeconds: 0.1 } };
const planOf = (agents) => ({ run: { settings }, plugins, setup: { agents, pluginConfig: {} } });
const never = () => new Promise(() => {});

test.each([
  [{}, ["crm_find", "crm_save", "send"]],
  [{ deny: ["crm"] }, ["send"]],
  [{ allow: ["crm_*"], deny: ["*_save"] }, ["crm_find"]],
  [{ allow: ["mail", "send", "memory_get"] }, ["send", "memory_get"]],
  [{ allow: ["hooks", "other_*", "crm.find*"] }, []],
])("the policy %j grants %j", (policy, tools) => {
  expect(toolsUnder(policy, plugins)).toEqual(tools);
});

test.each([
  [{}, "set DISPATCH_PROBE_MODEL_URL"],
  [{ DISPATCH_PROBE_GATEWAY_URL: "http://127.0.0.1:1" }, "cannot also attach"],
])("an app with the variables %j is a mistake", (variables, complaint) => {
  expect(() => runningStackOf(variables, { send() {} })).toThrow(complaint);
});

describe("a turn", () => {
  const turn = (sending, ...steps) =>
    untilTurnEnds(
      sending,
      async () => (steps.length > 1 ? steps.shift() : steps[0]),
      settings,
      new AbortController().signal,
    );
  const [UNASKED, CALLING, ENDED] = [0, 1, 2].map((requests) => ({ requests, hasEnded: requests === 2 }));

  test("gives what send returns after its end, and nothing that came before", async () => {
    expect(await turn(Promise.resolve("Done."), ENDED)).toBe("Done.");
    expect(await turn(Promise.resolve("message-17"), CALLING, ENDED)).toBe("");
  });

  test.each([
    [
      () => Promise.resolve("No credit"),
      UNASKED,
      /waited 0.1 s for the message to reach the model.*answered: No credit/,
    ],
    [() => Promise.resolve(), CALLING, /waited 0.05 s for the tool's result to reach the model\.$/],
    [never, ENDED, /waited 0.05 s for send to return, although the model has replied/],
    [() => Promise.reject(new Error("401")), UNASKED, /send failed: 401/],
  ])("that does not end says why (%#)", async (send, progress, complaint) => {
    await expect(turn(send(), progress)).rejects.toThrow(complaint);
  });
});

describe("agents", () => {
  test("are undone once, the latest first, and one that stays is named", async () => {
    const undone = [];
    const undo = (name) => (undone.push(name) === 1 ? Promise.reject(new Error("409")) : undefined);
    const plan = planOf({ first: {}, found: {}, last: {} });
    const agents = new AppAgents(
      { ensureAgent: (id) => ({ id, undo: id === "found" ? undefined : () => undo(id) }) },
      plan,
    );
    await agents.change(plan.setup);

    await expect(agents.takeBack()).rejects.toThrow(/still has .* "last".*409/);
    await agents.takeBack();
    expect(undone).toEqual(["last", "first"]);
  });

  test("that are being made as the run ends are undone, and no more are made", async () => {
    const [undo, plan] = [vi.fn(), planOf({ first: {}, second: {} })];
    let takingBack: Promise<void> | undefined;
    const ensureAgent = vi.fn(async (id) => ((takingBack = agents.takeBack()), { id, undo }));
    const agents = new AppAgents({ ensureAgent }, plan);

    await agents.change(plan.setup);
    await takingBack;
    expect([ensureAgent.mock.calls.length, undo.mock.calls.length]).toEqual([1, 1]);
  });

  test.each([
    [never, "ensureAgent did not return within 0.1 s"],
    [() => ({ id: 7 }), /what the app's ensureAgent returned.*\n.*id/],
  ])("need an answer with an id (%#)", async (ensureAgent, complaint) => {
    const plan = planOf({ first: {} });
    await expect(new AppAgents({ ensureAgent }, plan).change(plan.setup)).rejects.toThrow(complaint);
  });
});

describe("the rows of a call", () => {
  const row = (outcome, callId?, tool = "send") => ({ tool, outcome, callId });

  test.each([
    ["have its tool and id", [], [row("failure", "c1"), row("failure", "c2", "tool_call"), row("success", "c2")]],
    ["may have the inner id of Tool Search", [], [row("success", "tool_search_code:c2:send:1")]],
    ["with no id are those that are new", [row("success"), row("failure")], [row("success")]],
  ])("%s", async (_how, earlier, added) => {
    const rows = [...earlier];
    const audit = new AppAudit({ audit: () => rows }, { settings });
    await audit.beforeCall("send", "c2");
    rows.push(...added);
    expect(await audit.rowsOf("send", "c2", "first")).toMatchObject([{ outcome: "success" }]);
  });
});

// The words are those of OpenClaw 2026.9.6.
test.each([
  ["Tool call blocked by plugin hook", false, 0],
  ["Tool call blocked because before_tool_call hook failed", true, 0],
  ['Tool "openclaw:mail:send" was blocked before execution: Not on Sundays', true, 0],
  ["Plugin approval unavailable (no approval route)", true, 0],
  ["Error: Approval cancelled (run aborted)", true, 0],
  ["Denied by user 17, says the record", false, 1],
])("after the result %j, with the mark of an error %j, the tool has run %i times", async (text, isHostError, runs) => {
  const session = await throughApp({ send() {} }).start(planOf({}));
  const [{ hooks }] = await session.observe([{ id: "c1", name: "send", offered: true, result: { text, isHostError } }]);
  expect(hooks.before).toBe(runs);
});
