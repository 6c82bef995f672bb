import { describe, expect, test } from "vitest";
import { chatRequest } from "../../../src/model/conversation.ts";
import { Script } from "../../../src/model/script.ts";
import { turnTag } from "../../../src/model/triggers.ts";
import { runIdIn, runMark } from "../../../src/audit/run-mark.ts";
import { hostCall } from "../../../src/hosts/openclaw/call-ids.ts";
import { isSameCall } from "../../../src/hosts/session.ts";
import { openClawDialect } from "../../../src/hosts/openclaw/dialect.ts";

/** The model's evidence for calls to `find` and `list`, given the messages that follow its first answer. */
function evidenceAfter(offered, followers) {
  const script = new Script({ dialect: openClawDialect, triggers: {}, standing: [] });
  script.register("t", { calls: [{ tool: "find" }, { tool: "list" }] });
  const tools = offered.map((name) => ({ function: { name, parameters: { properties: { code: {} } } } }));
  const ask = (...more) => {
    const messages = [{ role: "user", content: turnTag("t") }, ...more];
    return script.answer(chatRequest.parse({ model: "fake", tools, messages }), "openai");
  };
  const answer = ask(...followers(ask().toolCalls));
  return { answer, calls: script.take("t").calls };
}

const echo = (...calls) => ({
  role: "assistant",
  tool_calls: calls.map(({ id, name, args }) => ({ id, function: { name, arguments: args } })),
});
const result = ({ id }, value) => ({
  role: "tool",
  tool_call_id: id,
  content: typeof value === "string" ? value : JSON.stringify(value),
});
const texts = ({ calls }) => calls.map((call) => call.result?.text);

describe("with tools offered directly", () => {
  const after = (followers) => texts(evidenceAfter(["find", "list"], followers));

  test("a lost result is no result, unlike an empty one", () => {
    expect(after(([find, list]) => [echo(find, list), result(list, "")])).toEqual([undefined, ""]);
  });

  test.each([
    "No result provided",
    "[openclaw] missing tool result in session history; inserted synthetic error result for transcript repair.",
  ])("the host's filler %j is no result", (filler) => {
    expect(after(([find, list]) => [echo(find, list), result(find, filler), result(list, "listed")])).toEqual([
      undefined,
      "listed",
    ]);
  });

  test("a call that is missing from the history does not take its neighbour's result", () => {
    expect(after(([, list]) => [echo(list), result(list, "listed")])).toEqual([undefined, "listed"]);
  });

  test("rewritten ids change nothing", () => {
    const renamed = (calls) => calls.map((call, index) => ({ ...call, id: `other${index}` }));
    expect(
      after((calls) => [echo(...renamed(calls)), ...renamed(calls).map((call) => result(call, call.name))]),
    ).toEqual(["find", "list"]);
  });

  test("results with no id go by their tool's name", () => {
    const named = (name) => ({ role: "tool", tool_name: name, content: name });
    expect(after((calls) => [echo(...calls), named("list"), named("find")])).toEqual(["find", "list"]);
    expect(after((calls) => [echo(...calls), named("list")])).toEqual([undefined, "list"]);
  });

  test("results with neither go by order, unless one is missing", () => {
    const bare = (content) => ({ role: "tool", content });
    expect(after((calls) => [echo(...calls), bare("a"), bare("b")])).toEqual(["a", "b"]);
    expect(after((calls) => [echo(...calls), bare("b")])).toEqual([undefined, undefined]);
  });
});

describe("behind Tool Search", () => {
  const after = (followers) => evidenceAfter(["tool_search", "tool_describe", "tool_call"], followers);
  const described = { parameters: { type: "object" } };
  const found = { result: { content: [{ type: "text", text: "found" }] } };
  const unknown = { status: "error", tool: "tool_call", error: "Unknown tool" };

  test("a tool is offered if it can be described, and an error is not taken for its result", () => {
    const { calls } = after((sent) => [
      echo(...sent),
      ...[described, found, unknown, unknown].map((value, index) => result(sent[index], value)),
    ]);
    expect(calls).toMatchObject([
      { offered: true, offeredSchema: { type: "object" }, result: { text: "found", isHostError: false } },
      { offered: false, result: { text: "Unknown tool", isHostError: true } },
    ]);
  });

  test("no answer at all is neither an offer nor a result", () => {
    const evidence = after((sent) => [echo(...sent), result(sent[0], described)]);
    expect(evidence.calls.map(({ offered }) => offered)).toEqual([true, false]);
    expect(texts(evidence)).toEqual([undefined, undefined]);
  });

  test("calls that are missing from the history leave the others their own results", () => {
    const evidence = after(([, , ...rest]) => [echo(...rest), result(rest[0], described), result(rest[1], found)]);
    expect(texts(evidence)).toEqual([undefined, "found"]);
  });
});

test("in Code Mode the model waits for a run that has not finished", () => {
  const { answer, calls } = evidenceAfter(["exec", "wait"], ([find, list]) => [
    echo(find, list),
    result(find, { status: "completed", value: { hits: 1 } }),
    result(list, { status: "waiting", runId: "r7" }),
  ]);
  expect(calls[0]).toMatchObject({ offered: true, result: { text: '{"hits":1}' } });
  expect(answer.toolCalls).toMatchObject([{ name: "wait", args: { runId: "r7" } }]);
});

test.each([
  ["t1c000", "find", true],
  ["tool_search_code:t1c000:find:1", "find", true],
  ["ollama_call_5f0c", "find", true],
  ["t1c001", "find", false],
  ["tool_search_code:t11c000:find:1", "find", false],
  ["t1c000", "tool_call", false],
  ["ollama_call_5f0c", "list", false],
])("the host's call %s to %s is the scripted one: %s", (callId, tool, same) => {
  expect(isSameCall({ id: "t1c000", name: "find" }, hostCall({ callId, tool }))).toBe(same);
});

test("a session tells which run it belongs to, if any", () => {
  expect(runIdIn(`agent:smithers:${runMark("0123456789ab")}t1`)).toBe("0123456789ab");
  expect(runIdIn("agent:smithers:main")).toBeUndefined();
});
