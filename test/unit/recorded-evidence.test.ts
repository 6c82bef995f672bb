import { describe, expect, test } from "vitest";
import { judgementOf } from "../gateway/project.ts";
import { explained as explainedHandlers, expected as withHandlers } from "../recorded/handlers.ts";
import { readRecording, replay } from "../recorded/replay.ts";
import { explained, faulty, healthy } from "../recorded/specimens.ts";
import { expected as keyed } from "../recorded/stand-in.ts";
import { errorsIn, reworded } from "../reworded/reword.ts";

/** What the engine and the kit put into an answer stays, since no translator changes that. */
const NOT_ITS_OWN = /(probe-\w+|undefined|\[object \w+\])/;

/** Each text that a tool or a handler gave, reworded wherever a witness has it. */
function withOtherAnswers(recorded) {
  const runs = [
    ...recorded.calls.flatMap(({ executions = [] }) => executions),
    ...recorded.calls.map(({ fuller }) => ({ outcome: { text: fuller?.answer }, crashes: [] })),
    ...(recorded.plugin.handlers ?? []).flatMap((handler) => handler.runs),
  ];
  const answers = runs.flatMap(({ outcome = {}, crashes }) =>
    [outcome.text, outcome.message, ...Object.values(outcome.fields ?? {})].filter(
      (text) => /^[\w-]+:? [^"{\n]*$/.test(text) && !crashes.some(({ message }) => text.includes(message)),
    ),
  );
  const longestFirst = answers.toSorted((a, b) => b.length - a.length);
  const translated = (text) =>
    text
      .split(NOT_ITS_OWN)
      .map((part, index) => (index % 2 ? part : reworded(part, "")))
      .join("");
  return JSON.parse(JSON.stringify(recorded), (key, value) => {
    const answer = typeof value === "string" && key !== "callId" && longestFirst.find((text) => value.includes(text));
    return answer ? value.replaceAll(answer, () => translated(answer)) : value;
  });
}

describe.each([
  ["specimens", { ...faulty, ...healthy }],
  ["stand-in", keyed],
  ["handlers", withHandlers],
])("the evidence of a real run on %s", (name, expected) => {
  const recording = readRecording(name);

  test("has every plugin", () => {
    expect(new Set(recording.map(({ plugin }) => plugin.id))).toEqual(new Set(Object.keys(expected)));
  });

  test("has the same errors with every answer in other words", () => {
    const changed = recording.map(withOtherAnswers);
    expect(changed).not.toEqual(recording);
    expect(errorsIn(changed.map(replay))).toEqual(errorsIn(recording.map(replay)));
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
  expect(findings.filter(({ tool, handler }) => (handler?.name ?? tool) === name)).toContainEqual(
    expect.objectContaining({ message: expect.stringMatching(message), fix: expect.stringMatching(fix) }),
  );
});
