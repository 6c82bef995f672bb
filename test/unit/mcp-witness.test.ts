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
    refusals: () => refusals.map((target) => ({ act: "connect", target })),
  });
  const call = async (name: string, { refused = [] as string[], hangs = false } = {}) => {
    witness.request({ id: name, method: "tools/call", params: { name } }, { peer, forward: () => true, answer() {} });
    await vi.advanceTimersByTimeAsync(0);
    refusals.push(...refused);
    if (hangs) await vi.advanceTimersByTimeAsync(TIMEOUT_MS);
    else witness.response({ id: name, result: { content: [] } }, peer);
    return witness.calls.at(-1)!;
  };
  return { call, peer, refusals };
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
