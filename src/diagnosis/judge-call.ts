import type { CallEvidence } from "../evidence/call.ts";
import { describeDenials } from "../evidence/denial.ts";
import { quoted, shorten } from "../system/values.ts";
import { answerOf, wasAnsweredByStandIn } from "./call/answer.ts";
import { checkArgumentsIgnored, mayHaveStoppedEarly } from "./call/arguments.ts";
import { checkAuditedOutcome } from "./call/audit.ts";
import { weighCrashes } from "./call/crash.ts";
import { checkDisruption } from "./call/disruption.ts";
import { checkHandover } from "./call/handover.ts";
import { notOffered } from "./call/not-offered.ts";
import { checkFatalResult, checkResult } from "./call/result.ts";
import type { RanCall } from "./call/subject.ts";
import { checkTwice } from "./call/twice.ts";
import { denialsOf, inDoubt } from "./denied.ts";
import { type Finding, finding, isError, type Stages, type Verdict } from "./finding.ts";
import { checkRegistration } from "./judge-registration.ts";
import { type Proof, proofOf } from "./call/proof.ts";
import { nameConflict } from "./plugin/conflict.ts";
import { awaitsSettings, registeredNames, type Subject } from "./plugin/subject.ts";

export interface JudgedCall extends Proof {
  /** The plugin under test that has the tool, if one does. */
  plugin: string | undefined;
  evidence: CallEvidence;
  verdict: Verdict;
  stages: Stages;
  findings: Finding[];
  /** Why it was refused or unprobed. */
  note?: string;
  /** The tool ran, but the model, the audit log and the reply do not all confirm it. That is no plugin's fault. */
  witnessesDisagree?: boolean;
}

type Judgement = Pick<JudgedCall, "verdict" | "findings" | "note">;

/** A dispatch is: offered to the model, run once by its own plugin, audited, and its result seen by the model. */
export function judgeCall(call: CallEvidence, subject: Subject | undefined): JudgedCall {
  const plugin = subject?.plugin;
  const executed = call.executions ? call.executions.some((run) => run.plugin === plugin?.id) : call.hooks.before > 0;
  const judgement: Judgement = !subject
    ? { verdict: "unprobed", findings: [], note: `No plugin under test declares or registers ${quoted([call.tool])}.` }
    : executed || call.disruption
      ? judgeRun(call, subject)
      : judgeAbsence(call, subject);
  const stages: Stages = {
    registered: !plugin ? false : plugin.registration ? registeredNames(plugin).includes(call.tool) : null,
    declared: plugin?.manifest.declaredTools?.includes(call.tool) ?? false,
    offered: call.model.offered || call.disruption !== undefined,
    executed,
    // A row also exists for a tool that the host never found, and a result is then the host's complaint.
    audited: executed && call.audit.length === 1,
    delivered:
      executed &&
      call.model.result !== undefined &&
      call.reply !== undefined &&
      !call.disruption &&
      !judgement.findings.some((found) => found.code === "bad-result" && isError(found)),
  };
  const findings = judgement.findings.map((found) => ({
    tool: call.tool,
    location: plugin?.entry,
    ...found,
    stages,
    forms: [call.form],
  }));
  const proof = proofOf(call, plugin);
  const { offered, audited, delivered } = stages;
  if (judgement.verdict === "dispatched" && !(offered && audited && delivered)) {
    return {
      plugin: plugin?.id,
      evidence: call,
      ...proof,
      verdict: "unprobed",
      witnessesDisagree: true,
      stages,
      findings,
      note: "The witnesses of this call disagree.",
    };
  }
  return { plugin: plugin?.id, evidence: call, ...proof, ...judgement, stages, findings };
}

