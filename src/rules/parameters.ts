// A tool's schema against what its executor read over all of its calls, in both directions.
import { parametersOf } from "../evidence/parameters.ts";
import type { RegisteredTool } from "../evidence/plugin.ts";
import { isSelector } from "../evidence/selectors.ts";
import { isObject } from "../system/values.ts";
import type { ToolUse } from "./facts.ts";

/** Empty unless the calls were a fair chance to read everything. */
export function unreadParameters(tool: RegisteredTool, use: ToolUse): string[] {
  if (use.readEverything || use.dispatchedIn.size === 0) return [];
  const { declared } = parametersOf(tool.schema);
  const unread = [...declared.keys()].filter((name) => !use.reads.has(name));
  if (!use.invented) return unread;
  if (use.inventedCallFellShort || [...declared].some(([name, schema]) => hasUntriedValues(name, schema, use)))
    return [];
  return unread.filter((name) => use.sent.has(name) && !tool.namedInExecutor.includes(name));
}

export function undeclaredReads(tool: RegisteredTool, use: ToolUse): string[] {
  const { declared } = parametersOf(tool.schema);
  const unread = unreadParameters(tool, use);
  // Reading the snake_case twin of a parameter that was also read is a courtesy to models, not a disagreement.
  const twins = new Set([...declared.keys()].filter((name) => !unread.includes(name)).map(plainly));
  return [...use.reads].filter((read) => !declared.has(read) && !twins.has(plainly(read)));
}

function hasUntriedValues(name: string, schema: unknown, use: ToolUse): boolean {
  if (!isObject(schema) || "const" in schema) return false;
  // Whatever its name, an enum that the tool looks at may choose what else it reads.
  if (!isSelector(name) && !(Array.isArray(schema.enum) && use.reads.has(name))) return false;
  const choices = [schema.enum, schema.anyOf, schema.oneOf].find(Array.isArray);
  return !choices || choices.length > use.calls;
}

function plainly(name: string): string {
  return name.toLowerCase().replaceAll(/[_-]/g, "");
}
