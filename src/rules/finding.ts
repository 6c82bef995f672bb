import type { Denial } from "../evidence/denial.ts";
import type { Form } from "../evidence/forms.ts";
import type { HandlerName } from "../evidence/handler.ts";
import type { SourceLocation } from "../evidence/plugin.ts";

export type Severity = "error" | "warning";

export const verdicts = ["dispatched", "refused", "broken", "unprobed"] as const;
export type Verdict = (typeof verdicts)[number];

export const stageNames = ["registered", "declared", "offered", "executed", "audited", "delivered"] as const;

/** How far a call got. `null` is a stage that was not observed. */
export type Stages = Record<(typeof stageNames)[number], boolean | null>;

/** What else may explain the facts. A finding that has one is a warning. */
export type Doubt =
  | "denial"
  | "stand-in"
  | "earlier-stand-in"
  | "made-up-setting"
  | "made-up-input"
  | "missing-setting"
  | "missing-service"
  | "given-data"
  | "optional-part"
  | "expected-error"
  | "recovered"
  | "other-action"
  | "own-words"
  | "background"
  | "either-way"
  | "meant"
  | "intended"
  | "only-in-source"
  | "slow-machine"
  | "harmless"
  | "one-form";

/** Where a finding applies. */
export interface Place {
  tool?: string;
  handler?: HandlerName;
  location?: SourceLocation;
  /** The forms in which it occurs. */
  forms?: Form[];
  stages?: Stages;
}

/** The particulars of a finding. Reports store them, so they hold nothing that its sentences do not show. */
export interface Args {
  /** Which of its code's rules it comes from. */
  cause?: string;
  doubt?: Doubt;
  /** Present with the doubt of that name. */
  denials?: Denial[];
  [particular: string]: unknown;
}

export interface Finding extends Place {
  code: string;
  severity: Severity;
  /** Absent in a report of an earlier release. */
  args?: Args;
  message: string;
  /** The lines of a diff, each with - or + before it. */
  changes?: string[];
  fix: string;
}

export function isError({ severity }: Pick<Finding, "severity">): boolean {
  return severity === "error";
}

/** Tells an error from a plugin's others, and is the same on other settings. */
export function errorKey({ code, tool, handler }: Pick<Finding, "code" | "tool" | "handler">): string {
  return `${code} ${tool ?? handler?.name ?? ""}`;
}

/** The verdict on a call, a tool or a handler. `reached` has how far each of its calls, runs or accounts got. */
export function verdictOf(findings: Finding[], reached: (Verdict | false | undefined)[]): Verdict {
  const decisive = (["broken", "dispatched", "refused"] as const).find((verdict) => reached.includes(verdict));
  return findings.some(isError) ? "broken" : (decisive ?? "unprobed");
}
