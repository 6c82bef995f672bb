import { expect, test } from "vitest";
import { callControlPastHooks } from "../../../src/engine/control.ts";
import { FORM } from "../diagnosis/evidence.ts";
import { stackWith } from "./stack.ts";

/** The hooks run in order, and the first that blocks ends the chain. */
async function blamedAmong(hooks, { failsAnyway = false } = {}) {
  let [muted, blamed] = [[], []];
  const running = () => hooks.filter((name) => !muted.some((hook) => hook.name === name));
  const blockerAt = () => running().findIndex((name) => name.startsWith("blocks"));
  const handlers = {
    suspects: () =>
      running()
        .slice(0, blockerAt() + 1 || undefined)
        .map((name) => ({ plugin: "guard", name })),
    mute: (some) => (muted = some),
    blame: (some) => (blamed = some.map(({ name }) => name)),
  };
  const send = async ({ calls }) => {
    if (failsAnyway || blockerAt() >= 0) throw new Error("Blocked");
    return calls[0].args.echo;
  };
  const calls = ([{ tool, args }]) => [
    { id: "c1", name: tool, args, offered: true, result: { text: JSON.stringify(args) } },
  ];
  const answer = await callControlPastHooks(stackWith({ handlers, send }, { calls }), FORM);
  return { blamed, completed: "answer" in answer };
}

test("each hook that blocks is blamed, and none that only ran beside it", async () => {
  expect(await blamedAmong(["adds", "blocks first", "rewrites", "blocks too"])).toEqual({
    blamed: ["blocks first", "blocks too"],
    completed: true,
  });
});

test("no hook is blamed for a call that also fails without them", async () => {
  expect(await blamedAmong(["adds"], { failsAnyway: true })).toEqual({ blamed: [], completed: false });
});
