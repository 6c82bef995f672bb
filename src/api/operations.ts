// Which operation of an API's description a request is for.
import { unescape } from "node:querystring";
import { targetOf } from "../system/references.ts";
import { normalize } from "../system/schema/normalize.ts";
import type { SchemaDocument } from "../system/schema/schema.ts";
import { attempt, isObject, type JsonObject, patternOf } from "../system/values.ts";

export interface Operation {
  api: JsonObject;
  method: string;
  template: string;
  /** Its first group is what comes before the template, and the others are the template's parameters. */
  pattern: RegExp;
  /** The addresses of its servers, with the defaults of the variables before the path. Empty if the description names none. */
  servers: string[];
  parameters: JsonObject[];
  definition: JsonObject;
}

export interface Located {
  operation: Operation;
  values: Record<string, string>;
}

const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];
const VARIABLE = /\{([^{}]*)\}/g;
const BEFORE_PATH = /(?<!(?:^|[^/:])\/(?!\/).*)\{([^{}]*)\}/g;
const documents = new WeakMap<object, SchemaDocument | undefined>();

/** Those with the most fixed text first, so that `/notes/search` comes before `/notes/{id}`. */
export function operationsOf(api: JsonObject): Operation[] {
  return Object.entries(partOf(api, api.paths))
    .flatMap(([path, given]) => {
      const item = partOf(api, given);
      const template = path.replace(/\/?([?#].*)?$/, "");
      return METHODS.filter((method) => isObject(item[method])).map((method): Operation => {
        const definition = partOf(api, item[method]);
        const servers = partsOf(api, definition.servers ?? item.servers ?? api.servers).map(({ url, variables }) =>
          String(url).replaceAll(
            BEFORE_PATH,
            (all, name: string) => (partOf(api, partOf(api, variables)[name]).default as string) ?? all,
          ),
        );
        const parameters = [definition.parameters, item.parameters].flatMap((each) => partsOf(api, each));
        const spans = (name: string): boolean =>
          /[+*]|:path$/.test(name) ||
          parameters.some((each) => each.name === name && (each["x-multi-segment"] || each.allowReserved));
        const pieces = template
          .split(VARIABLE)
          .map((piece, index) => (index % 2 === 0 ? patternOf(piece) : spans(piece) ? "(.*?)" : "([^/]+)"));
        const pattern = new RegExp(`^(.*?)${pieces.join("")}/?$`);
        return { api, method: method.toUpperCase(), template, pattern, servers, parameters, definition };
      });
    })
    .sort((a, b) => fixedText(b).length - fixedText(a).length);
}

export function fixedText({ template }: Operation): string {
  return template.replaceAll(/\/?\{[^{}]*\}/g, "");
}

/** The operations, of any method, that have this path. `isBase` says what may come before their own part of it. */
export function operationsAt(
  all: Operation[],
  path: string,
  isBase: (start: string, of: Operation) => boolean,
): Located[] {
  return all.flatMap((operation) => {
    const [, start, ...found] = operation.pattern.exec(path) ?? [];
    if (start === undefined || !isBase(start, operation)) return [];
    const names = [...operation.template.matchAll(VARIABLE)].map(([, name = ""]) => name);
    return { operation, values: Object.fromEntries(names.map((name, index) => [name, unescape(found[index] ?? "")])) };
  });
}

/** What it answers with a status, or when it succeeds. Each entry of `content` is a media type and its definition. */
export function responseOf(
  { api, definition }: Operation,
  status?: number,
): { status: number; content: [string, JsonObject][] } | undefined {
  const responses = partOf(api, definition.responses);
  const wanted = status
    ? [String(status), `${String(status)[0]}XX`, "default"]
    : [...Object.keys(responses).filter((key) => key.startsWith("2")), "default"];
  const key = wanted.find((each) => each in responses);
  return key === undefined
    ? undefined
    : { status: status ?? (Number(key) || 200), content: contentOf(api, responses[key]) };
}

/** JSON first. */
export function contentOf(api: JsonObject, holder: unknown): [media: string, JsonObject][] {
  return Object.entries(partOf(api, partOf(api, holder).content))
    .map(([media, entry]): [string, JsonObject] => [media.replace(/;.*/, "").trim().toLowerCase(), partOf(api, entry)])
    .sort(([a], [b]) => Number(b.endsWith("json")) - Number(a.endsWith("json")));
}

/** Absent if there is none, or it has a fault such as a broken reference. */
export function schemaOf(api: JsonObject, { schema }: JsonObject = {}): SchemaDocument | undefined {
  if (!isObject(schema)) return undefined;
  if (!documents.has(schema))
    documents.set(
      schema,
      attempt(() => normalize(schema, api)),
    );
  return documents.get(schema);
}

/** An object of the description, at the end of its references. Anything else counts as an empty one. */
export function partOf(api: JsonObject, value: unknown, depth = 0): JsonObject {
  if (!isObject(value) || depth > 10) return {};
  return "$ref" in value
    ? partOf(
        api,
        attempt(() => targetOf(value, api)),
        depth + 1,
      )
    : value;
}

export function partsOf(api: JsonObject, list: unknown): JsonObject[] {
  return Array.isArray(list) ? list.map((each) => partOf(api, each)) : [];
}
