import { expect, test, vi } from "vitest";
import { offersTo } from "../../src/check/operator/offers.ts";
import { runTurn } from "../../src/engine/turn.ts";

vi.mock("../../src/engine/turn.ts");
vi.mock("../../src/engine/change.ts");

const NO_TOOLS = "No callable tools remain";

function surveyOfFailedTurn({ before, during }) {
  const log = [...before];
  vi.mocked(runTurn).mockImplementation(async () => {
    log.push(...during);
    return { requests: [], calls: [], end: { kind: "failed", error: "internal error", logTail: log } };
  });
  return offersTo({ gateway: { log: () => log } }, ["sales"]);
}

test("an agent has no tools if the host says so during its turn", async () => {
  expect(await surveyOfFailedTurn({ before: [], during: [NO_TOOLS] })).toEqual(new Map([["sales", []]]));
});

test("what the host said of an earlier agent does not explain a failed turn", async () => {
  await expect(surveyOfFailedTurn({ before: [NO_TOOLS], during: ["the real cause"] })).rejects.toThrow(
    /"sales" ended before the model was asked.*the real cause/s,
  );
});
