import { isObject, type JsonObject } from "../../system/values.ts";
import type { Schema, SchemaDocument } from "./schema.ts";
import { TOP } from "./search.ts";
import type { Accepts } from "./validator.ts";
import { createSearch } from "./values.ts";

/** Arguments that are valid for the schema, or a sentence that says why there are none. */
export type MadeArguments = { args: Record<string, unknown> } | { impossible: string };

const AN_OBJECT: Schema = { type: ["object"] };

/** Arguments that the document and all `demands` accept. */
export function solve(document: SchemaDocument, accepts: Accepts, demands: Schema[] = []): MadeArguments {
  const { root } = document;
  if (root.type && !root.type.includes("object")) {
    return { impossible: `The schema has the type ${root.type.join(" or ")}, but a tool's arguments are an object.` };
  }
  const schemas = [root, ...demands, AN_OBJECT];

  // Compiling a validator for every subschema is the main cost, and first guesses are nearly always right.
  const guess = createSearch(document, () => true).values(schemas, TOP)(0);
  if (isObject(guess) && accepts([root, ...demands], guess)) return { args: detach(guess) };

  const search = createSearch(document, accepts);
  const found = search.values(schemas, TOP)(0);
  if (isObject(found)) return { args: detach(found) };
  return { impossible: search.cause?.sentence ?? "The schema allows no arguments." };
}

/** A copy that shares nothing with the schema's examples, or within itself. */
export function detach(args: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(args)) as JsonObject;
}
