import type { Rules } from "../diagnosis/observed.ts";
import type { Plugin } from "../hosts/plugin.ts";
import { excused } from "../rules/absence.ts";
import { judgeCall } from "../diagnosis/judge-call.ts";
import type { JudgedCall } from "../rules/facts.ts";
import { type Subject, toolNames } from "../evidence/subject.ts";
import type { Tallies } from "../diagnosis/tally.ts";
import type { CallEvidence } from "../evidence/call.ts";
import { redactRecord } from "../evidence/secrets.ts";
import { reportPlugin } from "../report/build.ts";
import type { RunReport } from "../report/schema.ts";
import { publishRegistered } from "./secrets.ts";
import type { Stack } from "./stack.ts";

/** Every plugin under test as it stands now, those that were left out included. */
export function subjectsOf({ session, facts, excluded }: Stack, fullyConfigured: boolean): Subject[] {
  const loaded = session.plugins().filter(({ id }) => !excluded.some((plugin) => plugin.id === id));
  return [...loaded, ...excluded].map((plugin) => ({
    plugin: excused(plugin, fullyConfigured),
    host: facts,
    fullyConfigured,
  }));
}

export function inOrderOf(plugins: { id: string }[], subjects: Subject[]): Subject[] {
  const order = plugins.map(({ id }) => id);
  return subjects.toSorted((a, b) => order.indexOf(a.plugin.id) - order.indexOf(b.plugin.id));
}

/** Of two plugins with the same tool name, the call is held against the one that ran it. */
export function judgeAgainst(subjects: Subject[], call: CallEvidence): JudgedCall {
  const owners = subjects.filter(({ plugin }) => toolNames(plugin).includes(call.tool));
  return judgeCall(call, owners.find(({ plugin }) => plugin.id === call.executions?.[0]?.plugin) ?? owners[0]);
}

export function reportRun(
  stack: Stack & { plugins: Plugin[] },
  subjects: Subject[],
  tallies: Tallies,
  rulesFor: (pluginId: string) => Rules,
): RunReport {
  const { session, resources } = stack;
  const { name, version, isOwned } = stack.facts;
  const plugins = subjects.map((subject) =>
    reportPlugin({ subject, tallies, rules: rulesFor(subject.plugin.id) }, resources.settings.root),
  );
  publishRegistered(
    resources.secrets,
    subjects.map(({ plugin }) => plugin),
  );
  const unchecked = isOwned ? stack.plugins.flatMap(staleBuildOf) : [];
  const caveats = [...unchecked, ...(session.caveats?.() ?? []), ...(isOwned ? resources.confinement.caveats() : [])];
  return redact(stack, {
    host: { name, version },
    driftChecked: isOwned,
    confinement: isOwned ? resources.confinement.enforcement : undefined,
    plugins,
    caveats: caveats.length > 0 ? caveats : undefined,
    unchecked: unchecked.length > 0 ? unchecked : undefined,
  });
}

function staleBuildOf({ id, tarball, built }: Plugin): string[] {
  if (tarball || !built?.changedSource) return [];
  return [
    `The build of ${id} is stale: ${built.changedSource} has changed since ${built.entry} was built, so the old code was run. Build it, or add  build: "npm run build"  to the settings.`,
  ];
}

export function redact<Data>({ resources }: Stack, data: Data): Data {
  return redactRecord(data, resources.secrets);
}
