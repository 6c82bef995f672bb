import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import type { Returned, Threw } from "../evidence/call.ts";
import { attempt, isObject, type JsonObject, shorten } from "../system/values.ts";

const MAX_TEXT = 20_000;

/** A server's response to `tools/call`, with what a client of the protocol makes of it. */
export function outcomeOf({ result, error }: JsonObject, outputSchema: unknown): Returned | Threw {
  if (isObject(error))
    return { kind: "threw", name: `MCP error ${String(error.code)}`, message: String(error.message) };
  const { content, structuredContent, isError } = isObject(result) ? result : ({} as JsonObject);
  const parts = Array.isArray(content) ? content.filter(isObject) : [];
  const texts = parts.flatMap(({ text, resource, uri }) => {
    const words = text ?? (isObject(resource) ? resource.text : uri);
    return typeof words === "string" ? words : [];
  });
  return {
    kind: "returned",
    text: texts.join("\n").slice(0, MAX_TEXT),
    data: (JSON.stringify(structuredContent) ?? "").slice(0, MAX_TEXT),
    hasMedia: texts.length < parts.length,
    flagsError: isError === true,
    loss: rejectionOf(result, outputSchema) ?? (isError || structuredContent ? undefined : gapIn(result, parts, texts)),
  };
}

/** Whether a client counts it as a failure of the server. A result that flags an error is none. */
export function isProtocolFailure(outcome: Returned | Threw): boolean {
  return outcome.kind === "threw" || outcome.loss?.isRejected === true;
}

function rejectionOf(result: unknown, outputSchema: unknown): Returned["loss"] {
  const rejected = (what: string, fix: string): Returned["loss"] => ({ what, fix, isCertain: true, isRejected: true });
  const parsed = CallToolResultSchema.safeParse(result);
  if (!parsed.success) {
    const { path, message } = parsed.error.issues[0] ?? { path: [], message: "" };
    const what = `a result that the protocol does not allow (${path.join(".") || "result"}: ${message}), so the model gets an error`;
    return rejected(what, 'return { content: [{ type: "text", text }] }');
  }
  const { structuredContent, isError } = parsed.data;
  if (!isObject(outputSchema) || (isError && !structuredContent)) return undefined;
  const fix = "return structuredContent that fits the tool's outputSchema, or remove that schema";
  if (!structuredContent)
    return rejected("no structuredContent although it has an outputSchema, so the model gets an error", fix);
  const mismatch = attempt(
    () => new AjvJsonSchemaValidator().getValidator(outputSchema)(structuredContent).errorMessage,
  );
  return mismatch
    ? rejected(
        `structuredContent against its outputSchema (${shorten(mismatch, 200)}), so the model gets an error`,
        fix,
      )
    : undefined;
}

function gapIn(result: unknown, parts: JsonObject[], texts: string[]): Returned["loss"] {
  const fix = 'put the answer, or that there is none, into content: [{ type: "text", text }]';
  if (isObject(result) && result.content === undefined)
    return {
      what: `${shorten(JSON.stringify(result), 120)}, with no content, so the model is told only that it completed`,
      fix,
      isCertain: true,
    };
  // An empty list may be the true answer of a search.
  if (parts.length === 0)
    return { what: "empty content, so the model is told only that it completed", fix, isCertain: false };
  if (texts.length > 0 || parts.some(({ type }) => type === "image")) return undefined;
  return {
    what: "only audio or binary data, of which the model gets just the type or address",
    fix: "add a text part that says what it holds",
    isCertain: false,
  };
}
