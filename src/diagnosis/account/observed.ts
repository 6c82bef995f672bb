import type { Form } from "../../evidence/forms.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import type { HandlerSettings, ToolSettings } from "../../settings/schema.ts";
import { checkDisruption } from "../call/disruption.ts";
import type { Code } from "../codes.ts";
import { inDoubt } from "../denied.ts";
import { checkProbes } from "../failed-probe.ts";
import { type Finding, isError, type Stages } from "../finding.ts";
import { checkCopies, registeredByService } from "../handler/copies.ts";
import { checkRegistration } from "../judge-registration.ts";
import { checkConformance } from "../plugin/conformance.ts";
import { factoryOf } from "../plugin/factories.ts";
import { checkLostInput } from "../plugin/lost-input.ts";
import { nothingProven } from "../plugin/nothing-proven.ts";
import { checkSchema } from "../plugin/schema.ts";
import {
  awaitsSettings,
  hasFailed,
  registeredNames,
  registeredTool,
  settingsOfTool,
  type Subject,
  toolNames,
} from "../plugin/subject.ts";
import { checkReach, describeHiding, isWithheld } from "../reach.ts";
import type { Tallies, Tally } from "../tally.ts";
import type { Account, ToolAccount } from "./account.ts";
import { accountOfHandlers } from "./handlers.ts";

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
  /** Why the kit could not call a tool, by its name. */
  uncallable?: Map<string, string>;
}

/** Drift itself, and what keeps it from being seen. */
const DRIFT_CODES = new Set<Code>([
  "undeclared-tool",
  "unregistered-tool",
  "load-failed",
  "config-rejected",
  "host-crashed",
  "not-offered",
]);

export function accountOfRun(evidence: RunEvidence): Account {
  const { subject, tallies, rules } = evidence;
  const { plugin } = subject;
  const registration = checkRegistration(subject);
  const probes = checkProbes(plugin.id, tallies.failedProbes);
  const concerning = (findings: Finding[], name?: string): Finding[] => findings.filter(({ tool }) => tool === name);
  const inScope = (faults: Finding[]): Finding[] =>
    faults
      .filter(({ code }) => !rules.driftOnly || DRIFT_CODES.has(code))
      .map((found) => ({ ...found, forms: found.forms ?? rules.forms }));

  const byTool = new Map(toolNames(plugin).map((name) => [name, tallies.of(plugin.id, name)]));
  const tools = [...byTool].map(([name, tally]): ToolAccount => {
    const faults = faultsOf(name, evidence, concerning(registration, name), concerning(probes, name));
    return { ...factsOf(name, tally, evidence), faults: inScope(faults) };
  });
  // A denial is meant, and no reason to warn.
  const isAnyWanted =
    byTool.size === 0 ? plugin.failure : [...byTool.values()].some(({ reaches }) => !isWithheld(reaches));
  const { handlers, faults } = accountOfHandlers(evidence);
  return {
    faults: inScope([...concerning([...registration, ...probes]), ...faults]),
    handlers,
    tools,
    ifNothingProven: rules.undispatched === "hint" && isAnyWanted ? nothingProven(subject, byTool) : undefined,
  };
}

function factsOf(name: string, tally: Tally, { subject, rules }: RunEvidence): Omit<ToolAccount, "faults"> {
  const { plugin } = subject;
  const { skip } = settingsOfTool(rules.tools, plugin, name);
  const awaited = !skip && awaitsSettings(subject, name);
  const reasons = [
    isWithheld(tally.reaches) && describeHiding(tally.reaches),
    skip && `Skipped: ${skip}`,
    awaited,
    [...tally.samples.values()][0]?.note,
    rules.uncallable?.get(name),
  ];
  const lost = checkLostInput(registeredTool(plugin, name), tally);
  const lostIn = (form: Form): boolean => Boolean(lost && isError(lost) && lost.forms?.includes(form));
  const outcomes = [...tally.outcomes.values()].filter(({ form }) => !form || !lostIn(form));
  const missingForms = rules.forms.filter((form) => !tally.dispatchedIn.has(form) || lostIn(form));
  return {
    name,
    description: registeredTool(plugin, name)?.description,
    skipped: Boolean(skip),
    awaitsSettings: Boolean(awaited),
    whyUnprobed: reasons.find(Boolean) || "It was not called in this run.",
    location: plugin.entry,
    pluginFailed: hasFailed(plugin),
    strictParameters: false,
    // A fault that needs no call was also found on the made-up settings.
    outcomes: [...outcomes, ...(plugin.madeUp ? [{ verdict: "broken" as const, standIn: true }] : [])],
    disagreement: tally.disagreement,
    owedBy: rules.undispatched === "error" || rules.undispatched === "unclaimed" ? "itself" : "nobody",
    owedForms: missingForms,
    missingForms,
    requests: tally.requests,
    showsArguments: tally.showsArguments,
  };
}

