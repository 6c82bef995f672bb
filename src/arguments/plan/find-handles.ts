import { jsonIn } from "../../system/values.ts";
import { type Handle, handleOf } from "./handles.ts";
import { nounsOf } from "./wording.ts";

export interface FoundHandle extends Handle {
  value: string;
}

const MAX_TEXT = 20_000;
const MAX_VALUE = 200;
/** Of one kind and thing, so that a long list leaves room for what follows it. */
const MAX_ALIKE = 3;

const JSON_TOKEN = /("(?:[^"\\\n]|\\.)*")(\s*:)?|[[\]{}]|-?\d+(?:\.\d+)?(?=\s*[,\]}])/g;
const VALUE = String.raw`["'\x60*]*#?(?<value>[\w/@](?:[\w/@.:-]*\w)?)`;
const NUMBERED = String.raw`(?<value>(?=[\w-]*\d)\w(?:[\w-]*\w)?)(?![\w-]|[.:]\d)`;
const BULLET = String.raw`^ *(?:[-*•]|\d+[.)]) +`;

/** The likeliest first. A `label` names the kind and the thing; a `noun` only the thing. */
const IN_PROSE: [Handle["kind"], string][] = [
  ["id", String.raw`\b(?<label>(?:[a-z]+ )?[a-z_]+)\**(?::|=)\** *${VALUE}`],
  ["id", String.raw`\b(?<label>(?:[a-z]+ )?(?:id|key|slug))(?: is)? ${VALUE}`],
  ["id", String.raw`(?:\b(?<noun>[a-z]+):? )?(?<value>\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})`],
  ["id", String.raw`(?:\b(?<noun>[a-z]+) )?#(?<value>\d+)\b`],
  ["id", String.raw`(?:[[(]|${BULLET}|^(?=\S+:|\S+$))${NUMBERED}`],
  ["id", String.raw`\b(?<noun>[a-z]+):? ["'\x60]?${NUMBERED}`],
  ["name", String.raw`(?:\b(?<noun>[a-z]+) )?(?<!\w)["'\x60](?<value>[^"'\x60\n]+)["'\x60]`],
  ["path", String.raw`(?<![\w/.:@-])(?<value>[\w/.-]+\.[a-z]{2,4})(?![\w/])`],
  ["name", String.raw`(?:${BULLET}|^(?=\S+$))\**(?<value>\w[\w./-]*)`],
];

/** The ids, keys, names and paths in a tool's answer, which may be prose, JSON or the start of JSON. */
export function findHandles(answer: string): FoundHandle[] {
  const text = answer.slice(0, MAX_TEXT);
  const start = text.search(/\{\s*"|\[\s*[{"]/);
  const found = start < 0 ? inProse(text) : [...inJson(text.slice(start)), ...inProse(text.slice(0, start))];
  const alike = new Map<string, Set<string>>();
  return found.filter(({ kind, nouns, value }) => {
    const values = alike.get([kind, ...nouns].join()) ?? new Set();
    if (value === "" || value.length > MAX_VALUE || values.has(value) || values.size === MAX_ALIKE) return false;
    alike.set([kind, ...nouns].join(), values.add(value));
    return true;
  });
}

/** Goes by tokens, since the text may be cut short. */
function inJson(text: string): FoundHandle[] {
  const found: FoundHandle[] = [];
  const open: { key: string; isList: boolean }[] = [];
  let lastKey = "";
  for (const [token, quoted, colon] of text.matchAll(JSON_TOKEN)) {
    const within = open.at(-1);
    const key = within?.isList ? within.key : lastKey;
    const value = quoted ? String(jsonIn(quoted)) : token;
    if (colon) lastKey = value;
    else if (token === "{" || token === "[") open.push({ key, isList: token === "[" });
    else if (token === "}" || token === "]") open.pop();
    else {
      const handle = handleOf(key) ?? (within?.isList ? { kind: "name" as const, nouns: nounsOf(key) } : undefined);
      if (handle)
        found.push({ ...handle, nouns: handle.nouns.length > 0 ? handle.nouns : nounsOf(within?.key ?? ""), value });
      else if (/^(?:message|text|result)$/.test(key)) found.push(...inProse(value));
    }
  }
  return found;
}

function inProse(text: string): FoundHandle[] {
  // Longer runs are data, and would make the patterns slow.
  const words = text.replaceAll(/\S{200,}/g, " ");
  return IN_PROSE.flatMap(([kind, pattern]) =>
    [...words.matchAll(new RegExp(pattern, "gim"))].flatMap(({ groups: { label, noun = "", value = "" } = {} }) => {
      const handle = label === undefined ? { kind, nouns: nounsOf(noun) } : handleOf(label);
      return handle ? { ...handle, value } : [];
    }),
  );
}
