import { PNG_IN_BASE64, STAND_IN_URL } from "../../../evidence/stand-in.ts";
import { isObject, wordsOf } from "../../../system/values.ts";

export const OBJECT = Symbol("object");
export const LIST = Symbol("list");

/** What a field of an answer may hold. `undefined` leaves it out. */
export type Guess = typeof OBJECT | typeof LIST | string | number | boolean | null | undefined | unknown[];

/** The plugin's code on either side of where it reads a field. */
export interface Reading {
  before: string;
  after: string;
}

export const STATUS = /(^| )(status|state|phase)$/;

export const MOMENT = "2026-01-15T12:00:00.000Z";
const BAD_NEWS =
  /fail|err|abort|cancel|den(y|ied)|expire|invalid|time.?out|pend|run|queue|wait|process|progress|start|not|^$/i;
const LITERAL = String.raw`("[^"\n]{0,40}"|'[^'\n]{0,40}'|-?\d+\b|true\b)`;

/** By the words of a field's name. The first that fits counts. */
const BY_NAME: [RegExp, (text: string, id: string) => Guess[]][] = [
  // Whatever says "it failed" or "there is more" is left out, so that the tool takes its plain path and ends.
  [/^(err ?code|error code|errno|ret|ret ?code)$/, () => [0, undefined]],
  [/(^| )(errors?|err|fault|exception|warnings?|problem|failed|failures?)( |$)/, () => [undefined]],
  [/(^| )(next|more|cursor|continuation|truncated|parent|page token|after|redirect|pending)( |$)/, () => [undefined]],
  [
    /^(is )?(ok|success|successful|succeeded|valid|active|enabled|done|completed?|finished|found|exists|healthy|ready|authenticated|connected|available)$/,
    () => [true],
  ],
  [/^(is|has|can|should|requires?) |^(deleted|archived|disabled|blocked|locked)$/, () => [false, true]],
  [/(^| )b(ase)? ?64( |$)/, (text) => [text, LIST]],
  [/^(code|status code)$/, (text) => [0, 200, "ok", text]],
  [STATUS, () => ["ok", "success", "completed", "succeeded", "SUCCEEDED", 200, "done", "COMPLETED", 0, OBJECT]],
  [/^index$/, () => [0, 1]],
  [/^(expires? in|expire|ttl)$/, () => [7200]],
  [/(^| )(expires?|expiry|expiration)( |$)/, () => ["2100-01-01T00:00:00.000Z", 4_102_444_800_000]],
  [/(^| )(id|uid|uuid|guid|sid|gid)$/, (_, id) => [id, 1]],
  [/(^| )(url|uri|href|link|permalink|endpoint)$/, () => [`${STAND_IN_URL}/link`]],
  [/(^| )email( address)?$/, () => ["someone@stand-in.invalid"]],
  [/(^| )(at|date|time|timestamp|created|updated|modified)$/, () => [MOMENT, Date.parse(MOMENT), OBJECT]],
  [
    /(^| )(count|total|pages?|size|score|price|amount|number|index|limit|offset|width|height|lat|lon|lng|latitude|longitude|ms|seconds|duration|tokens|similarity|confidence)$|^(total|num) /,
    (text) => [1, text, OBJECT],
  ],
  [
    /(^| )(name|title|text|token|key|secret|description|summary|label|slug|type|kind|version|subject|snippet|markdown|html|path|identifier)$/,
    (text) => [text, OBJECT, 1],
  ],
  [/([^su]s|list|children|people)$/, (text) => [LIST, OBJECT, text, 1]],
];

