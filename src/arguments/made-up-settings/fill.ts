// The value that answers one look-up: from the schema where that has one, and otherwise a blank for later look-ups to shape.
import { isKeyName } from "../../evidence/secret-names.ts";
import type { LookUp, OpenSetting } from "../../evidence/setting.ts";
import { resolved } from "../../system/references.ts";
import { attempt, isObject, type JsonObject, merge, nested, unique, valueAt, wordsOf } from "../../system/values.ts";
import { validatorOf, withDeadline } from "../solver/make.ts";
import { type Clues, kindOf, valuesFor } from "./values.ts";

export interface Ground extends Clues {
  /** Of the plugin's settings. */
  schema: JsonObject;
  /** The user's own. */
  given: JsonObject;
  /** The agent that makes the calls. */
  agent: string;
  tools: string[];
}

/** A schema may require itself. */
const MAX_DEPTH = 8;

/**
 * What to add to the `made` settings, or nothing if the schema or the user's own leave no room. With `anticipates`, a new
 * list or map already holds what is likeliest to be asked of it, which saves a trial.
 */
export function fill(lookUp: LookUp, made: JsonObject, ground: Ground, anticipates: boolean): JsonObject | undefined {
  const { path, value } = answerTo(lookUp, made, ground, anticipates) ?? {};
  if (!path || value === undefined || valueAt(ground.given, path) !== undefined) return undefined;
  // To add an agent to the user's map is to change it.
  const isInOwnMap =
    !isNamed(path, ground) && path.length > 1 && valueAt(ground.given, path.slice(0, -1)) !== undefined;
  const fits = (settings: JsonObject): boolean => validatorOf(ground.schema)(merge(settings, ground.given));
  const added = nested(path, value);
  return !isInOwnMap && (fits(merge(made, added)) || !fits(made)) ? added : undefined;
}

/** A copy of an object, as by a spread, hides which of its members are then looked for. */
export function spelledOut(lookUp: LookUp, ground: Ground): LookUp[] {
  const names = lookUp.isListing ? Object.keys(schemaAt(lookUp.path, ground)?.properties ?? {}) : [];
  return names.length > 0 ? names.map((name) => ({ path: [...lookUp.path, name] })) : [lookUp];
}

/** The settings that a text names. A plain word, such as `enabled`, counts only as the end of a path. */
export function lookUpsNamedIn(text: string, ground: Ground, above: string[] = []): LookUp[] {
  const names = above.length < 3 ? Object.keys(schemaAt(above, ground)?.properties ?? {}) : [];
  return names.flatMap((name) => {
    const path = [...above, name];
    const spelling = wordsOf(name).length > 1 ? name : `${above.at(-1) ?? "config"}.${name}`;
    return [...(text.includes(spelling) ? [{ path }] : []), ...lookUpsNamedIn(text, ground, path)];
  });
}

export function isShapeless(path: string[], ground: Ground): boolean {
  const schema = schemaAt(path, ground);
  return schema !== undefined && typeOf(schema) === undefined;
}

function answerTo(
  { path, member, isListing }: LookUp,
  made: JsonObject,
  ground: Ground,
  anticipates: boolean,
): { path: string[]; value: unknown } | undefined {
  const schema = schemaAt(path, ground);
  if (!schema) return undefined;
  const [type, now] = [typeOf(schema), valueAt(made, path) ?? schema.default];
  if (member !== undefined) {
    if (type === "object" || isObject(now)) return answerTo({ path: [...path, member] }, made, ground, anticipates);
    const isList = type === "array" || type === undefined;
    return isList ? { path, value: unique([...(Array.isArray(now) ? now : []), member]) } : undefined;
  }
  if (isListing) {
    const isEmpty = typeof now === "object" && Object.keys(now ?? {}).length === 0;
    return isEmpty ? { path, value: likelyContent(path, schema, Array.isArray(now), ground) } : undefined;
  }
  if (now !== undefined && now !== false) return undefined;
  const above = path.slice(0, -1);
  // A blank that is asked for a method of texts was meant to be one.
  if (Array.isArray(valueAt(made, above)) && (path.at(-1) ?? "") in String.prototype)
    return { path: above, value: `probe-${above.at(-1)}` };
  const isCollection = type === "array" || (type === "object" && !schema.properties);
  if (isCollection && anticipates && isNamed(path, ground))
    return { path, value: likelyContent(path, schema, type === "array", ground) };
  // The texts and numbers that the schema names are made up when the plugin asks for them.
  const isLeft = type !== undefined && !["boolean", "array", "object"].includes(type);
  if (isLeft && path.every((_, index) => isNamed(path.slice(0, index + 1), ground))) return undefined;
  return { path, value: valueOf(path, schema, ground) };
}

