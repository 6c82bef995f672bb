import type { RegisteredTool } from "../../evidence/plugin.ts";
import { isSelector } from "../../evidence/selectors.ts";
import type { ToolSettings } from "../../settings/schema.ts";
import { isObject, quoted } from "../../system/values.ts";
import { outcomesOf, type ToolAccount } from "../account/account.ts";
import { type Finding, finding, isError } from "../finding.ts";
import { key } from "../settings-hint.ts";
import { type Parameters, parametersOf } from "../parameters.ts";
import type { Tally } from "../tally.ts";
import type { Subject } from "./subject.ts";

/** The schema against what the executor read over all of its calls, in both directions. */
export function checkConformance(
  { plugin }: Subject,
  tool: RegisteredTool,
  tally: Tally,
  { strict, sawAllCalls, exempt = {} }: { strict: boolean; sawAllCalls: boolean; exempt: ToolSettings["exempt"] },
): Finding[] {
  if (!tool.schema) return [];
  const parameters = parametersOf(tool.schema);
  const name = quoted([tool.name]);
  const findings: Finding[] = [];
  const report = (
    code: "parameter-unread" | "parameter-undeclared",
    rule: keyof typeof exempt,
    message: string,
    fix: string,
    rest: Partial<Finding> = {},
  ): void => {
    if (exempt[rule]) return;
    const exemption = `or exempt it with  tools: { ${key(tool.name)}: { exempt: { "${rule}": "<reason>" } } }`;
    findings.push(
      finding(code, {
        severity: strict ? "error" : "warning",
        tool: tool.name,
        message,
        fix: `${fix}, ${exemption}`,
        location: plugin.entry,
        ...rest,
      }),
    );
  };

  const unread = unreadParameters(tool, parameters, tally);
  if (unread.length > 0) {
    report(
      "parameter-unread",
      "parameter-unread",
      unreadMessage(tool.name, unread),
      "use the parameter or remove it from the schema",
      { parameters: unread, ...(!sawAllCalls && { severity: "warning" }) },
    );
  }
  const spellings = new Set([...parameters.declared.keys()].map(plainly));
  // Reading the snake_case twin of a parameter that was also read is a courtesy to models, not a disagreement.
  const undeclared = [...tally.reads].filter(
    (read) =>
      !parameters.declared.has(read) && (!spellings.has(plainly(read)) || unread.map(plainly).includes(plainly(read))),
  );
  if (undeclared.length > 0 && !parameters.open) {
    report(
      "parameter-undeclared",
      "parameter-undeclared",
      `${name} reads ${quoted(undeclared)}, which its schema does not declare, so no model sends it.`,
      "declare the parameter or stop reading it",
    );
  }
  if (strict && parameters.declared.size === 0 && undeclared.length === 0) {
    report(
      "parameter-undeclared",
      "no-parameters",
      `${name} declares no parameters, so no probe can show that arguments reach it.`,
      "declare its parameters",
    );
  }
  return findings;
}

/** The faults of all accounts. A parameter is unread only if each account that dispatched the tool left it unread. */
export function withUnreadInAll(tool: string, accounts: ToolAccount[]): Finding[] {
  const isUnread = ({ code }: Finding): boolean => code === "parameter-unread";
  const others = accounts.flatMap(({ faults }) => faults).filter((found) => !isUnread(found));
  const witnesses = accounts.filter((account) => outcomesOf([account], "dispatched").length > 0);
  const unread = witnesses.flatMap(({ faults }) => faults.find(isUnread) ?? []);
  // Early reports list no parameters.
  const lead = unread.find(({ parameters }) => parameters) ?? unread[0];
  if (!lead || unread.length < witnesses.length) return others;

  const parameters = lead.parameters?.filter((name) =>
    unread.every((found) => found.parameters?.includes(name) ?? true),
  );
  if (parameters?.length === 0) return others;
  const strict = unread.some(isError) || accounts.some(({ strictParameters }) => strictParameters);
  const message = parameters ? unreadMessage(tool, parameters) : lead.message;
  return [{ ...lead, severity: strict ? "error" : "warning", message, parameters }, ...others];
}

function unreadMessage(tool: string, parameters: string[]): string {
  return `${quoted([tool])} declares ${quoted(parameters)}, which no call read.`;
}

/** Empty unless the calls were a fair chance to read everything. */
function unreadParameters(tool: RegisteredTool, { declared }: Parameters, tally: Tally): string[] {
  if (tally.readEverything || tally.dispatchedIn.size === 0) return [];
  const unread = [...declared.keys()].filter((name) => !tally.reads.has(name));
  if (!tally.invented) return unread;
  if (tally.inventedCallFellShort || [...declared].some(([name, schema]) => hasUntriedValues(name, schema, tally)))
    return [];
  return unread.filter((name) => tally.sent.has(name) && !tool.namedInExecutor.includes(name));
}

function hasUntriedValues(name: string, schema: unknown, tally: Tally): boolean {
  if (!isObject(schema) || "const" in schema) return false;
  // Whatever its name, an enum that the tool looks at may choose what else it reads.
  if (!isSelector(name) && !(Array.isArray(schema.enum) && tally.reads.has(name))) return false;
  const choices = [schema.enum, schema.anyOf, schema.oneOf].find(Array.isArray);
  return !choices || choices.length > tally.calls;
}

function plainly(name: string): string {
  return name.toLowerCase().replaceAll(/[_-]/g, "");
}
