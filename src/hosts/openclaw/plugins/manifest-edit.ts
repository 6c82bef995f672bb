import { type ArrayNode, type ObjectNode, parse, type ValueNode } from "@humanwhocodes/momoa";
import { quoted } from "../../../system/values.ts";

// Edits that only insert, so that a manifest keeps its comments, indentation, line ends and byte-order mark.

/** The line of `contracts.tools`, or of the nearest thing to it. */
export function toolListLine(text: string): number {
  const contracts = memberOf(rootOf(text), "contracts");
  return text.slice(0, (memberOf(contracts, "tools") ?? contracts)?.loc.start.offset ?? 0).split("\n").length;
}

export function withTools(text: string, names: string[]): string {
  if (names.length === 0) return text;
  const tools = memberOf(memberOf(rootOf(text), "contracts"), "tools");
  if (tools?.type === "Array")
    return append(
      text,
      tools,
      names.map((name) => JSON.stringify(name)),
    );
  return withNested(text, "contracts", "tools", `[${quoted(names)}]`);
}

export function withStartup(text: string): string {
  return withNested(text, "activation", "onStartup", "true");
}

function withNested(text: string, section: string, key: string, value: string): string {
  const root = rootOf(text);
  const parent = memberOf(root, section);
  const member = `"${key}": ${value}`;
  if (!parent) return append(text, root, [`"${section}": { ${member} }`]);
  if (parent.type !== "Object") return replace(text, parent, `{ ${member} }`);
  const old = memberOf(parent, key);
  return old ? replace(text, old, value) : append(text, parent, [member]);
}

function rootOf(text: string): ObjectNode {
  return parse(text.replace(/^\uFEFF/, " "), { mode: "json5" }).body as ObjectNode;
}

function memberOf(node: ValueNode | undefined, key: string): ValueNode | undefined {
  if (node?.type !== "Object") return undefined;
  return node.members.findLast(({ name }) => (name.type === "String" ? name.value : name.name) === key)?.value;
}

function replace(text: string, { loc }: ValueNode, value: string): string {
  return text.slice(0, loc.start.offset) + value + text.slice(loc.end.offset);
}

/** New items follow the last one: in its line, or in lines of their own if it has one. */
function append(text: string, list: ArrayNode | ObjectNode, items: string[]): string {
  const last = list.type === "Array" ? list.elements.at(-1)?.value : list.members.at(-1);
  const insert = (at: number, addition: string): string => text.slice(0, at) + addition + text.slice(at);
  if (!last) return insert(list.loc.start.offset + 1, items.join(", "));

  const end = last.loc.end.offset;
  const newLine = /\r?\n[ \t]*$/.exec(text.slice(0, last.loc.start.offset))?.[0];
  const restOfLine = /^[ \t]*(,)?[ \t]*(\/\/[^\r\n]*)?(?=\r?\n)/.exec(text.slice(end));
  if (!newLine || !restOfLine) return insert(end, items.map((item) => `, ${item}`).join(""));

  const lines = items.map((item) => newLine + item).join(",");
  const lineEnd = end + restOfLine[0].length;
  return restOfLine[1]
    ? insert(lineEnd, `${lines},`)
    : `${text.slice(0, end)},${restOfLine[0]}${lines}${text.slice(lineEnd)}`;
}
