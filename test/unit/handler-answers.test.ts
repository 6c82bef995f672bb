import { expect, test } from "vitest";
import { lostAnswer, lostFromPrompt } from "../../src/hosts/openclaw/handlers/answers.ts";

// The words are those of OpenClaw 2026.9.6.
const NO_REPLY = { text: "⚠️ OpenClaw couldn't produce or deliver a reply. Please try again." };

test.each([{ "": "✅" }, { message: "Sunny", items: "[]" }, { type: "reply", content: "Sunny" }])(
  "a command's answer %j is lost, if the host says that it has no reply",
  (fields) => expect(lostAnswer("command", { fields }, NO_REPLY)).toMatchObject({ kind: "not-a-reply" }),
);

test("a list of allowed tools is not meant for the prompt", () => {
  expect(lostFromPrompt("before_prompt_build", { fields: { toolsAllow: '["read"]' } }, "")).toBeUndefined();
  expect(lostFromPrompt("before_prompt_build", { fields: { context: "Oslo" } }, "")).toMatchObject({
    field: "context",
  });
});
