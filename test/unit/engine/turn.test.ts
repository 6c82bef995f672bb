import { describe, expect, onTestFinished, test, vi } from "vitest";
import { callControl } from "../../../src/engine/control.ts";
import { isHostDown, recover } from "../../../src/engine/recovery.ts";
import { runTurn } from "../../../src/engine/turn.ts";
import { FORM } from "../diagnosis/evidence.ts";
import { stackWith, witnessed } from "./stack.ts";

const asScripted = (scripted) => scripted.map(({ tool, args }) => ({ id: tool, name: tool, args, offered: true }));
const request = { form: FORM, calls: ["first", "second"].map((tool) => ({ tool, args: {} })) };
const disruptions = ({ calls }) => calls.map(({ disruption }) => disruption?.kind);
const overdue = (tool, rest) => ({ callId: tool, tool, startedAt: 0, yielded: true, hasSettled: false, ...rest });
const running =
  (...runs) =>
  () => ({ phase: "ready", runs });
const never = () => new Promise(() => {});

describe("a turn", () => {
  test("holds a hang against the call that has not settled", async () => {
    const state = running(overdue("first", { hasSettled: true }), overdue("second"));
    const turn = await runTurn(stackWith({ send: never, state }, { calls: asScripted }), request);
    expect(turn.end).toMatchObject({ kind: "hung", frozen: false });
    expect(disruptions(turn)).toEqual([undefined, "hung"]);
  });

  test("holds a blocked host against the call that never yielded, and not those that it starved", async () => {
    const state = running(overdue("first", { yielded: false }), overdue("second"));
    const session = { send: never, state, isResponsive: async () => false };
    expect(disruptions(await runTurn(stackWith(session, { calls: asScripted }), request))).toEqual(["hung", undefined]);
  });

  test("gives up a host that a hung call keeps busy, so that it starves no later call", async () => {
    vi.useFakeTimers({ toFake: ["performance"] });
    onTestFinished(() => vi.useRealTimers());
    const state = () => (vi.advanceTimersByTime(3000), { phase: "busy", runs: [overdue("second")] });
    const session = { send: never, state };
    const turn = await runTurn(stackWith(session, { calls: asScripted }), request);
    expect(isHostDown(turn.end)).toBe(true);
    expect(disruptions(turn)).toEqual([undefined, "hung"]);
  });

  test("blames neither of two late calls on a busy host, since one may have starved the other", async () => {
    let restsAt = Infinity;
    const state = () => ({
      phase: Date.now() < restsAt ? "busy" : "ready",
      runs: [overdue("first"), overdue("second")],
    });
    const session = { send: never, state, isResponsive: async () => ((restsAt = Date.now() + 500), true) };
    const turn = await runTurn(stackWith(session, { calls: asScripted }), request);
    expect(isHostDown(turn.end)).toBe(false);
    expect(recover(request.calls, turn, new Set(), false)).toMatchObject({
      done: new Map(),
      again: request.calls.map((call) => [call]),
    });
  });

  test("holds the host's end against the call that ended it", async () => {
    const session = {
      send: () => Promise.reject(new Error("socket hang up")),
      state: () => ({
        phase: "ended",
        culprit: { call: { tool: "second", callId: "second" }, detail: "process.exit(3)" },
      }),
    };
    const turn = await runTurn(stackWith(session, { calls: asScripted }), request);
    expect(disruptions(turn)).toEqual([undefined, "host-crashed"]);
  });

  test("holds the host's end against no call if the timer of an earlier one to the same tool caused it", async () => {
    const state = () => ({ phase: "ended", culprit: { call: { tool: "second", callId: "earlier" } } });
    const session = { send: () => Promise.reject(new Error("socket hang up")), state };
    expect(disruptions(await runTurn(stackWith(session, { calls: asScripted }), request))).toEqual([
      undefined,
      undefined,
    ]);
  });

  test("gives no evidence if a service has died, though the agent replied", async () => {
    const stack = stackWith({}, { calls: asScripted });
    stack.resources.services.assertRunning = () => Promise.reject(new Error("The service is gone."));
    await expect(runTurn(stack, request)).rejects.toThrow("The service is gone.");
  });

  test("gives no evidence from another form than was asked for", async () => {
    const stack = stackWith({}, { calls: asScripted, requests: [{ form: "ollama/direct" }] });
    await expect(runTurn(stack, request)).rejects.toThrow("used the form ollama/direct, not openai/direct");
  });

  test("takes a password among a probe's arguments for a secret", async () => {
    const stack = stackWith();
    await runTurn(stack, { form: FORM, calls: [{ tool: "login", args: { password: "hunter22-long" } }] });
    expect(stack.resources.secrets.list()).toMatchObject([
      { value: "hunter22-long", source: "argument login.password" },
    ]);
  });
});

describe("the control tool", () => {
  function control({ offered = true, answer = (args) => args, audit = [{ outcome: "success" }], reply } = {}) {
    let text;
    const stack = stackWith(
      { send: async () => reply ?? text, observe: async () => [witnessed({ audit })] },
      { calls: () => [{ id: "1", name: "control", args: {}, offered, result: { text } }] },
    );
    stack.resources.model.register = async (_turn, { calls: [{ args }] }) => void (text = JSON.stringify(answer(args)));
    return callControl(stack, FORM);
  }

  test("gives its answer", async () => {
    expect(await control()).toEqual({ answer: { echo: expect.any(String) } });
  });

  test.each([
    [{ offered: false }, "was not offered"],
    [{ answer: () => ({ echo: "of an earlier turn" }) }, "of an earlier turn"],
    [{ audit: [] }, "the audit log has no success"],
    [{ reply: "Hello." }, "is not in the reply"],
  ])("needs every witness: %j", async (fault, problem) => {
    expect(await control(fault)).toEqual({ problem: expect.stringContaining(problem) });
  });
});
