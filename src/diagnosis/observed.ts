import type { Form } from "../evidence/forms.ts";
import { type HandlerEvidence, handlerLabel } from "../evidence/handler.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import { hasFailed, registeredNames, registeredTool, type Subject, toolNames } from "../evidence/subject.ts";
import { absenceOf } from "../rules/absence.ts";
import type { Account, HandlerAccount, ToolAccount } from "../rules/account.ts";
import { type Finding, isError, type Stages, verdictOf } from "../rules/finding.ts";
import { unreadParameters } from "../rules/parameters.ts";
import { hidingsOf, isWithheld } from "../rules/reach.ts";
import { offerRules } from "../rules/table/agent.ts";
import { experimentRules } from "../rules/table/experiment.ts";
import { hostErrorRules } from "../rules/table/handler.ts";
import { probeRules, proofRules } from "../rules/table/suite.ts";
import { parameterRules, schemaRules, toolRules } from "../rules/table/tool.ts";
import { type HandlerSettings, settingsOfTool, type ToolSettings } from "../settings/schema.ts";
import { unique } from "../system/values.ts";
import { describeAbsence, describeHidings } from "../wording/notes.ts";
import { checkRegistration, find, gravest } from "./find.ts";
import { judgeHandler } from "./judge-handler.ts";
import type { Tallies, Tally } from "./tally.ts";

/** What one run observed of a plugin. */
export interface RunEvidence {
  subject: Subject;
  tallies: Tallies;
  rules: Rules;
}

export interface Rules {
  tools: Record<string, ToolSettings>;
  handlers?: HandlerSettings;
  /** A suite wants a probe of each handler. */
  coverHandlers?: boolean;
  /** The forms that the run used. */
  forms: Form[];
  strictParameters: boolean;
  /** What a tool with no dispatch means: a coverage error, the same because no suite claims the plugin, a hint, or nothing. */
  undispatched: "error" | "unclaimed" | "hint" | "ignored";
  /** Only the manifest is held against what is registered. */
  driftOnly?: boolean;
  /** Present if only some tools may have been meant to be called. */
  isChosen?: (plugin: PluginEvidence, tool: string) => boolean;
  /** Why the kit could not call a tool, by its name. */
  uncallable?: Map<string, string>;
}

/** Drift itself, and what keeps it from being seen. */
const DRIFT_CODES = new Set([
  "undeclared-tool",
  "unregistered-tool",
  "load-failed",
  "config-rejected",
  "host-crashed",
  "not-offered",
]);

/** What a service that never started explains. */
const SYMPTOMS = new Set(["not-offered", "tool-crashed", "tool-hung"]);

export function accountOfRun(evidence: RunEvidence): Account {
  const { subject, tallies, rules } = evidence;
  const { plugin } = subject;
  const failed = { plugin: plugin.id, failed: tallies.failedProbes, failedOnHandlers: tallies.failedHandlerProbes };
  const [registration, probes] = [checkRegistration(subject), find(probeRules, failed, subject)];
  const concerning = (findings: Finding[], name?: string): Finding[] =>
    findings.filter(({ tool, handler }) => tool === name && !handler);
  const inScope = (faults: Finding[]): Finding[] =>
    faults
      .filter(({ code }) => !rules.driftOnly || DRIFT_CODES.has(code))
      .map((found) => ({ ...found, forms: found.forms ?? rules.forms }));

  const byTool = new Map(toolNames(plugin).map((name) => [name, tallies.of(plugin.id, name)]));
  const tools = [...byTool.keys()].map((name) => {
    const faults = faultsOf(name, evidence, concerning(registration, name), concerning(probes, name));
    return accountOfTool(name, inScope(faults), evidence);
  });
  return {
    faults: inScope(concerning([...registration, ...probes, ...find(hostErrorRules, subject, subject)])),
    handlers: (rules.driftOnly ? [] : (plugin.handlers ?? [])).map((each) => accountOfHandler(each, probes, evidence)),
    tools,
    ifNothingProven: rules.undispatched === "hint" ? nothingProven(subject, byTool, rules) : undefined,
  };
}

