import type { Experiment, JudgedCall } from "../../rules/facts.ts";
import type { JsonObject } from "../../system/values.ts";

export interface PlannedCall {
  plugin: string;
  tool: string;
  args: JsonObject;
  /** What sets it apart from its tool's other calls, such as `required parameters`. */
  label?: string;
  /** The arguments that choose what the tool does, such as `action=write`. */
  action?: string;
  /** An experiment earns its tool no verdict. An option counts, unless it hangs: it may be the one that says to wait. */
  purpose?: "option" | "experiment";
  /** The method and address of a request that the stand-in is to reject. */
  failsOn?: string;
  /** The arguments with which another conversation calls the tool at the same time. */
  alongside?: JsonObject;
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
  /** Present if a made-up setting binds the plugin to this folder of the workspace, where a relative path may then lead. */
  ownFolder?: string;
  /** No way leads to real data. */
  isSealed: boolean;
  /** Whether a tool is to be called. */
  isChosen?(tool: string): boolean;
  /** Present where experiments are run. */
  experiments?: { mayOverlap: boolean };
  /** Is told what an experiment has shown of a tool. */
  note?(tool: string, experiment: Experiment): void;
}
