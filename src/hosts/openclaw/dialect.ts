import type { DeliveredResult } from "../../evidence/call.ts";
import { type Surface, surfaceForms } from "../../evidence/forms.ts";
import type { Conversation, OfferedTool } from "../../model/conversation.ts";
import type { Dialect, Round } from "../../model/dialect.ts";
import { type CallExchange, playRound, type Route } from "../../model/round.ts";
import { isObject, jsonIn } from "../../system/values.ts";

const NOT_IN_CATALOG = "E2E_NOT_IN_CATALOG";
/** What the host puts in place of a result that it has lost. */
const PLACEHOLDER = /^(No result provided$|\[openclaw\] missing tool result in session history)/;

// A tool that is not offered is called all the same: the host's refusal is the proof that a denial holds.
const routes: Record<Surface, Route> = {
  direct: {
    next: ({ call: { id, name, args, onlyLooks }, results }) =>
      results.length > 0 || onlyLooks ? [] : [{ id, name, args }],
    read({ call, offered, results: [result] }) {
      const tool = offered.find(({ name }) => name === call.name);
      return {
        offered: tool !== undefined,
        offeredSchema: tool?.schema,
        result: result === undefined ? undefined : unwrapped(result),
      };
    },
  },

  "tool-search": {
    next: ({ call: { id, name, args, onlyLooks }, results }) =>
      results.length > 0
        ? []
        : [
            { id: `${id}d`, name: "tool_describe", args: { id: name } },
            ...(onlyLooks ? [] : [{ id, name: "tool_call", args: { id: name, args } }]),
          ],
    read({ results: [described, called] }) {
      const description = objectIn(described);
      const seen = {
        offered: described !== undefined && description?.status !== "error",
        offeredSchema: description?.parameters,
      };
      if (called === undefined) return seen;
      const envelope = objectIn(called);
      // The envelope of a tool that returned nothing only describes the tool.
      const isEnvelope = envelope && ("result" in envelope || isObject(envelope.tool));
      return { ...seen, result: isEnvelope ? fromValue(envelope.result) : unwrapped(called) };
    },
  },

  "code-mode": {
    next({ call: { id, name, args, onlyLooks }, results }) {
      if (results.length === 0) return [{ id, name: "exec", args: { code: codeFor(name, args, onlyLooks) } }];
      const run = objectIn(results.at(-1));
      return run?.status === "waiting"
        ? [{ id: `${id}w${results.length}`, name: "wait", args: { runId: run.runId } }]
        : [];
    },
    read({ call, results }) {
      const last = results.at(-1);
      if (last === undefined) return { offered: false };
      const run = objectIn(last);
      if (run?.status === "completed")
        return { offered: true, result: call.onlyLooks ? undefined : fromValue(run.value) };
      const result = unwrapped(last);
      return { offered: !result.text.includes(NOT_IN_CATALOG), result };
    },
  },
};

export const openClawDialect: Dialect = {
  forms: surfaceForms,
  roundOf,
  formOf: ({ tools }, api) => `${api}/${surfaceOf(tools)}`,
  play: (calls, { tools }, round) => playRound(calls, tools, round, { routeOf, placeholder: PLACEHOLDER }),
};

/** The host adds user messages of its own within a round, so one that asks for calls is preferred to a later one. */
function roundOf({ messages }: Conversation, asksForCalls: (text: string) => boolean): Round {
  const isHostNote = (text: string): boolean =>
    text.startsWith("<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>") &&
    text.trimEnd().endsWith("<<<END_OPENCLAW_INTERNAL_CONTEXT>>>");
  const lastReply = messages.findLastIndex(({ role, toolCalls }) => role === "assistant" && toolCalls.length === 0);
  const open = messages.slice(lastReply + 1);
  const prompts = open.filter(({ role, text }) => role === "user" && !isHostNote(text));
  const prompt = prompts.findLast(({ text }) => asksForCalls(text)) ?? prompts.at(-1);
  return { prompt: prompt?.text ?? "", followers: prompt ? open.slice(open.indexOf(prompt) + 1) : open };
}

function surfaceOf(offered: OfferedTool[]): Surface {
  const has = (name: string): boolean => offered.some((tool) => tool.name === name);
  if (has("tool_call") && has("tool_describe")) return "tool-search";
  const exec = offered.find(({ name }) => name === "exec")?.schema;
  return has("wait") && isObject(exec) && isObject(exec.properties) && "code" in exec.properties
    ? "code-mode"
    : "direct";
}

/** Some tools stay in the request's own list on every surface. Code Mode's `exec` is not the shell of that name. */
function routeOf({ call, offered }: CallExchange): Route {
  const surface = surfaceOf(offered);
  const isListed = offered.some(({ name }) => name === call.name && !(name === "exec" && surface === "code-mode"));
  return routes[isListed ? "direct" : surface];
}

/** Only the code can tell whether it has `catalog`, or the `tools` of releases before 2026.8. */
function codeFor(name: string, args: unknown, onlyLooks = false): string {
  return [
    `const name = ${JSON.stringify(name)};`,
    `const older = (entry) => entry && (async (args) => (await tools.call(entry.id, args)).result);`,
    `const plain = (text) => text.toLowerCase().replace(/[^a-z0-9]/g, "");`,
    `const ofServer = async () => (await catalog.search(name.replace(/[_-]+/g, " "), { limit: 50 }))`,
    `  .find((entry) => entry.source === "mcp" && plain(entry.callableName) === plain("MCP" + name));`,
    `const tool = typeof catalog === "undefined"`,
    `  ? older(ALL_TOOLS.find((entry) => entry.name === name))`,
    `  : catalog.all().find((entry) => entry.toolName === name) ?? (name.includes("__") ? await ofServer() : undefined);`,
    `if (!tool) throw new Error("${NOT_IN_CATALOG}");`,
    onlyLooks ? "return true;" : `return await tool(JSON.parse(${JSON.stringify(JSON.stringify(args))}));`,
  ].join("\n");
}

/** Results that came from the network are fenced with a warning, around the same JSON. */
function objectIn(text = ""): Record<string, unknown> | undefined {
  const value = jsonIn(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
  return isObject(value) ? value : undefined;
}

function unwrapped(result: string): DeliveredResult {
  // Native Ollama has no field for a failed call, so the host marks the text.
  const text = result.replace(/^\[tool error\] /, "");
  const value = jsonIn(text);
  const isHostError =
    isObject(value) &&
    typeof value.error === "string" &&
    (value.status === "error"
      ? "tool" in value
      : "failurePhase" in value || (value.status === "failed" && "telemetry" in value));
  return { text: isHostError ? String(value.error) : text, whole: text, isHostError };
}

function fromValue(value: unknown): DeliveredResult {
  const whole = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
  const parts: unknown[] = isObject(value) && Array.isArray(value.content) ? value.content : [];
  const texts = parts.flatMap((part) => (isObject(part) && typeof part.text === "string" ? part.text : []));
  return { text: texts.length > 0 ? texts.join("\n") : whole, whole, isHostError: false };
}
