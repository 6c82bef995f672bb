import { key } from "../../wording/settings-hint.ts";
import { isObject, patternOf } from "../../system/values.ts";

// Names and texts come from plugins, so they enter generated code only through these functions.

const LONGEST_LINE = 80;

/** A JSON value as an expression. `expressionFor` may give another for a string, number, boolean or null. */
export function literal(value: unknown, expressionFor?: (leaf: unknown, path: string[]) => string | undefined): string {
  const write = (node: unknown, path: string[]): string => {
    if (Array.isArray(node))
      return listed(
        "[",
        node.map((item) => write(item, path)),
        "]",
      );
    if (!isObject(node)) return expressionFor?.(node, path) ?? oneLine(JSON.stringify(node) ?? "undefined");
    const entries = Object.entries(node).map(
      ([name, child]) => `${propertyName(name)}: ${write(child, [...path, name])}`,
    );
    return entries.length === 0 ? "{}" : listed("{ ", entries, " }");
  };
  return write(value, []);
}

/** Code for `text` in which each key of `expressions` is replaced by its expression. Undefined if no key occurs. */
export function template(text: unknown, expressions: Map<string, string>): string | undefined {
  if (typeof text === "number") return expressions.get(String(text));
  if (typeof text !== "string" || ![...expressions.keys()].some((part) => text.includes(part))) return undefined;
  const pieces = text.split(
    new RegExp(
      `(${[...expressions.keys()]
        .sort((a, b) => b.length - a.length)
        .map(patternFor)
        .join("|")})`,
    ),
  );
  const inner = (piece: string): string => literal(piece).slice(1, -1).replaceAll(/[`$]/g, "\\$&");
  return (
    expressions.get(text) ??
    `\`${pieces.map((piece) => (expressions.has(piece) ? `\${${expressions.get(piece)}}` : inner(piece))).join("")}\``
  );
}

/** The source of a regular expression that matches just this text, and can stand between slashes. */
export function patternFor(text: string): string {
  return oneLine(patternOf(text));
}

export function propertyName(name: string): string {
  return oneLine(key(name));
}

export function comment(text: string): string {
  return `// ${literal(text).slice(1, -1)}`;
}

export function indented(code: string, prefix = "  "): string {
  return code.replaceAll(/^(?=.)/gm, prefix);
}

function listed(open: string, items: string[], close: string): string {
  const line = `${open}${items.join(", ")}${close}`;
  if (line.length <= LONGEST_LINE && !line.includes("\n")) return line;
  return `${open.trim()}\n${indented(items.map((item) => `${item},\n`).join(""))}${close.trim()}`;
}

/** Spells out what would end a line of code. */
export function oneLine(code: string): string {
  return code.replaceAll(
    /[\p{Cc}\u2028\u2029]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