/** Likeliest first. An object is the best guess for the unknown, since how the tool uses it then tells what it should be. */
export function guessesFor(name: string, id: string, { before, after }: Reading, vectors: Guess[] = []): Guess[] {
  const words = wordsOf(name).join(" ");
  const text = textFor(name);
  const byName = BY_NAME.find(([pattern]) => pattern.test(words))?.[1](text, id) ?? [OBJECT, text, LIST, 1, true];
  if (byName[0] === undefined) {
    // Code that looks into it with no test for it counts on its being there.
    const member = after.startsWith(`${name}.`) ? after.slice(name.length + 1) : undefined;
    return member === undefined ? byName : /^(length\b|\w+\()/.test(member) ? [[]] : [OBJECT];
  }
  const coded = /^[\w$]+$/.test(name) ? byCode(name.replaceAll("$", "\\$"), text, before, after) : [];
  return [...new Set([...coded.filter((guess) => guess !== LIST || vectors.length === 0), ...vectors, ...byName])];
}

/** A tool may look through an answer for what it was asked about, so its arguments are the second guess. */
export function withEchoes([first, ...rest]: Guess[], name: string, args: unknown): Guess[] {
  const isMeant = (parameter: string): boolean =>
    parameter.toLowerCase().replace(/s$/, "").endsWith(name.toLowerCase()) ||
    (/^(name|title)$/.test(name) && !/id$/i.test(parameter));
  const echoes = Object.entries(isObject(args) ? args : {})
    .flatMap(([parameter, value]) => (isMeant(parameter) ? [value].flat().slice(0, 1) : []))
    .filter((value) => typeof value === "string" || typeof value === "number");
  return first === undefined ? [first, ...rest] : [first, ...echoes.slice(0, 2), ...rest];
}

/** For a field that holds a vector or a list of them, going by its name and by that of the object around it. */
export function vectorGuesses(name: string, owner: string, size: number, isBase64: boolean): Guess[] {
  const isInner = /^embeddings?$/.test(owner) && /^(values|float)$/.test(name);
  const [, ending] = /(?:embedding|vector)(s?)$/i.exec(name) ?? [];
  if (ending === undefined && !isInner) return [];
  // Of length 1, as a service's are.
  const vector = Array.from({ length: size }, () => Number((size ** -0.5).toFixed(3)));
  if (isBase64) return [Buffer.from(Float32Array.from(vector).buffer).toString("base64")];
  return ending === "s" || name === "float" ? [[vector], vector] : [vector, [vector]];
}

export function textFor(name: string): string {
  return /b(ase)?_?64/i.test(name) ? PNG_IN_BASE64 : `stand-in-${name}`;
}

/** What the code around the read expects: a value that it compares with, a type that it asks for, or a field beyond. */
function byCode(name: string, text: string, before: string, after: string): Guess[] {
  const all = (pattern: string): RegExpExecArray[] => [
    ...(before.slice(-60) + after).matchAll(new RegExp(pattern, "g")),
  ];
  const owner = String.raw`(?:[\w$?]+\.)*`;
  const types = all(String.raw`typeof ${owner}${name}\s*[!=]==?\s*["'](\w+)`).map(([, type]) => type);
  const values = all(String.raw`\b${name}\s*([!=])==?\s*${LITERAL}`)
    .map(([, sign, literal = ""]) => ({
      sign,
      value: /^["']/.test(literal) ? literal.slice(1, -1) : (JSON.parse(literal) as number | true),
    }))
    .filter(({ sign, value }) =>
      typeof value === "string"
        ? !BAD_NEWS.test(value) && !types.includes(value)
        : sign === "!" || value === true || value === 200,
    )
    .map(({ value }) => value);
  return [
    ...values,
    ...types.flatMap((type) => guessOfType(type, text) ?? []),
    ...(all(String.raw`isArray\(${owner}${name}\)`).length > 0 ? [LIST] : []),
    ...(new RegExp(String.raw`^${name}\??\.(?!length\b)[\w$]+(?![\w$]*(\?\.)?\()`).test(after) ? [OBJECT] : []),
  ] as Guess[];
}

export function guessOfType(type: string | undefined, text: string): Guess {
  const byType: Record<string, Guess> = {
    string: text,
    number: 1,
    int: 1,
    boolean: true,
    array: LIST,
    object: OBJECT,
    record: OBJECT,
  };
  return type !== undefined && Object.hasOwn(byType, type) ? byType[type] : undefined;
}
