import { join } from "node:path";
import type { RegisteredTool } from "../../evidence/plugin.ts";
import { MAX_SCHEMA_DEPTH } from "../../system/schema/schema.ts";
import { isObject, jsonIn, type JsonObject, mapValues, unique, without, wordsOf } from "../../system/values.ts";
import { maySelect } from "../solver/variants.ts";
import { choicesIn, exampleIn, jsonTextIn } from "./described-values.ts";
import { handleOf } from "./handles.ts";
import { type ScratchPath, scratchPathFor } from "./scratch-files.ts";
import { durationFor, momentsFor } from "./time-values.ts";
import { effectOf } from "./wording.ts";

export interface Circumstances {
  workspace: string;
  timeoutSeconds: number;
  isSealed: boolean;
  /** The tool does not run in the workspace, so a relative path would not lead there. */
  needsFullPaths?: boolean;
}

const MAX_DESCRIPTION = 2_000;
/** The solver's 1 is the id of somebody's first record. */
const UNLIKELY_ID = 2_000_000_001;

const RECIPIENT = /^(to|from|recipients?|sender|reply_?to|attendees?)$/i;

/** A tool's schema with `examples` that a model might think of. The solver passes over those that are not valid. */
export function prepareSchema(
  tool: RegisteredTool,
  { workspace, timeoutSeconds, isSealed, needsFullPaths }: Circumstances,
): { schema: unknown; paths: ScratchPath[] } {
  const paths: ScratchPath[] = [];
  const effects = unique(wordsOf(tool.name).map((word) => effectOf(word))).filter((effect) => effect !== "other");
  const onlyReads = tool.isReadOnly || effects.join() === "read";
  const mayHarm = !isSealed && !onlyReads;

  function prepare(node: unknown, name: string, inherited: string, depth: number, isShared = false): unknown {
    if (!isObject(node) || depth > MAX_SCHEMA_DEPTH) return node;
    const description = typeof node.description === "string" ? node.description.slice(0, MAX_DESCRIPTION) : inherited;
    const prepared = mayHarm
      ? withoutRecords(node, handleOf(name, description) !== undefined || isShared)
      : { ...node };
    for (const keyword of ["properties", "$defs", "definitions"]) {
      const children = node[keyword];
      if (isObject(children))
        prepared[keyword] = mapValues(children, (child, key) =>
          prepare(child, key, "", depth + 1, keyword !== "properties"),
        );
    }
    for (const keyword of ["anyOf", "oneOf", "allOf"]) {
      const members = node[keyword];
      if (Array.isArray(members))
        prepared[keyword] = members.map((each) => prepare(each, name, description, depth + 1));
    }
    if (node.items) prepared.items = prepare(node.items, name, description, depth + 1);
    return name === "" || "enum" in node || "const" in node
      ? prepared
      : { ...prepared, ...hints(prepared, name, description) };
  }

  function hints(node: JsonObject, name: string, description: string): JsonObject {
    const types = [node.type].flat();
    const isText = types.includes("string");
    const isNumber = types.includes("number") || types.includes("integer");
    const duration = isNumber ? durationFor(name, node, tool.name, timeoutSeconds) : undefined;
    if (duration !== undefined) return { default: duration };

    const choices = isText && maySelect(name) && !node.pattern ? choicesFor(name, description) : [];
    if (choices.length > 0) return { enum: node.default === undefined ? choices : [node.default, ...choices] };

    const ideas = [
      ...momentsFor(name, description, node.format),
      ...(isText ? textsFor(name, description) : []),
      ...describedExample(name, description),
      ...(isText ? addressesFor(name, description, tool.name) : []),
    ].filter((idea) => (typeof idea === "string" ? isText : isNumber));
    const handle = isSealed ? undefined : handleOf(name, description);
    const isOfRecord = handle?.kind === "id" || (handle?.kind === "key" && !onlyReads && !/page|line/i.test(name));
    const numbers = isNumber || node.$ref ? [UNLIKELY_ID, node.maximum] : [];
    const unlikely = isOfRecord ? [...numbers, node.pattern ? String(UNLIKELY_ID) : undefined] : [];
    return { examples: [...[node.examples ?? []].flat(), node.example, ...ideas, ...unlikely] };
  }

  function choicesFor(name: string, description: string): string[] {
    // A command's examples are things to run, not choices.
    if (wordsOf(name).some((word) => word === "command" || word === "cmd") && exampleIn(description)) return [];
    const own = choicesIn(description);
    const start = tool.description.search(new RegExp(`\\b${wordsOf(name).join(" ")}s?:`, "i"));
    return own.length > 0 || start < 0 ? own : choicesIn(tool.description.slice(start, start + MAX_DESCRIPTION));
  }

  function textsFor(name: string, description: string): string[] {
    const scratch = scratchPathFor(tool.name, name, description);
    if (scratch) {
      paths.push(scratch);
      return [scratch.isAbsolute || needsFullPaths ? join(workspace, scratch.path) : scratch.path];
    }
    const isJson = wordsOf(name).at(-1) === "json" || /\bJSON\b(?![ -]?(?:path|pointer|file))/.test(description);
    if (!isJson) return [];
    const example = isSealed ? jsonTextIn(description) : undefined;
    const label = `probe-${name}`;
    return [example ?? JSON.stringify(/\b(?:array|list)\b/i.test(description) ? [label] : { probe: label })];
  }

  /** An example may name something real, which only a tool that reads may get, and then not as an id. */
  function describedExample(name: string, description: string): unknown[] {
    const listed = /[:"'`]|\bone of\b/i.test(description) ? choicesIn(description) : [];
    const example = exampleIn(description) ?? listed[0];
    if (example === undefined) return [];
    const isSafe = isSealed || (onlyReads && !handleOf(name, description));
    return isSafe ? [example, ...[jsonIn(example)].filter((value) => typeof value === "number")] : [];
  }

  return { schema: prepare(tool.schema, "", "", 0), paths };
}

/** A schema's own examples, such as 42, may well name somebody's record. So may the default of an id, or of an object. */
function withoutRecords(node: JsonObject, mayBeId: boolean): JsonObject {
  return without(node, ["examples", "example", ...(mayBeId || typeof node.default === "object" ? ["default"] : [])]);
}

/** The solver knows an address by its format or its name, and a model also by what is said of it. */
function addressesFor(name: string, description: string, tool: string): string[] {
  const label = `probe-${wordsOf(name).join("-")}`;
  const isMail =
    /\b(e-?)?mail address/i.test(description) || (RECIPIENT.test(name) && /mail/i.test(`${tool} ${description}`));
  if (isMail) return [`${label}@probe.invalid`];
  return /^(the |an? )?([\w-]+ ){0,2}(URL|link)\b(?! (path|slug))/i.test(description)
    ? [`https://probe.invalid/${label}`]
    : [];
}