function judgeRun(call: CallEvidence, subject: Subject): Judgement {
  const execution = call.executions?.find((run) => run.plugin === subject.plugin.id);
  const ran: RanCall = { ...subject, call, execution, answer: answerOf(call, execution) };
  const disruption = checkFatalResult(ran) ?? checkDisruption(call, subject.host, Boolean(subject.plugin.server));
  const isWrongCode =
    disruption?.code === "bad-result" ||
    (call.disruption?.kind === "host-crashed" && call.disruption.isWrongCode) ||
    execution?.crashes.some(({ kind, inOwnCode }) => kind === "wrong-code" && inOwnCode);
  const denials = denialsOf(call);
  const refused = (said: string, findings: Finding[]): Judgement => {
    const cause = denials.length > 0 ? `${describeDenials(denials)} ` : "";
    const doubt = wasAnsweredByStandIn(call) ? " (the stand-in's answer may be the cause)" : "";
    return { verdict: "refused", findings, note: `${cause}${said}${doubt}`.trim() };
  };
  if (disruption && !isWrongCode && denials.length > 0) return refused(disruption.message, []);
  // A tool may wait for a status that the stand-in never gives.
  if (disruption && !isWrongCode && wasAnsweredByStandIn(call)) {
    const note = `${disruption.message} The stand-in's answer may be the cause.`;
    return { verdict: "refused", findings: [{ ...disruption, severity: "warning", message: note }], note };
  }
  const crash = weighCrashes(ran);
  const warnings = crash.finding && !isError(crash.finding) ? [crash.finding] : [];
  const fault =
    disruption ??
    (call.model.offered ? undefined : notOffered(subject, call)) ??
    checkTwice(ran) ??
    (warnings.length === 0 ? crash.finding : undefined) ??
    checkHandover(ran) ??
    checkArgumentsIgnored(ran) ??
    checkResult(ran);
  const said = shorten(ran.answer.text, 300);
  if (fault && isError(fault)) {
    const earlier = fault === crash.finding || fault === disruption ? (subject.plugin.denials ?? []) : [];
    const mayFollow = !isWrongCode && fault.code !== "not-offered" && fault.code !== "dispatched-twice";
    if (mayFollow && denials.length > 0) return refused(said, fault === crash.finding ? [] : [inDoubt(fault, denials)]);
    if (mayFollow && earlier.length > 0)
      return refused(`${describeDenials(earlier)} ${said}`, [inDoubt(fault, earlier)]);
    return { verdict: "broken", findings: [fault] };
  }
  if (fault) warnings.push(fault);

  // A probe asserts the effect itself, so a connection that its tool did without, as for telemetry, does not count.
  const wasStopped = denialsOf(call.sharesDenials ? { ...call, denials: [] } : call).some(
    ({ act }) => call.invented || act !== "connect",
  );
  if (!ran.answer.failed && !wasStopped && !crash.mayHaveEndedWork && !mayHaveStoppedEarly(ran))
    return { verdict: "dispatched", findings: warnings };
  const own = warnings.filter((found) => found !== crash.finding || denials.length === 0);
  return refused(said, [...own, checkAuditedOutcome(ran) ?? []].flat());
}

function judgeAbsence(call: CallEvidence, subject: Subject): Judgement {
  const known = checkRegistration(subject).filter(isError);
  const own = known.filter(({ tool }) => tool === call.tool);
  const causes = own.length > 0 ? own : subject.plugin.failure ? known : [];
  if (causes.length > 0) return { verdict: "broken", findings: causes };
  if (!call.model.offered && !call.wasCutOff) {
    const note = awaitsSettings(subject, call.tool);
    return note
      ? { verdict: "unprobed", findings: [], note }
      : { verdict: "broken", findings: [notOffered(subject, call)] };
  }
  if (call.dropped) {
    const { over, cause: message, fix } = call.dropped;
    return {
      verdict: "broken",
      findings: [finding(over === "name" ? "bad-schema" : "malformed-tool", { message, fix })],
    };
  }
  if (call.approval === "denied") {
    const note = "It asks for approval, which is granted only where no way leads to a real service or real data.";
    return { verdict: "unprobed", findings: [], note };
  }
  const other = call.executions?.[0]?.plugin;
  if (other || call.audit[0]?.outcome === "success") {
    return {
      verdict: "broken",
      findings: [nameConflict(subject, call.tool, other ? `the plugin ${other}` : "a tool of the host")],
    };
  }
  return {
    verdict: "unprobed",
    findings: [],
    note: `${subject.host.label} did not run it: ${shorten(call.model.result?.text ?? "no answer", 400)}`,
  };
}
