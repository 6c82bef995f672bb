// Why a tool or a handler was refused or unprobed.
import type { CallEvidence, Crash } from "../evidence/call.ts";
import type { HandlerRun } from "../evidence/handler.ts";
import { describeDenials } from "../evidence/denial.ts";
import { denialsOf, wasAnsweredByStandIn } from "../evidence/proof.ts";
import type { Absence } from "../rules/absence.ts";
import type { RanCall } from "../rules/facts.ts";
import type { Finding } from "../rules/finding.ts";
import type { Hiding } from "../rules/reach.ts";
import { count, quoted, shorten } from "../system/values.ts";
import { withoutStop } from "./sentences.ts";

const MAX_NAMED = 8;
const NEVER_THERE = "The manifest declares it, but it was never registered.";

export function describeAbsence(absence: Absence): string {
  switch (absence.kind) {
    case "denied":
      return `It was not registered. ${describeDenials(absence.denials)}`;
    case "unavailable":
      return absence.reason;
    case "gated":
      return "It is offered only with settings that were not given.";
    case "unloaded":
      return "Its plugin did not load, perhaps for want of settings that were not given.";
    case "unset":
      return `${NEVER_THERE} These settings may be why: ${absence.names.slice(0, MAX_NAMED).join(", ")}${absence.names.length > MAX_NAMED ? " and more" : ""}.`;
    case "caller":
      return `${NEVER_THERE} It may be only for some channels, senders or agents.`;
    case "host-config":
      return `${NEVER_THERE} A part of the host's config, which hostConfig can give, may be why.`;
  }
}

export function describeHidings(hidings: Hiding[]): string {
  return `Hidden ${hidings.map(({ agents, by }) => `from ${quoted(agents)} by ${by}`).join("; ")}.`;
}

/** `caught` is the message of a failure that it caught, where nothing else shows that it failed. */
export function describeRefusal({ call, answer }: RanCall, [found]: Finding[], caught: string | undefined): string {
  const { disruption } = call;
  if (disruption && found) return found.message;
  const denials = found?.args?.denials ?? denialsOf(call);
  const ending = disruption?.kind === "hung" ? "It never settled." : disruption && `Then ${disruption.detail}`;
  return [
    denials.length > 0 && describeDenials(denials),
    caught !== undefined && `It caught a failure (${withoutStop(shorten(caught, 150))}), and answered:`,
    ending ?? shorten(answer, 300),
    wasAnsweredByStandIn(call) && "(the stand-in's answer may be the cause)",
  ]
    .filter(Boolean)
    .join(" ");
}

export function describeUnowned({ tool, executions, model }: CallEvidence): string {
  return executions || model.offered
    ? `No plugin under test declares or registers ${quoted([tool])}.`
    : `The agent was not offered ${quoted([tool])}, and no manifest lists it in contracts.tools. OpenClaw drops a tool that is not listed there.`;
}

export function describeDisagreement({ form, audit }: CallEvidence, stages: string[]): string {
  const rows = stages.includes("audited") ? ` The audit log has ${count(audit.length, "row")} for it.` : "";
  return `It ran in ${form}, but the call is not seen as ${stages.join(" or ")}.${rows}`;
}

export function describeUnrun({ approval, model }: CallEvidence, host: string): string {
  return approval === "denied"
    ? "It asks for approval, which is granted only where no way leads to a real service or real data."
    : `${host} did not run it: ${shorten(model.result?.text ?? "no answer", 400)}`;
}

/** A `crash` with no finding is one that the stand-in's answer excuses. */
export function describeFailedRun(
  { outcome }: HandlerRun,
  crash: Crash | undefined,
  found: Finding | undefined,
): string | undefined {
  if (!outcome) return "It had not settled when the run ended.";
  if (outcome.kind === "threw" && !crash) return `It threw: ${shorten(outcome.message, 300)}`;
  if (found) return found.message;
  if (crash) return `It met an error that the stand-in's answer may have caused: ${shorten(crash.message, 200)}`;
  if (outcome.kind === "returned" && outcome.hasEnded) return "It ended as soon as it had started.";
  return outcome.kind === "returned" ? outcome.declined && shorten(outcome.declined, 300) : "It never settled.";
}
