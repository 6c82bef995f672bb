import type { Form } from "../evidence/forms.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import { type ToolSettings, toolSettings } from "../settings/schema.ts";
import { unique } from "../system/values.ts";
import { type Finding, isError, type Stages, type Verdict } from "./finding.ts";
import type { JudgedCall } from "./judge-call.ts";
import { checkRegistration } from "./judge-registration.ts";
import { checkConformance } from "./plugin/conformance.ts";
import { neverDispatched } from "./plugin/coverage.ts";
import { nothingProven } from "./plugin/nothing-proven.ts";
import { checkSchema } from "./plugin/schema.ts";
import { awaitsSettings, registeredNames, registeredTool, type Subject, toolNames } from "./plugin/subject.ts";
import type { Tallies, Tally } from "./tally.ts";

export interface JudgedTool {
  name: string;
  description: string | undefined;
  verdict: Verdict;
  /** Why it was refused or unprobed. */
  note: string | undefined;
  skipped: boolean;
  dispatchedIn: Form[];
  calls: JudgedCall[];
}

export interface JudgedPlugin {
  plugin: PluginEvidence;
  tools: JudgedTool[];
  findings: Finding[];
}

export interface Rules {
  tools: Record<string, ToolSettings>;
  /** The forms that the run used. */
  forms: Form[];
  strictParameters: boolean;
  /** What a tool with no dispatch means: a coverage error, the same because no suite claims the plugin, a hint, or nothing. */
  undispatched: "error" | "unclaimed" | "hint" | "ignored";
  /** Why the kit could not call a tool, by its name. */
  uncallable?: Map<string, string>;
}

export function judgePlugin(subject: Subject, tallies: Tallies, rules: Rules): JudgedPlugin {
  const { plugin } = subject;
  const names = toolNames(plugin);
  const registration = checkRegistration(subject).map((found) => ({ ...found, forms: rules.forms }));
  const general = registration.filter(({ tool }) => tool === undefined);
  const judged = names.map((name) => {
    const known = registration.filter(({ tool }) => tool === name);
    return judgeTool(subject, name, { tally: tallies.of(plugin.id, name), known, rules });
  });
  const tools = judged.map(({ tool }) => tool);
  const findings = [...general, ...judged.flatMap((entry) => entry.findings)];

  const provenNothing = tools.every(({ verdict }) => verdict === "refused" || verdict === "unprobed");
  if (
    rules.undispatched === "hint" &&
    provenNothing &&
    (tools.length > 0 || plugin.failure) &&
    !findings.some(isError)
  ) {
    const blockedHosts = unique(names.flatMap((name) => [...tallies.of(plugin.id, name).blockedHosts]));
    findings.push(nothingProven(subject, tools.find(({ verdict }) => verdict === "refused")?.name, blockedHosts));
  }
  return { plugin, tools, findings };
}

function judgeTool(
  subject: Subject,
  name: string,
  { tally, known, rules }: { tally: Tally; known: Finding[]; rules: Rules },
): { tool: JudgedTool; findings: Finding[] } {
  const { plugin } = subject;
  const { skip, exempt } = toolSettings(rules.tools, name);
  const registered = registeredTool(plugin, name);
  const failed = plugin.failure !== undefined && plugin.failure.kind !== "unconfigured";
  const calls = [...tally.samples.values()];

  // A skipped tool may be one that its factory, or a missing setting, rightly withholds here.
  const mayBeWithheld =
    registeredNames(plugin).includes(name) || awaitsSettings({ ...subject, fullyConfigured: false }, name);
  const findings = known
    .filter(({ code }) => !(skip && code === "unregistered-tool" && mayBeWithheld))
    .map((found): Finding => ({ ...found, stages: calls[0]?.stages ?? stagesWithoutCall(plugin, found, name) }));
  const fromCalls = [...tally.findings.values()].filter(({ code }) => !findings.some((found) => found.code === code));
  if (!failed) findings.push(...fromCalls);
  // A schema that never reaches a provider, and parameters of a tool that is broken anyway, would only be noise.
  if (registered && !known.some(isError)) findings.push(...checkSchema(subject, registered, tally.offeredSchema));
  if (registered && !findings.some(isError) && tally.calls > 0) {
    const options = { strict: rules.strictParameters, sawAllCalls: rules.undispatched !== "ignored", exempt };
    findings.push(...checkConformance(subject, registered, tally, options));
  }

  const refusal = calls.find(({ verdict }) => verdict === "refused");
  const dispatched = tally.dispatchedIn.size > 0;
  const missingForms = rules.forms.filter((form) => !tally.dispatchedIn.has(form));
  const demanded = rules.undispatched === "error" || rules.undispatched === "unclaimed";
  if (demanded && missingForms.length > 0 && !skip && !failed && !findings.some(isError)) {
    const unclaimed = rules.undispatched === "unclaimed" && !dispatched;
    findings.push(
      neverDispatched(name, {
        unclaimed,
        refusedOnly: Boolean(refusal),
        missingForms: dispatched ? missingForms : undefined,
      }),
    );
  }

  const verdict =
    failed || findings.some(isError) ? "broken" : dispatched ? "dispatched" : refusal ? "refused" : "unprobed";
  const whyUnprobed = (): string =>
    skip
      ? `Skipped: ${skip}`
      : awaitsSettings(subject, name)
        ? "It is offered only with settings that were not given."
        : (calls[0]?.note ?? rules.uncallable?.get(name) ?? "It was not called in this run.");
  const note = verdict === "refused" ? refusal?.note : verdict === "unprobed" ? whyUnprobed() : undefined;
  return {
    tool: {
      name,
      description: registered?.description,
      verdict,
      note,
      skipped: Boolean(skip),
      dispatchedIn: [...tally.dispatchedIn],
      calls,
    },
    findings: findings.map((found) => ({ location: plugin.entry, ...found, forms: found.forms ?? rules.forms })),
  };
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
