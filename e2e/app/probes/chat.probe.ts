import { expect, test } from "./fixtures.ts";

test("of the built-in tools, an agent is offered session_status but no shell", async ({ probe }) => {
  expect(await probe.isOffered("session_status")).toBe(true);
  expect(await probe.isOffered("exec")).toBe(false);
});

for (const [fault, sentence] of [
  ["error", "The assistant could not answer. Try again."],
  ["rate-limit", "The assistant is busy. Try again in a minute."],
  ["stall", "The assistant did not finish its answer. Try again."],
  ["broken-stream", "The assistant did not finish its answer. Try again."],
] as const) {
  test(`the model's ${fault} reaches the user as a sentence, and the next message works`, async ({ probe, unique }) => {
    expect((await probe.fault(fault)).reply).toBe(sentence);
    expect(await probe("pinchy_save_user_context", { user: unique, content: "Is patient." })).toHaveDispatched();
  });
}
