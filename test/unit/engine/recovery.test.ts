import { expect, test } from "vitest";
import { recover } from "../../../src/engine/recovery.ts";

const [first, second] = [{ tool: "first" }, { tool: "second" }];
const ran = (call, rest) => ({ ...call, executions: [{}], model: {}, ...rest });
const ended = { kind: "host-ended", error: "It exited with status 1." };

test("a call that is seen to end the host is judged, and the others are made again", () => {
  const calls = [ran(first), ran(second, { disruption: { kind: "host-crashed" } })];
  const { done, again } = recover([first, second], { calls, end: ended }, new Set(), false);
  expect([[...done.keys()], again]).toEqual([[second], [[first]]]);
});

test("an unexplained end is held against a call only once it happens again with that call alone", () => {
  const suspects = new Set();
  const endWith = (...planned) =>
    recover(planned, { calls: planned.map((call) => ran(call)), end: ended }, suspects, false);

  expect(endWith(first)).toEqual({ done: new Map(), again: [[first]], unexplained: ended.error });
  expect(endWith(first, second)).toMatchObject({ done: new Map(), again: [[first], [second]] });
  expect(endWith(first).done.get(first).disruption).toEqual({ kind: "host-crashed", detail: ended.error });
});

test("an end that something else was blamed for costs no call its verdict", () => {
  const turn = { calls: [ran(first)], end: ended };
  expect(recover([first], turn, new Set([first]), true)).toEqual({ done: new Map(), again: [[first]] });
});

test("an end while no tool ran, or a reply with no call, is the kit's failure", () => {
  const idle = { calls: [ran(first, { executions: [] })], end: ended };
  expect(() => recover([first], idle, new Set(), false)).toThrow(ended.error);
  const unasked = { calls: [], end: { kind: "replied", reply: "Hello." } };
  expect(() => recover([first], unasked, new Set(), false)).toThrow("before the model was asked");
});
