import type { Form } from "../evidence/forms.ts";
import type { HandlerName } from "../evidence/handler.ts";
import type { SourceLocation } from "../evidence/plugin.ts";
import { type Code, codes, type Severity } from "./codes.ts";

export const verdicts = ["dispatched", "refused", "broken", "unprobed"] as const;
export type Verdict = (typeof verdicts)[number];

export const stageNames = ["registered", "declared", "offered", "executed", "audited", "delivered"] as const;

/** How far a call got. `null` is a stage that was not observed. */
export type Stages = Record<(typeof stageNames)[number], boolean | null>;

export interface Finding {
  code: Code;
  severity: Severity;
  tool?: string;
  handler?: HandlerName;
  message: string;
  fix: string;
  stages?: Stages;
  /** The forms in which it occurs. */
  forms?: Form[];
  /** For `parameter-unread`, so that the parts of a run can be compared. */
  parameters?: string[];
  location?: SourceLocation;
}

/** Three lines of a terminal. */
export const MAX_FIX_LENGTH = 300;

/** A fix that lists names shortens the list itself. The cut here is for what no list explains, such as one long name. */
export function finding(code: Code, details: Omit<Finding, "code" | "severity"> & { severity?: Severity }): Finding {
  const fix = details.fix.length > MAX_FIX_LENGTH ? `${details.fix.slice(0, MAX_FIX_LENGTH - 1)}…` : details.fix;
  return { code, ...details, fix, severity: details.severity ?? codes[code].severity };
}

export function isError({ severity }: Pick<Finding, "severity">): boolean {
  return severity === "error";
}
