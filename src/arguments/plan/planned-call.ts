import type { JudgedCall } from "../../rules/facts.ts";
import type { JsonObject } from "../../system/values.ts";

export interface PlannedCall {
  plugin: string;
  tool: string;
  args: JsonObject;
  /** Default: the gateway's first. */
  agent?: string;
  /** What must be in the workspace as the call starts, by relative path. A folder's path ends with a slash. */
  files?: Record<string, string | Uint8Array>;
  /** The calls that made and named the things that its arguments ask for. */
  after?: EarlierCall[];
}

export interface EarlierCall {
  call: PlannedCall;
  /** As the model got it. */
  answer: string;
  /** What the later call took from it. */
  gave?: { parameter: string; value: string };
}

/** Gives the calls of one round, and is told what became of each: nothing, if it was not made. */
export type CallPlan = Generator<PlannedCall[], void, (JudgedCall | undefined)[]>;

export interface PlanContext {
  /** The gateway's working folder. */
  workspace: string;
  /** No way leads to real data. */
  isSealed: boolean;
}
