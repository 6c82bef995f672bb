import { describe, expect, test } from "vitest";
import { judgementOf } from "../gateway/project.ts";
import { explained as explainedHandlers, expected as withHandlers } from "../recorded/handlers.ts";
import { readRecording, replay } from "../recorded/replay.ts";
import { explained, faulty, healthy } from "../recorded/specimens.ts";
import { expected as keyed } from "../recorded/stand-in.ts";

describe.each([
  ["specimens", { ...faulty, ...healthy }],
  ["stand-in", keyed],
  ["handlers", withHandlers],
])("the evidence of a real run on %s", (name, expected) => {
  const recording = readRecording(name);

  test("has every plugin", () => {
    expect(new Set(recording.map(({ plugin }) => plugin.id))).toEqual(new Set(Object.keys(expected)));
  });

  test.each(Object.entries(expected))("judges %s", (id, judgement) => {
    expect(judgementOf(replay(recording.find(({ plugin }) => plugin.id === id)))).toEqual(judgement);
  });
});

test.each(explained)("recorded evidence gives the cause and the fix for %s", (id, message, fix) => {
  const [finding] = replay(readRecording("specimens").find(({ plugin }) => plugin.id === id)).findings;
  expect(finding).toMatchObject({ message: expect.stringMatching(message), fix: expect.stringMatching(fix) });
});

test.each(explainedHandlers)("recorded evidence gives the cause and the fix for %s › %s", (id, name, message, fix) => {
  const { findings } = replay(readRecording("handlers").find(({ plugin }) => plugin.id === id));
  expect(findings.find(({ tool, handler }) => (handler?.name ?? tool) === name)).toMatchObject({
    message: expect.stringMatching(message),
    fix: expect.stringMatching(fix),
  });
});
