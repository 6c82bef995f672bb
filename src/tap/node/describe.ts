import { type Returned, type Threw, weightOf } from "../../evidence/call.ts";
import type { RegisteredTool } from "../../evidence/plugin.ts";
import { isObject, jsonIn, type JsonObject } from "../../system/values.ts";

const MAX_TEXT_LENGTH = 2000;
const MAX_WHOLE_LENGTH = 20_000;
const HINT = /^(label|title|annotations|outputSchema|displaySummary|prompt\w+|\w+(Mode|Hints?))$/;
const MAX_VALUES = 200;
/** Providers allow a tenth of this, and deeper values overflow the stack of whoever walks them. */
const MAX_SCHEMA_NESTING = 200;

/** `options` are those of its registration. */
export function describeTool(tool: JsonObject, name: string, registrations: number, options?: unknown): RegisteredTool {
  const { description, parameters, execute, name: _name, ...rest } = tool;
  // A tool that is an instance of a class may hold its client and its keys.
  const told = Object.entries(rest).filter(([key, value]) => typeof value === "boolean" || HINT.test(key));
  const hints = jsonIn(
    preview({ ...Object.fromEntries(told), optional: (isObject(options) && options.optional) || undefined }),
  );
  const schemaProblem = isObject(parameters) ? problemWith(parameters) : undefined;
  const schema = isObject(parameters) && !schemaProblem ? parameters : undefined;
  const source = typeof execute === "function" ? Function.prototype.toString.call(execute) : "";
  const words = new Set(source.match(/[\w$]+/g));
  return {
    name,
    description: typeof description === "string" ? description.slice(0, MAX_WHOLE_LENGTH) : "",
    schema,
    hints: isObject(hints) ? hints : undefined,
    schemaProblem,
    arity: typeof execute === "function" ? execute.length : undefined,
    namedInExecutor: Object.keys(isObject(schema?.properties) ? schema.properties : {}).filter((parameter) =>
      words.has(parameter),
    ),
    registrations,
  };
}

export function describeResult(result: unknown): Returned {
  if (!isObject(result) || !Array.isArray(result.content)) {
    const oddShape =
      result === undefined || result === null
        ? "nothing"
        : isObject(result)
          ? 'an object with no "content" list'
          : `a bare ${Array.isArray(result) ? "array" : typeof result}`;
    const text = typeof result === "string" ? result.slice(0, MAX_TEXT_LENGTH) : "";
    return {
      kind: "returned",
      text,
      data: text ? "" : preview(result),
      hasMedia: false,
      flagsError: isObject(result) && result.isError === true,
      oddShape,
    };
  }
  const parts: unknown[] = result.content;
  const isText = (part: unknown): part is { text: string } => isObject(part) && typeof part.text === "string";
  const isMedia = (part: unknown): boolean =>
    isObject(part) &&
    typeof part.type === "string" &&
    (part.type === "image" ? typeof part.data === "string" : part.type !== "text") &&
    "mimeType" in part;
  const strays = parts.filter((part) => !isText(part) && !isMedia(part));
  const stray = strays.length < parts.length ? strays.find(isObject) : undefined;
  const text = parts
    .filter(isText)
    .map((part) => part.text.slice(0, MAX_TEXT_LENGTH))
    .join("\n")
    .slice(0, MAX_TEXT_LENGTH);
  return {
    kind: "returned",
    text,
    data: preview(result.details),
    weight: parts.filter(isText).reduce((sum, part) => sum + weightOf(part.text.slice(0, 10_000_000)), 0),
    hasMedia: parts.some(isMedia),
    stray: stray && {
      type: String(stray.type),
      json: preview({ ...stray, type: undefined }).slice(0, 200),
      lacksOnlyText: ("data" in stray && "mimeType" in stray && !ArrayBuffer.isView(stray.data)) || undefined,
    },
    flagsError: result.isError === true,
    oddShape:
      parts.length === 0
        ? 'an empty "content"'
        : strays.length === parts.length
          ? 'a "content" with no text part'
          : undefined,
  };
}

export function describeError(error: unknown): Threw {
  const { name, message } = isObject(error) ? error : ({ message: error } as JsonObject);
  const text = typeof message === "string" ? message : preview(error);
  return { kind: "threw", name: typeof name === "string" ? name : "", message: text.slice(0, MAX_TEXT_LENGTH) };
}

/** The start of a value as JSON, whatever its size and shape. Empty for a value that says nothing. */
export function preview(value: unknown): string {
  let values = 0;
  try {
    const json = JSON.stringify(value, function (this: JsonObject, key, item: unknown) {
      if (++values > MAX_VALUES) return undefined;
      if (ArrayBuffer.isView(this[key])) return "(binary)";
      if (Array.isArray(item)) return item.slice(0, MAX_VALUES);
      return typeof item === "string" ? item.slice(0, MAX_TEXT_LENGTH) : typeof item === "bigint" ? String(item) : item;
    });
    return json === undefined || json === "{}" || json === "null" ? "" : json.slice(0, MAX_WHOLE_LENGTH);
  } catch {
    return "";
  }
}

function problemWith(schema: JsonObject): string | undefined {
  if (typeof schema.safeParse === "function") return "is a zod object, and no JSON Schema";
  const walk = (value: unknown, parents: unknown[]): string | undefined => {
    if (typeof value === "bigint") return "holds a BigInt";
    if (typeof value !== "object" || value === null) return undefined;
    if (parents.includes(value)) return "contains itself";
    if (parents.length > MAX_SCHEMA_NESTING) return `is nested more than ${MAX_SCHEMA_NESTING} deep`;
    for (const child of Object.values(value)) {
      const problem = walk(child, [...parents, value]);
      if (problem) return problem;
    }
    return undefined;
  };
  return walk(schema, []);
}
