import type { Subject } from "../evidence/subject.ts";
import { type Args, type Doubt, errorKey, type Finding, isError, type Place } from "../rules/finding.ts";
import type { Rule } from "../rules/rule.ts";
import { pluginRules } from "../rules/table/plugin.ts";
import { valueAt } from "../system/values.ts";
import { format } from "../wording/format.ts";

/** Rules by their names, each of which is a code, or a code and a cause with a slash between them. */
type Rules<Facts> = Record<string, Rule<Facts>>;

/** What some rules find in the facts, in words. `place` stands in where a rule names none of its own. */
export function find<Facts>(rules: Rules<Facts>, facts: Facts, subject?: Subject, place: Place = {}): Finding[] {
  return Object.entries(rules).flatMap(([name, rule]) => {
    const [code = name, cause] = name.split("/");
    return [rule.when(facts) ?? []].flat().map((found) => {
      const { tool = place.tool, handler = place.handler, location: own, forms, stages, ...args } = found;
      const before = rule.severity === "error" ? subject?.plugin.errorsBeforeGuesses : undefined;
      if (before) args.doubt = doubtOnGuesses(code, args, before.includes(errorKey({ code, tool, handler })));
      const severity = args.doubt ? "warning" : rule.severity;
      const location = own ?? place.location ?? subject?.plugin.entry;
      const where = { stages, forms: forms?.length ? forms : undefined, tool, handler, location };
      return format({ code, severity, ...where, args: { cause, ...args } }, subject);
    });
  });
}

/** A guessed setting may have any shape wrong. That explains no old error, and each new one but an undefined name. */
function doubtOnGuesses(code: string, { doubt, crash }: Args, isOld: boolean): Doubt | undefined {
  if (isOld) return doubt === "made-up-setting" ? undefined : doubt;
  const isCertain = code === "nothing-proven" || valueAt(crash, ["name"]) === "ReferenceError";
  return doubt ?? (isCertain ? undefined : "made-up-setting");
}

/** The first error, which makes the rest noise, or else all the warnings. */
export function gravest(findings: Finding[]): Finding[] {
  const error = findings.find(isError);
  return error ? [error] : findings;
}

/** Each call that a plugin did not run asks for these again. */
const ofRegistrations = new WeakMap<Subject, Finding[]>();

/** What can be said of a plugin before any of its tools is called. */
export function checkRegistration(subject: Subject): Finding[] {
  const findings = ofRegistrations.get(subject) ?? find(pluginRules, subject, subject);
  ofRegistrations.set(subject, findings);
  return findings;
}
