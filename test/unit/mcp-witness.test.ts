import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Witness } from "../../src/mcp/witness.ts";

const TIMEOUT_MS = 1000;
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const targetsOf = ({ denials }) => denials.map(({ target }) => target);

function witnessed() {
  const refusals: string[] = [];
  const peer = { end: vi.fn() };
  const witness = new Witness({
    timeoutMs: TIMEOUT_MS,
    outputSchemaOf: () => undefined,
    announce: async () => undefined,
    newDenials: () => refusals.splice(0).map((target) => ({ act: "connect", target })),
  });
  const call = async (name: string, { refused = [] as string[], hangs = false } = {}) => {
    witness.request({ id: name, method: "tools/call", params: { name } }, { peer, forward: () => true, answer() {} });
    await vi.advanceTimersByTimeAsync(0);
    refusals.push(...refused);
    if (hangs) await vi.advanceTimersByTimeAsync(TIMEOUT_MS);
    else await witness.response({ id: name, result: { content: [] } }, peer);
    return witness.calls.at(-1)!;
  };
  return { call, peer, refusals, witness };
}

test("a refusal by the guard belongs to its own call, and excuses no neighbour", async () => {
  const { call } = witnessed();
  const refused = ["api.example:443"];
  const calls = [await call("a", { refused }), await call("b", { hangs: true }), await call("c", { refused })];
  expect(calls.map(targetsOf)).toEqual([refused, [], refused]);
});

test("a refusal outside any call concerns only a call that never ends", async () => {
  const { call, refusals } = witnessed();
  refusals.push("db.example:5432");
  expect(targetsOf(await call("a"))).toEqual([]);
  expect(targetsOf(await call("b", { hangs: true }))).toEqual(["db.example:5432"]);
});

test("a second hang is blamed only if the server has answered since the first", async () => {
  const { call, peer } = witnessed();
  await call("a", { hangs: true });
  await call("b");
  expect((await call("c", { hangs: true })).disruption).toMatchObject({ kind: "hung" });
  expect(peer.end).not.toHaveBeenCalled();

  const heldUp = await call("d", { hangs: true });
  expect([heldUp.disruption, heldUp.wasHeldUp]).toEqual([undefined, true]);
  expect(peer.end).toHaveBeenCalledOnce();
});

test("a line of a JSON log that has the call's id is not its answer", async () => {
  const { witness, peer } = witnessed();
  witness.request({ id: 3, method: "tools/call", params: { name: "a" } }, { peer, forward: () => true, answer() {} });
  await vi.advanceTimersByTimeAsync(0);
  await witness.response({ id: 3, level: "info", error: "the cache is cold" }, peer);
  await witness.response({ jsonrpc: "2.0", id: 3, result: { content: [{ type: "text", text: "found" }] } }, peer);
  expect(witness.calls).toMatchObject([{ outcome: { text: "found", loss: undefined } }]);
});

test("calls whose time on the host has passed as they waited for another are not blamed, nor made late", async () => {
  const { witness, peer } = witnessed();
  const forwarded: unknown[] = [];
  const send = (message) =>
    witness.request(message, { peer, forward: () => forwarded.push(message.id) > 0, answer() {} });
  const cancel = (requestId) => send({ method: "notifications/cancelled", params: { requestId } });
  for (const id of ["a", "b", "c"]) send({ id, method: "tools/call", params: { name: id } });
  await vi.advanceTimersByTimeAsync(600);
  await witness.response({ id: "a", result: { content: [] } }, peer);
  await vi.advanceTimersByTimeAsync(300);
  for (const id of ["b", "c"]) cancel(id);
  await vi.advanceTimersByTimeAsync(0);

  expect(witness.calls.map(({ wasHeldUp, disruption }) => wasHeldUp ?? disruption)).toEqual([undefined, true, true]);
  expect(forwarded).not.toContain("c");

  send({ id: "d", method: "tools/call", params: { name: "d" } });
  await vi.advanceTimersByTimeAsync(900);
  cancel("d");
  await vi.advanceTimersByTimeAsync(0);
  expect(witness.calls.at(-1)?.disruption).toEqual({ kind: "hung", afterMs: 900 });
});