function accountOfTool(name: string, faults: Finding[], { subject, tallies, rules }: RunEvidence): ToolAccount {
  const { plugin } = subject;
  const [tally, registered] = [tallies.of(plugin.id, name), registeredTool(plugin, name)];
  const { skip, exempt } = settingsOfTool(rules.tools, plugin, name);
  const absence = skip ? undefined : absenceOf(subject, name);
  const reasons = [
    isWithheld(tally.reaches) && describeHidings(hidingsOf(tally.reaches)),
    skip && `Skipped: ${skip}`,
    absence && describeAbsence(absence),
    [...tally.samples.values()][0]?.note,
    rules.uncallable?.get(name),
  ];
  const lostIn = faults.find((found) => found.args?.cause === "in-form" && isError(found))?.forms ?? [];
  const outcomes = [...tally.outcomes.values()].filter(({ form }) => !form || !lostIn.includes(form));
  const missingForms = rules.forms.filter((form) => !tally.dispatchedIn.has(form) || lostIn.includes(form));
  // A fault that needs no call was also found on the made-up settings.
  const isBrokenOnMadeUp = plugin.madeUp && (hasFailed(plugin) || faults.some(isError));
  return {
    name,
    description: registered?.description,
    skipped: Boolean(skip),
    awaitsSettings: absence !== undefined,
    whyUnprobed: reasons.find(Boolean) || "It was not called in this run.",
    location: plugin.entry,
    pluginFailed: hasFailed(plugin),
    faults,
    facts: {
      outcomes: isBrokenOnMadeUp ? [...outcomes, { verdict: "broken", standIn: true }] : outcomes,
      unread: registered && !exempt?.["parameter-unread"] ? unreadParameters(registered, tally) : undefined,
      showsArguments: tally.showsArguments,
    },
    strictParameters: rules.strictParameters,
    awaitsParts: rules.undispatched === "ignored",
    disagreement: tally.disagreement,
    owedBy: isOwedNow(rules) ? "itself" : "nobody",
    owedForms: missingForms,
    missingForms,
    requests: tally.requests,
  };
}

function faultsOf(
  name: string,
  { subject, tallies, rules }: RunEvidence,
  known: Finding[],
  probes: Finding[],
): Finding[] {
  const { plugin } = subject;
  const [use, registered] = [tallies.of(plugin.id, name), registeredTool(plugin, name)];
  const { skip, exempt } = settingsOfTool(rules.tools, plugin, name);
  const [firstCall] = use.samples.values();
  const facts = { ...subject, name, use, exempt, strictParameters: rules.strictParameters };

  // A skipped tool may be one that its factory, or a missing setting, rightly withholds here.
  const mayBeWithheld =
    registeredNames(plugin).includes(name) || absenceOf({ ...subject, fullyConfigured: false }, name);
  const faults = known
    .filter(({ code }) => !(skip && code === "unregistered-tool" && mayBeWithheld))
    .map((found): Finding => ({ ...found, stages: firstCall?.stages ?? stagesWithoutCall(plugin, found, name) }));
  const overAll = find(toolRules, facts, subject, { tool: name });
  const isUnshared = overAll.some((found) => found.code === "service-not-shared" && isError(found));
  const ofCalls = [...use.findings.values()].filter(({ code }) => !isUnshared || !SYMPTOMS.has(code));
  const tried = use.experiments.flatMap((each) => find(experimentRules, each, subject, { tool: name }));
  for (const found of hasFailed(plugin) ? [] : [...ofCalls, ...overAll, ...probes, ...tried]) {
    const isAnotherAction = (other: Finding): boolean => ofCalls.includes(other) && ofCalls.includes(found);
    const covers = (other: Finding): boolean => other.code === found.code && (isError(other) || !isError(found));
    if (!faults.some((other) => covers(other) && !isAnotherAction(other))) faults.push(found);
  }
  if (!registered) return faults;
  // A schema that never reaches a provider, and parameters of a tool that is broken anyway, would only be noise.
  const reachesProvider = subject.host.schemaForms?.some((form) => rules.forms.includes(form)) ?? true;
  const isRejected = faults.some((found) => found.code === "bad-schema" && isError(found));
  const asOffered = { ...facts, registered, name: plugin.server?.offeredAs?.[name] ?? name };
  if (reachesProvider && !isRejected && !known.some(isError))
    faults.push(...find(schemaRules, asOffered, subject, { tool: name }));
  faults.push(...gravest(find(offerRules, asOffered, subject, { tool: name })));
  if (registered.schema && use.calls > 0 && !faults.some(isError))
    faults.push(...find(parameterRules, { ...facts, registered }, subject, { tool: name }));
  return faults;
}

