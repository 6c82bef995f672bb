import type { Schema, SchemaDocument } from "../../system/schema/schema.ts";
import type { JsonObject } from "../../system/values.ts";
import type { Accepts } from "./validator.ts";

/** The most items in an array, or properties in an object. */
export const MAX_ENTRIES = 1_000;
/** The longest string, and the longest array or nested object written as JSON. */
export const MAX_CHARACTERS = 100_000;
export const TOO_LONG = `demands more than the limit of ${MAX_CHARACTERS} characters`;
export const UNSATISFIED = "has rules that no value was found to satisfy";
/** Below this depth only what is required is filled in, which keeps recursive schemas small. */
const GENEROUS_DEPTH = 4;

/** Where in the arguments a value goes. */
export interface Place {
  /** The nearest property name, which strings are named after. */
  name: string;
  /** Such as `filter.tags[0]`; empty for the arguments themselves. */
  path: string;
  /** Counts from 1, and tells apart values that must differ. */
  serial: number;
  /** The fingerprints of those that this one must differ from. */
  taken?: Set<string>;
  /** The schemas of each enclosing value, outermost first. */
  ancestors: Schema[][];
}

export const TOP: Place = { name: "value", path: "", serial: 1, ancestors: [] };

export interface Search {
  document: SchemaDocument;
  accepts: Accepts;
  /** The best value that all of `schemas` accept and that `fits`, if one is found. */
  valueFor(schemas: Schema[], place: Place, fits?: (value: unknown) => boolean): unknown;
  /** Why a place last got no value, which explains a failed search. */
  cause?: { sentence: string };
}

export function giveUp(search: Search, { path }: Place, reason: string): undefined {
  search.cause = { sentence: `${path ? `The parameter "${path}"` : "The schema"} ${reason}.` };
}

export function isShallow(place: Place): boolean {
  return place.ancestors.length <= GENEROUS_DEPTH;
}

/** A copy that shares nothing with the schema's examples, or within itself. */
export function detach(args: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(args)) as JsonObject;
}
