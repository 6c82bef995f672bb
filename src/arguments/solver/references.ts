import { unescape } from "node:querystring";
import { isObject, type JsonObject } from "../../system/values.ts";
import { MAX_SCHEMA_DEPTH, UnusableSchema } from "./schema.ts";

/** One level of schema takes at most two of JSON, as in `properties.name`. */
const MAX_JSON_DEPTH = 2 * MAX_SCHEMA_DEPTH + 2;
// Gives relative ids something to be relative to. Nothing is ever fetched.
const DOCUMENT_URL = "https://schema.invalid/tool";

export const TOO_DEEP = `The schema is nested more than ${MAX_SCHEMA_DEPTH} levels deep.`;

/** Gives the part of the document that `reference`, written in `holder`, points to. */
export type ResolveReference = (reference: string, holder: JsonObject) => unknown;

type Scope = { url: string; resource: unknown };

export function indexReferences(document: unknown): ResolveReference {
  const named = new Map<string, unknown>([[DOCUMENT_URL, document]]);
  const scopes = new Map<unknown, Scope>();
  const documentScope = { url: DOCUMENT_URL, resource: document };

  function visit(node: unknown, outer: Scope, depth: number): void {
    if (typeof node !== "object" || node === null) return;
    if (depth > MAX_JSON_DEPTH) throw new UnusableSchema(TOO_DEEP);
    const scope = isObject(node) ? register(node, outer) : outer;
    scopes.set(node, scope);
    for (const child of Object.values(node)) visit(child, scope, depth + 1);
  }

  function register(node: JsonObject, outer: Scope): Scope {
    const id = typeof node.$id === "string" ? locate(node.$id, outer) : undefined;
    const scope = id && !id.fragment ? { url: id.url, resource: node } : outer;
    if (scope !== outer) named.set(scope.url, node);
    for (const anchor of [id?.fragment, node.$anchor, node.$dynamicAnchor]) {
      if (typeof anchor === "string" && anchor) named.set(`${scope.url}#${anchor}`, node);
    }
    return scope;
  }

  visit(document, documentScope, 1);

  return (reference, holder) => {
    const scope = scopes.get(holder) ?? documentScope;
    const { url, fragment } = locate(reference, scope);
    // TypeBox repeats an id wherever a type is used, so the enclosing schema of that id comes first.
    const resource = url === scope.url ? scope.resource : named.get(url);
    if (resource === undefined) {
      throw new UnusableSchema(
        `The $ref "${reference}" points outside the schema, and remote schemas are not fetched.`,
      );
    }
    const isAnchor = fragment !== "" && !fragment.startsWith("/");
    const target = isAnchor ? named.get(`${url}#${fragment}`) : followPointer(resource, fragment);
    if (target === undefined) throw new UnusableSchema(`The $ref "${reference}" points to nothing in the schema.`);
    return target;
  };
}

function locate(reference: string, scope: Scope): { url: string; fragment: string } {
  const [address = "", fragment = ""] = reference.split("#");
  const url = URL.canParse(address, scope.url) ? new URL(address, scope.url).href : address || scope.url;
  return { url, fragment: unescape(fragment) };
}

function followPointer(resource: unknown, pointer: string): unknown {
  let node = resource;
  for (const segment of pointer.split("/").slice(1)) {
    const key = segment.replaceAll("~1", "/").replaceAll("~0", "~");
    if (typeof node !== "object" || node === null || !Object.hasOwn(node, key)) return undefined;
    node = (node as JsonObject)[key];
  }
  return node;
}
