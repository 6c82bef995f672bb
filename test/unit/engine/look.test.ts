import { expect, test, vi } from "vitest";
import { runLookingTurn } from "../../../src/engine/look.ts";
import { KitError } from "../../../src/system/errors.ts";
import { FORM } from "../diagnosis/evidence.ts";
import { stackWith } from "./stack.ts";

function lookWhenMissed(times: number) {
  const send = vi.fn(async () => "Done.");
  const servers = {
    sharedConversation: () => "shared",
    missed: () => (send.mock.calls.length <= times ? ["sky"] : []),
  };
  return { send, turn: runLookingTurn(stackWith({ send, servers }), { form: FORM }) };
}

test("a look counts only once the host has waited for every server", async () => {
  const { send, turn } = lookWhenMissed(2);
  await turn;
  expect(send).toHaveBeenCalledTimes(3);
});

test("a host that always misses a punctual server is trouble of the run, and no fault of the server", async () => {
  const { turn } = lookWhenMissed(Infinity);
  await expect(turn).rejects.toThrow(KitError);
  await expect(turn).rejects.toThrow(/"sky".*less busy/);
});
