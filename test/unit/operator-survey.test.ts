import { expect, onTestFinished, test, vi } from "vitest";
import { offersTo } from "../../src/check/operator/offers.ts";
import { saysNoToolsRemain } from "../../src/hosts/openclaw/log.ts";
import { stackWith } from "./engine/stack.ts";

const NO_TOOLS = "No callable tools remain";

function surveyOfFailedTurn({ before, during }) {
  const log = [...before];
  const send = async () => {
    log.push(...during);
    throw new Error("internal error");
  };
  const stack = stackWith({ send, log: () => log }, { requests: [] });
  return offersTo(stack, { listingForm: "openai/direct", saysNoToolsRemain }, ["sales"]);
}

test("an agent has no tools if the host says so during its turn", async () => {
  expect(await surveyOfFailedTurn({ before: [], during: [NO_TOOLS] })).toEqual(new Map([["sales", []]]));
});

test("what the host said of an earlier agent does not explain a failed turn", async () => {
  // Each look at the clock takes a second of the wait for the log.
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += 1000));
  onTestFinished(() => clock.mockRestore());
  await expect(surveyOfFailedTurn({ before: [NO_TOOLS], during: ["the real cause"] })).rejects.toThrow(
    /"sales" ended before the model was asked.*the real cause/s,
  );
});
