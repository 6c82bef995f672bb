import { isObject, jsonIn } from "../../../system/values.ts";
import type { Handler } from "../../../tap/python/events.ts";

/** Where a tool's parameters go in a call that is written as text. gptme does not say, so its examples and code must. */
export interface Layout {
  /** The parameters that follow the block's name. */
  header: string[];
  /** Words that the example has there, and that no parameter stands for. */
  fixedWords: string[];
  /** The parameters in the block's body. More than one need a `keyed` style. */
  body: string[];
  keyed?: "json" | ": " | "=" | "words";
  /** The values in the example, by parameter. */
  examples: Record<string, unknown>;
  isFromExample: boolean;
}

interface Block {
  words: string[];
  body: string;
}

/** What stands for the two parts of a block where a tool declares no parameters. */
export const HEADER = "args";
export const BODY = "body";

export function layoutOf(handler: Handler): Layout {
  const blocks = blocksIn(handler);
  const hasInput = ({ words, body }: Block): number => Number(words.length > 0) + Number(body !== "");
  const [example] = blocks.filter(hasInput).toSorted((a, b) => hasInput(b) - hasInput(a));
  const names = handler.parameters.map(({ name }) => name);
  const isFromExample = example !== undefined;

  if (names.length === 0) {
    const takes = (input: "args" | "code", shown: unknown): boolean =>
      handler.mayUse.includes(input) && (blocks.length === 0 || Boolean(shown));
    return {
      header: takes("args", example?.words.length) ? [HEADER] : [],
      body: takes("code", example?.body) ? [BODY] : [],
      fixedWords: [],
      examples: example ? { [HEADER]: example.words.join(" "), [BODY]: example.body } : {},
      isFromExample,
    };
  }
  return { ...(example ? byExample(handler, example) : byCode(handler)), isFromExample };
}

/** The highest `args[n]` in the handler's code, or -1. */
function highestIndexIn({ source }: Handler): number {
  return Math.max(-1, ...[...source.matchAll(/\bargs\[(\d)\]/g)].map(([, digit]) => Number(digit)));
}

function byExample(handler: Handler, { words: all, body }: Block): Omit<Layout, "isFromExample"> {
  // A switch such as `--all` or `limit=3` is not a parameter's bare value.
  const switches = all.filter((word) => /^-|=/.test(word));
  const words = all.filter((word) => !switches.includes(word));
  const names = handler.parameters.map(({ name }) => name);
  const keyed = keyedBody(body, names) ?? (words.length === 0 ? wordsInBody(body, handler) : undefined);
  const inBody = keyed
    ? Object.keys(keyed.values)
    : body
      ? [partnerOf(handler, /\bcode\b/) ?? names[Math.min(words.length, names.length - 1)] ?? ""]
      : [];
  const header = inHeaderOrder(
    handler,
    names.filter((name) => !inBody.includes(name)),
  ).slice(0, words.length);
  const values = header.map((name, index) => [
    name,
    index === header.length - 1 ? words.slice(index).join(" ") : words[index],
  ]);
  return {
    header,
    fixedWords: header.length === 0 ? all : [],
    body: keyed ? names.filter((name) => !header.includes(name)) : inBody,
    keyed: keyed?.style,
    examples: {
      ...Object.fromEntries(values),
      ...(keyed?.values ?? Object.fromEntries(inBody.map((name) => [name, body]))),
    },
  };
}

/** gptme's own rule puts the body in the required parameter after those of the header. */
function byCode(handler: Handler): Omit<Layout, "isFromExample"> {
  const { parameters, mayUse, parsesJson } = handler;
  const names = parameters.map(({ name }) => name);
  const common = { fixedWords: [], examples: {} };
  const [usesHeader, usesBody] = [mayUse.includes("args"), mayUse.includes("code")];
  if (usesHeader && !usesBody) return { ...common, header: inHeaderOrder(handler, names), body: [] };
  if (parsesJson && names.length > 1) return { ...common, header: [], body: names, keyed: "json" };

  const last = parameters.findLast(({ required }) => required)?.name ?? names[0] ?? "";
  const indexed = highestIndexIn(handler) + 1;
  const body = partnerOf(handler, /\bcode\b/) ?? (indexed > 0 ? names[indexed] : undefined) ?? last;
  if (!usesHeader && usesBody) return { ...common, header: [], body: [body] };
  const before = names.filter(
    (name, index) => name !== body && (parameters[index]?.required || index < names.indexOf(body) || index <= indexed),
  );
  // A handler that takes one value from either place gets it in both.
  const header =
    before.length < indexed || (names.length === 1 && usesHeader) ? names.slice(0, Math.max(indexed, 1)) : before;
  return { ...common, header: inHeaderOrder(handler, header), body: [body] };
}

function inHeaderOrder(handler: Handler, names: string[]): string[] {
  const placed = names.map((_, index) => partnerOf(handler, new RegExp(`\\bargs\\[${index}\\]`)));
  const rest = names.filter((name) => !placed.includes(name));
  return placed.flatMap((name, index) =>
    name && names.includes(name) && placed.indexOf(name) === index ? name : (rest.shift() ?? []),
  );
}

/** The one parameter that the handler's code names on a line with an input, as in `city = code or kwargs["city"]`. */
function partnerOf({ source, parameters }: Handler, input: RegExp): string | undefined {
  const lines = source
    .split("\n")
    .filter((line) => input.test(line) && !/^\s*(def |async def |#|(code|args|kwargs):)/.test(line));
  const named = lines.map((line) => parameters.filter(({ name }) => line.split(/\W+/).includes(name)));
  return named.find((found) => found.length === 1)?.[0]?.name;
}

/** One line with a word for each of several parameters. */
function wordsInBody(body: string, { parameters }: Handler): ReturnType<typeof keyedBody> {
  const words = body.split(" ");
  const needed = parameters.filter(({ required }) => required).length;
  if (body.includes("\n") || needed < 2 || words.length < needed || words.length > parameters.length) return undefined;
  return { style: "words", values: Object.fromEntries(words.map((word, index) => [parameters[index]?.name, word])) };
}

function keyedBody(
  body: string,
  names: string[],
): { style: Layout["keyed"]; values: Record<string, unknown> } | undefined {
  const json = jsonIn(body);
  const pairs = body.split("\n").map((line) => /^(\w+)(: |=)(.*)$/.exec(line.trim()));
  const values = isObject(json) ? json : Object.fromEntries(pairs.map((pair) => [pair?.[1] ?? "", pair?.[3]]));
  const keys = Object.keys(values);
  if (keys.length === 0 || !keys.every((key) => names.includes(key))) return undefined;
  return { style: isObject(json) ? "json" : (pairs[0]?.[2] as ": " | "="), values };
}

/** The tool's own blocks in its examples and instructions. One that names a path outside the workspace is left out. */
function blocksIn({ guide, blockTypes }: Handler): Block[] {
  return [...guide.matchAll(/^[ \t>]*(?:Assistant: *)?(`{3,})([\w.-]+)([^\n`]*)\n(.*?)^[ \t>]*\1/gms)]
    .filter(([, , type = ""]) => blockTypes.includes(type))
    .map(([, , , header = "", body = ""]) => ({
      words: header.split(" ").filter(Boolean),
      body: body.replaceAll(/^> ?/gm, "").trim(),
    }))
    .filter(({ words, body }) => !/(^|[\s"'=])(\/[\w.-]+\/|\.\.\/)/.test(`${words.join(" ")} ${body}`));
}
