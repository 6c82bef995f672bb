import type { HidingRule, Reach } from "../evidence/reach.ts";
import { unique } from "../system/values.ts";

/** The agents from which the same rules hide a tool. */
export interface Hiding {
  agents: string[];
  by: string;
}

/** The rules worth naming: where a tool is denied on purpose, what else hides it does not matter. */
function decisive(rules: HidingRule[]): HidingRule[] {
  const denials = rules.filter(({ cause }) => !cause);
  return denials.length > 0 ? denials : rules;
}

export function nameRules(rules: HidingRule[]): string {
  return unique(decisive(rules).map(({ name }) => name)).join(" and ");
}

/** Whether no agent gets the tool, and the config is why. */
export function isWithheld(reaches: Reach[]): boolean {
  return reaches.every(({ offered }) => !offered) && reaches.some(({ hiddenBy }) => hiddenBy.length > 0);
}

/** The fewest rules that hide it from an agent by accident, unless it is denied on purpose to each that could have it. */
export function unmeantRules(reaches: Reach[]): HidingRule[] | undefined {
  const unmeant = reaches.filter(({ hiddenBy }) => decisive(hiddenBy).some(({ cause }) => cause));
  const [easiest] = unmeant.toSorted((a, b) => a.hiddenBy.length - b.hiddenBy.length);
  return isWithheld(reaches) ? easiest?.hiddenBy : undefined;
}

export function hidingsOf(reaches: Reach[]): Hiding[] {
  const causes = unique(reaches.map(({ hiddenBy }) => nameRules(hiddenBy))).filter(Boolean);
  return causes.map((by) => ({
    by,
    agents: reaches.filter(({ hiddenBy }) => nameRules(hiddenBy) === by).map(({ agent }) => agent),
  }));
}
