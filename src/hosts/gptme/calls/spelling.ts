import type { Form } from "../../../evidence/forms.ts";
import type { WrittenCall } from "../../../model/triggers.ts";
import { isObject, type JsonObject } from "../../../system/values.ts";
import type { Handler, LoadedTool, PythonFunction } from "../../../tap/python/events.ts";
import { BODY, HEADER, type Layout, layoutOf } from "./layout.ts";

/** Which of a call's arguments go where in a text format. */
export interface Placement {
  header: string[];
  body: string[];
  words: string;
  text: string;
}

/** A call as a model would write it. A tool that gptme has not loaded is called by its name, with its arguments as the body. */
export function spell(name: string, tool: LoadedTool | undefined, args: JsonObject, form: Form): WrittenCall {
  if (tool && "function" in tool) {
    const code = pythonCall(tool.function, args);
    const as = form === "tool" ? { name: "ipython", args: { code } } : block(form, "ipython", "", code);
    return { offeredAs: tool.function.pythonName, as };
  }
  const type = tool?.handler.blockTypes[0] ?? name;
  // A model sends nothing that the schema does not offer.
  if (form === "tool")
    return { offeredAs: type, as: { name: type, args: tool?.handler.parameters.length === 0 ? {} : args } };
  const { words, text } = tool
    ? place(tool.handler, args)
    : { words: "", text: Object.values(args).map(textOf).join("\n") };
  return { offeredAs: name, as: block(form, type, words, text) };
}

export function place(handler: Handler, args: JsonObject): Placement {
  const layout = layoutFor(handler, args);
  const [header = [], body = []] = [layout.header, layout.body].map((names) => names.filter((name) => name in args));
  const pairs = body.map((name) => [name, args[name]] as const);
  const text =
    layout.keyed === "words"
      ? pairs.map(([, value]) => textOf(value)).join(" ")
      : layout.keyed === "json"
        ? JSON.stringify(Object.fromEntries(pairs))
        : pairs.map(([name, value]) => (layout.keyed ? name + layout.keyed : "") + textOf(value)).join("\n");
  const words = [...layout.fixedWords, ...header.flatMap((name) => [args[name]].flat().map(textOf))].join(" ");
  // What spans lines fits only in the body.
  return words.includes("\n") && header.every((name) => body.includes(name))
    ? { header: [], body, words: "", text }
    : { header, body, words: words.replaceAll(/\s+/g, " "), text };
}

/** A tool with no parameters takes any names from the user: the last value is the body, and the others come before it. */
function layoutFor(handler: Handler, args: JsonObject): Layout {
  const layout = layoutOf(handler);
  if (handler.parameters.length > 0) return layout;
  const own = Object.keys(args).filter((name) => name !== HEADER && name !== BODY);
  if (own.length === 0) return { ...layout, header: [HEADER], body: [BODY] };
  const hasBody = layout.body.length > 0 || layout.header.length === 0;
  return { ...layout, header: hasBody ? own.slice(0, -1) : own, body: hasBody ? own.slice(-1) : [] };
}

function block(form: Form, type: string, words: string, body: string): { text: string } {
  if (form === "xml") {
    const escaped = (text: string): string =>
      text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
    const attribute = words && ` args="${escaped(words).replaceAll('"', "&quot;")}"`;
    return { text: `<tool-use>\n<${type}${attribute}>\n${escaped(body)}\n</${type}>\n</tool-use>` };
  }
  const fence = "`".repeat(Math.max(2, ...(body.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return { text: `${fence}${[type, words].filter(Boolean).join(" ")}\n${body}\n${fence}` };
}

function pythonCall({ pythonName, parameters, isAsync }: PythonFunction, args: JsonObject): string {
  const names = [...parameters.map(({ name }) => name).filter((name) => name in args), ...Object.keys(args)];
  const given = [...new Set(names)].map((name) => {
    const { isPath, isPositional } = parameters.find((each) => each.name === name) ?? {};
    const value =
      isPath && args[name] !== null ? `__import__("pathlib").Path(${literal(args[name])})` : literal(args[name]);
    return isPositional ? value : /^\w+$/.test(name) ? `${name}=${value}` : `**{${literal(name)}: ${value}}`;
  });
  return `${isAsync ? "await " : ""}${pythonName}(${given.join(", ")})`;
}

function literal(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (isObject(value))
    return `{${Object.entries(value)
      .map(([key, item]) => `${literal(key)}: ${literal(item)}`)
      .join(", ")}}`;
  if (typeof value === "boolean") return value ? "True" : "False";
  return value === null || value === undefined ? "None" : JSON.stringify(value).replaceAll("`", "\\x60");
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}