/** The least that the schema allows, with any key or address that it has room for. A switch is on. */
function valueOf(path: string[], schema: JsonObject, ground: Ground): unknown {
  const type = typeOf(schema);
  const setting = settingAt(path, schema, ground);
  if (type === "boolean") return true;
  if (type === "array" && !schema.minItems) return [];
  // An empty list can be asked for a member and for a key alike, and so shows which of the two it should have.
  if (type === undefined && kindOf(setting) === "text") return path.at(-1) === ground.agent ? {} : [];
  if (type !== "object" || path.length > MAX_DEPTH) return valuesFor(setting, ground)[0];
  const required = [schema.required ?? []].flat().map(String);
  const members = unique([...required, ...Object.keys(schema.properties ?? {})]).flatMap((name) => {
    const [at, inner = {}] = [[...path, name], memberOf(schema, name, ground)];
    const isAccess = typeOf(inner) === "string" && ["key", "address"].includes(kindOf(settingAt(at, inner, ground)));
    const isWanted = required.includes(name) || (isAccess && inner.default === undefined);
    return isWanted ? [[name, valueOf(at, inner, ground)] as const] : [];
  });
  return Object.fromEntries(members);
}

/** For a list or a map of which no key was seen to be asked. */
function likelyContent(path: string[], schema: JsonObject, isList: boolean, ground: Ground): unknown {
  const { agent, tools } = ground;
  if (!isList) {
    const entry = memberOf(schema, agent, ground);
    return entry ? { [agent]: valueOf([...path, agent], entry, ground) } : {};
  }
  const item = shapeOf(schema.items, ground);
  if (Array.isArray(item.enum)) return item.enum;
  const at = [...path, (path.at(-1) ?? "").replace(/s$/, "")];
  const isOfNames = (typeOf(item) ?? "string") === "string" && kindOf(settingAt(at, item, ground)) === "text";
  if (isOfNames) return [...(path.includes(agent) ? [] : [agent]), ...tools].filter(validatorOf(item));
  return [valueOf(at, item, ground)];
}

function settingAt(path: string[], schema: JsonObject, { schema: { $defs, definitions } }: Ground): OpenSetting {
  const texts = { placeholder: "", help: typeof schema.description === "string" ? schema.description : "" };
  const isSecret = isKeyName(path.at(-1) ?? "");
  return {
    part: "pluginConfig",
    path,
    schema: { ...schema, $defs, definitions },
    need: "required",
    isSecret,
    ...texts,
  };
}

function isNamed(path: string[], ground: Ground): boolean {
  return valueAt(schemaAt(path.slice(0, -1), ground), ["properties", path.at(-1) ?? ""]) !== undefined;
}

/** Nothing if no value may stand there. */
function schemaAt(path: string[], ground: Ground): JsonObject | undefined {
  const root = shapeOf(ground.schema, ground);
  return path.reduce<JsonObject | undefined>((schema, name) => schema && memberOf(schema, name, ground), root);
}

function memberOf(schema: JsonObject, name: string, ground: Ground): JsonObject | undefined {
  const matches = (pattern: string): boolean =>
    attempt(() => withDeadline(100, () => new RegExp(pattern, "u").test(name))) ?? false;
  const member: unknown =
    valueAt(schema, ["properties", name]) ??
    Object.entries(schema.patternProperties ?? {}).find(([pattern]) => matches(pattern))?.[1] ??
    schema.additionalProperties;
  return member === false || (typeOf(schema) ?? "object") !== "object" ? undefined : shapeOf(member, ground);
}

/** With its reference followed, and the first of its alternatives taken. */
function shapeOf(node: unknown, { schema: root }: Ground): JsonObject {
  const { anyOf = [], oneOf = [], allOf = [], ...own } = resolved(node, root);
  const choice: unknown = [anyOf, oneOf].flat().find((each) => resolved(each, root).type !== "null");
  return [choice, allOf]
    .flat()
    .map((each) => resolved(each, root))
    .reduce(merge, own);
}

function typeOf(schema: JsonObject): string | undefined {
  const [type] = [schema.type].flat().filter((each) => typeof each === "string" && each !== "null") as string[];
  if (schema.enum || "const" in schema) return type ?? "string";
  const hasMembers = schema.properties ?? schema.patternProperties ?? schema.additionalProperties;
  return type ?? (hasMembers ? "object" : schema.items ? "array" : undefined);
}
