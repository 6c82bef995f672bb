import { expect, test } from "vitest";
import { call, heard, judged, says, subject } from "./evidence.ts";

const run = (form, text, { reads = ["city"], kind = form === "tool" ? "input-in-kwargs" : "input-in-text" } = {}) => {
  const made = call({ form, reads, outcome: says(text), model: heard(text) });
  made.executions[0].handover = { carried: ["city"], cause: { kind } };
  return made;
};
const inText = (text) => [run("markdown", text), run("xml", text)];
const unread = { reads: [] };

test.each([
  ["never read natively", [...inText("Saved."), run("tool", "Saved.", unread)], "error in tool"],
  ["only logged", [...inText("Saved: probe-city"), run("tool", "Saved: ")], "error in tool"],
  ["only logged, in other words", [...inText("probe-city notiert"), run("tool", " notiert")], "error in tool"],
  [
    "left joined",
    [run("markdown", "Planned."), run("xml", "Name two.", { kind: "words-joined" }), run("tool", "Planned.")],
    "error in xml",
  ],
  [
    "unread, and not declared",
    [...inText("Done."), run("tool", "Done.", { ...unread, kind: "no-parameters" })],
    "warning in tool",
  ],
  ["unread in the only form", [run("tool", "Saved.", unread)], "warning in tool"],
  ["used in each form", [...inText("Saved probe-city."), run("tool", "Saved probe-city.")], undefined],
  [
    "known after the first call",
    [
      run("markdown", "Added probe-city."),
      run("xml", "Added before.", { kind: "words-joined" }),
      run("tool", "Added before."),
    ],
    undefined,
  ],
])("input that is %s", (_, calls, expected) => {
  const { findings } = judged(subject(), calls, { forms: calls.map(({ form }) => form) });
  const found = findings.find(({ code }) => code === "arguments-ignored");

  expect(found && `${found.severity} in ${found.forms.join()}`).toBe(expected);
});
