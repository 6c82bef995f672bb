import { unescape } from "node:querystring";
import pointer from "jsonpointer";
import { isObject, type JsonObject } from "./values.ts";

/** A schema with an address of its own, against which the references inside it are read. */
interface Resource {
  url: string;
  schema: object;
}

interface Index {
  /** By `$id`, and by `$id#anchor`. */
  named: Map<string, object>;
  enclosing: Map<object, Resource>;
}

// Gives relative ids something to be relative to. Nothing is ever fetched.
const ROOT_URL = "https://schema.invalid/tool";

const indexes = new WeakMap<object, Index>();

/** The part of `root` that the `$ref` in `holder` names by pointer, anchor or id, if there is one. */
export function targetOf(holder: JsonObject, root: object, reference = holder.$ref): unknown {
  if (typeof reference !== "string") return undefined;
  const { named, enclosing } = indexes.get(root) ?? indexOf(root);
  const base = enclosing.get(holder) ?? { url: ROOT_URL, schema: root };
  const { url, fragment } = locate(reference, base);
  // TypeBox repeats an id wherever a type is used, so the enclosing schema of that id comes first.
  const resource = url === base.url ? base.schema : named.get(url);
  const isAnchor = fragment !== "" && !fragment.startsWith("/");
  return isAnchor ? named.get(`${url}#${fragment}`) : resource && pointer.get(resource, fragment);
}

/** A schema, joined with the part of `root` that it refers to. */
export function resolved(node: unknown, root: object): JsonObject {
  if (!isObject(node)) return {};
  const target = targetOf(node, root);
  return isObject(target) ? { ...target, ...node, $ref: undefined } : node;
}

function indexOf(root: object): Index {
  const index: Index = { named: new Map([[ROOT_URL, root]]), enclosing: new Map() };
  // The loop reaches what it adds, so no depth of nesting overflows the stack.
  index.enclosing.set(root, { url: ROOT_URL, schema: root });
  for (const [node, outer] of index.enclosing) {
    const { $id, $anchor, $dynamicAnchor } = isObject(node) ? node : ({} as JsonObject);
    const id = typeof $id === "string" ? locate($id, outer) : undefined;
    const resource = id && !id.fragment ? { url: id.url, schema: node } : outer;
    index.enclosing.set(node, resource);
    index.named.set(resource.url, resource.schema);
    for (const anchor of [id?.fragment, $anchor, $dynamicAnchor]) {
      if (typeof anchor === "string" && anchor) index.named.set(`${resource.url}#${anchor}`, node);
    }
    for (const child of Object.values(node)) {
      if (typeof child === "object" && child !== null && !index.enclosing.has(child))
        index.enclosing.set(child, resource);
    }
  }
  indexes.set(root, index);
  return index;
}

function locate(reference: string, base: Resource): { url: string; fragment: string } {
  const [address = "", fragment = ""] = reference.split("#");
  const url = URL.canParse(address, base.url) ? new URL(address, base.url).href : address || base.url;
  return { url, fragment: unescape(fragment) };
}
