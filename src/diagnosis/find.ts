import type { Subject } from "../evidence/subject.ts";
import { type Finding, isError, type Place } from "../rules/finding.ts";
import { apply, type Rules } from "../rules/rule.ts";
import { pluginRules } from "../rules/table/plugin.ts";
import { format } from "../wording/format.ts";

/** What some rules find in the facts, in words. `place` stands in where a rule names none of its own. */
export function find<Facts>(rules: Rules<Facts>, facts: Facts, subject?: Subject, place: Place = {}): Finding[] {
  return apply(rules, facts).map(({ tool = place.tool, handler = place.handler, location, ...match }) =>
    format({ ...match, tool, handler, location: location ?? place.location ?? subject?.plugin.entry }, subject),
  );
}

/** The first error, which makes the rest noise, or else all the warnings. */
export function gravest(findings: Finding[]): Finding[] {
  const error = findings.find(isError);
  return error ? [error] : findings;
}

/** What can be said of a plugin before any of its tools is called. */
export function checkRegistration(subject: Subject): Finding[] {
  return find(pluginRules, subject, subject);
}