function accountOfHandler(
  handler: HandlerEvidence,
  probes: Finding[],
  { subject, rules }: RunEvidence,
): HandlerAccount {
  const { kind, name, canBeProbed } = handler;
  const { failure } = subject.plugin;
  const skip = rules.handlers?.[handlerLabel(handler)]?.skip;
  const base = { kind, name, skipped: skip !== undefined };
  const ofPlugin = hasFailed(subject.plugin) && "broken";
  // A package that the host would not install has still been loaded, as it was unpacked.
  if (failure && failure.kind !== "not-installed")
    return { ...base, faults: [], verdict: verdictOf([], [ofPlugin]), note: "Its plugin is not running." };

  const { findings, verdict, note, standIn } = judgeHandler(handler, subject);
  const failedProbes = probes.filter((found) => found.handler?.kind === kind && found.handler.name === name);
  const faults = findings.some(isError) ? findings : [...findings, ...failedProbes];
  const needsProbe = rules.coverHandlers === true && canBeProbed && !base.skipped;
  return {
    ...base,
    standIn,
    needsProbe,
    isOwedNow: needsProbe && isOwedNow(rules),
    faults,
    verdict: verdictOf(faults, [ofPlugin, verdict]),
    note: skip && verdict === "unprobed" ? `Skipped: ${skip}` : (note ?? "See its warning."),
  };
}

function nothingProven(subject: Subject, byTool: Map<string, Tally>, rules: Rules): Finding | undefined {
  const tallies = [...byTool.values()];
  // A denial is meant, and no reason to warn.
  if (byTool.size === 0 ? !subject.plugin.failure : tallies.every(({ reaches }) => isWithheld(reaches)))
    return undefined;
  const refused = [...byTool].filter(([, { outcomes }]) =>
    [...outcomes.values()].some(({ verdict }) => verdict === "refused"),
  );
  const isOwed = ([name, { reaches }]: [string, Tally]): boolean =>
    !settingsOfTool(rules.tools, subject.plugin, name).skip &&
    !isWithheld(reaches) &&
    (rules.isChosen?.(subject.plugin, name) ?? true);
  const unproven = {
    tools: byTool.size,
    firstRefused: refused[0]?.[0],
    firstOwed: [...byTool].find(isOwed)?.[0],
    senders: refused.filter(([, { requests }]) => requests.length > 0).length,
    hosts: unique(tallies.flatMap(({ wantedHosts }) => [...wantedHosts])),
  };
  return find(proofRules, unproven, subject, { location: subject.plugin.manifest.location })[0];
}

function isOwedNow({ undispatched }: Rules): boolean {
  return undispatched === "error" || undispatched === "unclaimed";
}

function stagesWithoutCall(plugin: PluginEvidence, found: Finding, name: string): Stages {
  const rest = isError(found) ? false : null;
  return {
    registered: registeredNames(plugin).includes(name),
    declared: plugin.manifest.declaredTools?.includes(name) ?? false,
    offered: rest,
    executed: rest,
    audited: rest,
    delivered: rest,
  };
}
