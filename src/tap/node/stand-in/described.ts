// Answers that an API's description shapes.
import { type Operation, operationsAt, operationsOf, responseOf, schemaOf } from "../../../api/operations.ts";
import { STAND_IN_URL } from "../../../evidence/stand-in.ts";
import { readIfThere } from "../../../system/files.ts";
import { branches, fieldSchemas, isOpen, literalsOf, typesOf } from "../../../system/schema/branches.ts";
import {
  collect,
  compilePattern,
  type Schema,
  type SchemaDocument,
  typeOfValue,
} from "../../../system/schema/schema.ts";
import { type JsonObject, unique } from "../../../system/values.ts";
import { options } from "../channel.ts";
import { type Guess, LIST, MOMENT, OBJECT, textFor } from "./guesses.ts";
import { MAX_DEPTH, newShape, type Shape } from "./shape.ts";

export interface DescribedAnswer {
  status: number;
  /** Absent if it has no body. */
  contentType: string | undefined;
  /** Absent if the description has no schema for it. `guess` gives what a field's name suggests. */
  shape?: (id: string, guess: (name: string) => Guess[]) => Shape;
}

/** Deeper than this, an optional field is there only once it has been read. */
const FULL_DEPTH = 3;
const MAX_SHAPES = 3000;

let operations: Operation[] | undefined;

export function describedAnswer({ method, url }: { method: string; url: string }): DescribedAnswer | undefined {
  if (!options.apisFile) return undefined;
  operations ??= (readIfThere<JsonObject[]>(options.apisFile) ?? []).flatMap(operationsOf);
  const isBase = (start: string, { template }: Operation): boolean => start === "" || /\/\w/.test(template);
  const { operation } =
    operationsAt(operations, new URL(url).pathname, isBase).find((each) => each.operation.method === method) ?? {};
  const response = operation && responseOf(operation);
  // A success with no content may only be undescribed, unless its status says so.
  if (!response || (response.content.length === 0 && response.status !== 204)) return undefined;
  const [[media, entry] = []] = response.content;
  const document = schemaOf(operation.api, entry);
  const contentType = media?.includes("*") ? "application/json" : media;
  return { status: response.status, contentType, shape: document && ((id, guess) => shapeOf(document, id, guess)) };
}

function shapeOf(document: SchemaDocument, id: string, guess: (name: string) => Guess[]): Shape {
  let shapes = 0;
  const make = (name: string, schemas: Schema[], depth: number): Shape => {
    const all = branches(schemas, document);
    const parts = all.find((each) => typesOf(each).join() !== "null") ?? [];
    const declared = collect(parts, "type").length > 0 ? typesOf(parts).find((each) => each !== "null") : undefined;
    const type = declared ?? (collect(parts, "properties")[0] ? "object" : collect(parts, "items")[0] && "array");
    const likely = depth === 0 ? ([OBJECT, LIST, OBJECT] as Guess[]) : guess(name);
    // What says "it failed" or "there is more" is as empty as it may be.
    const isBadNews = likely[0] === undefined;
    const mayBeNull = all.some((each) => collect(each, "type").flat().includes("null"));
    if (isBadNews && mayBeNull) return newShape(name, id, [null], depth);
    if (type === "array") {
      const isEmpty = isBadNews || depth >= MAX_DEPTH || shapes > MAX_SHAPES;
      const item = isEmpty ? undefined : make(name, collect(parts, "items"), depth + 1);
      return { ...newShape(name, id, [LIST], isEmpty ? MAX_DEPTH : depth), item, fieldOf: () => undefined };
    }
    if (type !== "object") return newShape(name, id, plainGuesses(parts, type, name, id, likely), depth);

    const fieldOf = (field: string): Shape | undefined => {
      const own = fieldSchemas(parts, field);
      const known = own.length > 0 ? own : fieldSchemas(all.flat(), field).slice(0, 1);
      return known.length > 0 || isOpen(all.flat())
        ? make(field, known.length > 0 ? known : collect(parts, "additionalProperties"), depth + 1)
        : undefined;
    };
    const shape = { ...newShape(name, id, [OBJECT], depth), fieldOf };
    const optional = depth < FULL_DEPTH ? collect(parts, "properties").flatMap(Object.keys) : [];
    for (const field of unique([
      ...collect(parts, "required").flat(),
      ...optional.filter((each) => guess(each)[0] !== undefined),
    ])) {
      if (depth < MAX_DEPTH && ++shapes < MAX_SHAPES)
        shape.fields.set(field, fieldOf(field) ?? make(field, [], depth + 1));
    }
    return shape;
  };
  return make("answer", [document.root], 0);
}

function plainGuesses(parts: Schema[], type: string | undefined, name: string, id: string, likely: Guess[]): Guess[] {
  const literals = literalsOf(parts)?.filter((value) => typeof value !== "object") as Guess[] | undefined;
  if (literals?.length) return unique([...likely.filter((value) => literals.includes(value)), ...literals]);
  if (!type) return likely[0] === undefined ? [null] : likely;
  const formats: JsonObject = { "date-time": MOMENT, date: MOMENT.slice(0, 10), uuid: id, uri: `${STAND_IN_URL}/link` };
  const plain = likely[0] === undefined ? ["", 0, false] : [textFor(name), 1, false, true];
  const fitting = [
    ...collect(parts, "format").map((format) => formats[format]),
    ...likely,
    ...plain,
    ...collect(parts, "examples").flat(),
  ].filter((value) => typeOfValue(value) === type || (typeof value === "number" && type === "number"));
  const matching = fitting.filter((value) =>
    collect(parts, "pattern").every((pattern) => compilePattern(pattern)?.test(String(value))),
  );
  return unique(matching.length > 0 ? matching : fitting).slice(0, 3) as Guess[];
}