function faultsOf(
  name: string,
  { subject, tallies, rules }: RunEvidence,
  known: Finding[],
  probes: Finding[],
): Finding[] {
  const { plugin } = subject;
  const tally = tallies.of(plugin.id, name);
  const { skip, exempt } = settingsOfTool(rules.tools, plugin, name);
  const registered = registeredTool(plugin, name);
  const [firstCall] = tally.samples.values();

  // A skipped tool may be one that its factory, or a missing setting, rightly withholds here.
  const mayBeWithheld =
    registeredNames(plugin).includes(name) || awaitsSettings({ ...subject, fullyConfigured: false }, name);
  const faults = known
    .filter(({ code }) => !(skip && code === "unregistered-tool" && mayBeWithheld))
    .map((found): Finding => ({ ...found, stages: firstCall?.stages ?? stagesWithoutCall(plugin, found, name) }));
  const inUse = [
    ...inCopies(name, subject, [...tally.findings.values()]),
    checkLostInput(registered, tally),
    checkLateCrash(name, tally, subject),
    checkReach(name, tally.reaches),
    ...probes,
  ];
  for (const found of hasFailed(plugin) ? [] : inUse) {
    if (found && !faults.some((other) => other.code === found.code && (isError(other) || !isError(found))))
      faults.push(found);
  }
  // A schema that never reaches a provider, and parameters of a tool that is broken anyway, would only be noise.
  const reachesProvider = subject.host.schemaForms?.some((form) => rules.forms.includes(form)) ?? true;
  if (registered && reachesProvider && !known.some(isError))
    faults.push(...checkSchema(subject, registered, tally.offeredSchema));
  if (registered && !faults.some(isError) && tally.calls > 0) {
    const options = { strict: rules.strictParameters, sawAllCalls: rules.undispatched !== "ignored", exempt };
    faults.push(...checkConformance(subject, registered, tally, options));
  }
  return faults.map((found) => ({ ...found, location: found.location ?? plugin.entry }));
}

function checkLateCrash(tool: string, { lateCrash }: Tally, { host }: Subject): Finding | undefined {
  const found =
    lateCrash && checkDisruption({ tool, disruption: { kind: "host-crashed", detail: lateCrash.detail } }, host);
  return (
    found && {
      ...(lateCrash.denials?.length ? inDoubt(found, lateCrash.denials) : found),
      tool,
      forms: [lateCrash.form],
    }
  );
}

/** What its calls showed, where a service that never started is the cause of a crash, a hang or a tool that is not there. */
function inCopies(tool: string, subject: Subject, ofCalls: Finding[]): Finding[] {
  const service = registeredTool(subject.plugin, tool)?.registeredBy ?? factoryOf(subject, tool)?.registeredBy;
  const missing = ofCalls.find(({ code }) => code === "not-offered");
  const found =
    service !== undefined && missing
      ? registeredByService({ kind: "tool", name: tool }, service, subject)
      : checkCopies({ kind: "tool", name: tool }, subject);
  if (!found) return ofCalls;
  const symptoms: Code[] = isError(found) ? ["not-offered", "tool-crashed", "tool-hung", "parameter-unread"] : [];
  return [{ ...found, tool, stages: missing?.stages }, ...ofCalls.filter(({ code }) => !symptoms.includes(code))];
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
