import { findHandles } from "../../arguments/plan/find-handles.ts";
import type { EarlierCall, PlannedCall } from "../../arguments/plan/planned-call.ts";
import { REDACTED, redactText, type Secrets } from "../../evidence/secrets.ts";
import { leavesOf, unique } from "../../system/values.ts";
import { literal, patternFor, template } from "./code.ts";
import { referencesIn } from "./references.ts";

export interface Steps {
  /** Statements, of which the last defines `call`. */
  lines: string[];
  /** The fixtures and imports that they use. */
  needs: string[];
}

const MAX_CONTEXT = 40;

/**
 * A call as the start of a probe that needs no other: first its files, and the calls that gave its ids.
 * A call that `keepsNames` gets new ones each time, since it may decline a name that another probe has used.
 */
export function stepsOf(
  last: PlannedCall,
  { workspace, secrets }: { workspace: string; secrets: Secrets },
  keepsNames: (call: PlannedCall) => boolean,
): Steps {
  const calls = inOrder(last);
  const files = new Map(
    calls.flatMap((call) => Object.entries(call.files ?? {})).filter(([path]) => !path.endsWith("/")),
  );
  const names = unique(calls.filter(keepsNames).flatMap(inventedNames));
  const expressions = new Map([
    ...referencesIn(
      calls.map(({ args }) => args),
      secrets,
    ),
    [workspace, "workspace.path()"],
    ...names.map((name, index): [string, string] => [name, `name${index + 1}`]),
  ]);
  const givers = calls.flatMap(({ after = [] }) =>
    after.filter((earlier) => isTakenFromAnswer(earlier)).map(({ call }) => call),
  );
  const variableOf = (call: PlannedCall): string => (call === last ? "call" : `step${calls.indexOf(call) + 1}`);

  function statementOf(call: PlannedCall): string {
    const args = literal(call.args, (leaf, [parameter]) => {
      const giver = call.after?.find(({ gave }) => gave?.parameter === parameter && gave?.value === String(leaf));
      if (!giver || !isTakenFromAnswer(giver) || names.includes(String(leaf))) return template(leaf, expressions);
      const found = `${patternIn(giver.answer, String(leaf), secrets)}.exec(${variableOf(giver.call)}.result)?.[1]`;
      return typeof leaf === "number" ? `Number(${found})` : found;
    });
    const probe = `await probe(${literal(call.tool)}, ${args})`;
    if (call === last) return `const call = ${probe};`;
    if (!givers.includes(call)) return `expect(${probe}).toHaveDispatched();`;
    return `const ${variableOf(call)} = ${probe};\nexpect(${variableOf(call)}).toHaveDispatched();`;
  }

  const lines = [
    ...names.map(
      (name) =>
        `const ${expressions.get(name)} = ${template(name, new Map([["probe", "randomUUID().slice(0, 8)"]]))?.replace("`", "`p")};`,
    ),
    ...[...files].map(([path, content]) =>
      typeof content === "string"
        ? `await workspace.write(${literal(path)}, ${literal(content)});`
        : `await writeFile(workspace.path(${literal(path)}), ${literal(Buffer.from(content).toString("base64"))}, "base64");`,
    ),
    ...calls.map(statementOf),
  ];
  const needs = {
    workspace:
      files.size > 0 || calls.some(({ args }) => leavesOf(args).some((leaf) => String(leaf).includes(workspace))),
    randomUUID: names.length > 0,
    writeFile: [...files.values()].some((content) => typeof content !== "string"),
  };
  return { lines, needs: Object.entries(needs).flatMap(([name, isNeeded]) => (isNeeded ? name : [])) };
}

/** Whether each id that a call took shows in an answer or in arguments, where a probe can find it again. */
export function canRepeat(last: PlannedCall): boolean {
  return inOrder(last).every(({ after = [] }) =>
    after.every(
      ({ call, answer, gave }) =>
        !gave || answer.includes(gave.value) || leavesOf(call.args).map(String).includes(gave.value),
    ),
  );
}

export function inOrder(last: PlannedCall): PlannedCall[] {
  return unique([...(last.after ?? []).flatMap(({ call }) => inOrder(call)), last]);
}

function isTakenFromAnswer({ call, answer, gave }: EarlierCall): boolean {
  if (!gave || !answer.includes(gave.value)) return false;
  return !gave.value.includes("probe-") || !leavesOf(call.args).includes(gave.value);
}

/** Those of its own, as opposed to what it took from another call or finds as a file. */
function inventedNames({ args, after = [], files = {} }: PlannedCall): string[] {
  return findHandles(JSON.stringify(args))
    .flatMap(({ value }) => /(?<=^|\/)probe-[^/]*$/.exec(value)?.[0] ?? [])
    .filter(
      (name) =>
        !after.some(({ gave }) => gave?.value.endsWith(name)) &&
        !Object.keys(files).some((path) => path.startsWith(name)),
    );
}

/** A regular expression that finds a value by as little as it can of what stands before it on its line. */
function patternIn(answer: string, value: string, secrets: Secrets): string {
  const others = unique(value.match(/[^\w-]/g) ?? []).map(patternFor);
  const captured = /^\d+$/.test(value) ? String.raw`(\d+)` : String.raw`([\w${others.join("")}-]+)`;
  const at = answer.search(new RegExp(String.raw`(?<![\w-])${patternFor(value)}(?![\w-])`));
  const line =
    redactText(answer.slice(0, Math.max(0, at)), secrets, false)
      .split("\n")
      .at(-1) ?? "";
  const plain = (text: string): string => patternFor(text).replaceAll(/(?<!\\u\w{0,3})\d+/g, String.raw`\d+`);
  const before = (text: string): string => text.split(REDACTED).map(plain).join(".+?");
  const starts = [...line.matchAll(/\b[a-z]/gi)]
    .map(({ index }) => index)
    .filter((index) => line.length - index <= MAX_CONTEXT);
  const sources = [
    ...starts.toReversed().map((index) => String.raw`\b${before(line.slice(index))}`),
    `^${before(line)}`,
  ].map((start) => start + captured);
  return `/${sources.find((source) => new RegExp(source, "m").exec(answer)?.[1] === value) ?? sources[0]}/m`;
}
