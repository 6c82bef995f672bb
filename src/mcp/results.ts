import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { Ajv } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { type Returned, type Threw, weightOf } from "../evidence/call.ts";
import type { LostResult } from "../evidence/cause.ts";
import { attempt, isObject, type JsonObject, shorten } from "../system/values.ts";
import { type Listing, UNLISTED_TOOL } from "./listing.ts";

const MAX_TEXT = 20_000;
const UNKNOWN_TOOL =
  /^MCP error -32601:|\b(unknown|no such|unsupported) tool|\btool\W{0,3}(not found|not implemented|does not exist)/i;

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
    weight: weightOf(texts.join("")),
    hasMedia: texts.length < parts.length,
    flagsError: isError === true,
    loss: rejectionOf(result, outputSchema) ?? (isError || structuredContent ? undefined : gapIn(result, parts, texts)),
  };
}

/** Why a client counts it as a failure of the server, if it does. A result that flags an error is none. */
export function protocolFailureIn(outcome: Returned | Threw): string | undefined {
  if (outcome.kind === "threw") return `${outcome.name}: ${outcome.message}`;
  const { loss } = outcome;
  return loss && "issue" in loss ? `The tool's result is not valid: ${loss.issue}` : undefined;
}

function rejectionOf(result: unknown, outputSchema: unknown): LostResult | undefined {
  const parsed = CallToolResultSchema.safeParse(result);
  if (!parsed.success) {
    const { path, message } = parsed.error.issues[0] ?? { path: [], message: "" };
    return { kind: "invalid-result", issue: `${path.join(".") || "result"}: ${message}` };
  }
  const { structuredContent, isError } = parsed.data;
  if (!isObject(outputSchema) || (isError && !structuredContent)) return undefined;
  const issue = structuredContent
    ? attempt(() => validatorFor(outputSchema).getValidator(outputSchema)(structuredContent).errorMessage)
    : "it has no structuredContent";
  return issue ? { kind: "against-output-schema", issue: shorten(issue, 200) } : undefined;
}

/** Clients differ over formats, so only the host can show that it rejects one. */
function validatorFor({ $schema }: JsonObject): AjvJsonSchemaValidator {
  const Dialect = String($schema).includes("draft-0") ? Ajv : Ajv2020;
  return new AjvJsonSchemaValidator(new Dialect({ strict: false, validateFormats: false, validateSchema: false }));
}

/**
 * Whether a server answered a call to one of its tools just as it answers one to a name that it does not list. One that
 * lacks a key may turn every call away in the same words, so those must also say that the tool is unknown.
 */
export function isUnknownTool(tool: string, outcome: Returned | Threw | undefined, { toUnlisted }: Listing): boolean {
  if (!outcome || !toUnlisted) return false;
  const [own = "", unlisted = ""] = [outcome, outcomeOf(toUnlisted, undefined)].map((each) =>
    each.kind === "threw" ? `${each.name}: ${each.message}` : each.text,
  );
  return (
    own === unlisted.replaceAll(UNLISTED_TOOL, tool) && UNKNOWN_TOOL.test(unlisted.replaceAll(UNLISTED_TOOL, "tool"))
  );
}

function gapIn(result: unknown, parts: JsonObject[], texts: string[]): LostResult | undefined {
  if (isObject(result) && result.content === undefined)
    return { kind: "no-content", text: shorten(JSON.stringify(result), 120) };
  if (parts.length === 0) return { kind: "empty-content" };
  return texts.length > 0 || parts.some(({ type }) => type === "image") ? undefined : { kind: "only-binary" };
}
