// The kinds of facts that the table has rules for, beside a plugin's own.
import type { CallEvidence, Execution } from "../evidence/call.ts";
import type { Denial } from "../evidence/denial.ts";
import type { Form } from "../evidence/forms.ts";
import type { HandlerEvidence, HandlerName, HandlerRun } from "../evidence/handler.ts";
import type { SourceLocation } from "../evidence/plugin.ts";
import type { Proof } from "../evidence/proof.ts";
import type { Reach } from "../evidence/reach.ts";
import type { Subject } from "../evidence/subject.ts";
import type { ToolSettings } from "../settings/schema.ts";
import type { Finding, Stages, Verdict } from "./finding.ts";

export interface MadeCall extends Subject {
  call: CallEvidence;
}

/** A call that its own plugin ran. `execution` is absent where there is no tap. */
export interface RanCall extends MadeCall {
  execution: Execution | undefined;
  /** The start of what it returned or threw. */
  answer: string;
  /** It threw, or the result or the audit row is marked as a failure. Its words play no part in that. */
  hasFailed: boolean;
}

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
  /** What sets it apart from its tool's other calls. In a suite, the title of its test. */
  label?: string;
  /** The arguments that chose what the tool did, such as `action=write`. */
  action?: string;
  /** It earns its tool no verdict. */
  isExperiment?: boolean;
}

/** Calls that differ in one thing, or that follow each other. `call` is the one that a finding would be about. */
export type Experiment = { call: JudgedCall } & (
  | { kind: "choice"; parameter: string; control: JudgedCall }
  /** `control` had a value of the same form that no tool gave. */
  | { kind: "given-id"; giver: string; parameter: string; control: JudgedCall }
  | { kind: "read-back"; values: Record<string, string>; readers: Reader[]; shownOfOthers: string[] }
  /** `taker` needs an id like the one that is in the call's result, and not in what the model got. */
  | { kind: "unshown-id"; taker: string; parameter: string }
  | { kind: "failure"; control: JudgedCall }
  | { kind: "overlap"; control: JudgedCall }
);

/** A call that followed a write, and could have shown what was written. */
export interface Reader {
  call: JudgedCall;
  /** It asked for that very thing, or for all things of its kind. */
  scope: "one" | "all" | "some";
  /** What it answered before the write, if it was asked the same. */
  before?: string;
}

/** What all calls of one run showed of a tool. */
export class ToolUse {
  calls = 0;
  invented = false;
  /** A made-up call stopped early, so what it left unread proves nothing. */
  inventedCallFellShort = false;
  readEverything = false;
  readonly reads = new Set<string>();
  readonly sent = new Set<string>();
  readonly dispatchedIn = new Set<Form>();
  /** The schema as the host showed it to the model, which tells what the host repairs. */
  offeredSchema: unknown;
  /** The first call with arguments that ran in each form, and what all calls in that form read. */
  readonly firstCalls = new Map<Form, JudgedCall>();
  readonly readsByForm = new Map<Form, Set<string>>();
  /** What a call left running, such as a timer, ended the host outside that call's turn. */
  lateCrash: { detail: string; form: Form; denials?: Denial[] } | undefined;
  /** Which agents of an operator's config are offered it. */
  reaches: Reach[] = [];
  readonly experiments: Experiment[] = [];
  /** What its calls showed one by one, by code. A second action's error is under its code and that action. */
  readonly findings = new Map<string, Finding>();
}

export interface UsedTool extends Subject {
  name: string;
  use: ToolUse;
  exempt: ToolSettings["exempt"];
  strictParameters: boolean;
}

export interface SeenHandler extends Subject {
  handler: HandlerEvidence;
}

export interface RanHandler extends SeenHandler {
  run: HandlerRun;
}

/** A test that failed although none of its calls shows a fault. */
export interface FailedProbe {
  title: string;
  location: SourceLocation;
  failure: string;
  /** In the order in which they were made. */
  calls: JudgedCall[];
  /** The call that a matcher rejected, if that is how the test failed. */
  rejected: JudgedCall | undefined;
  /** The one plugin of its project, if that call's tool was not offered and is in no manifest. */
  unlistedIn?: string;
}

/** A test that failed after it had sent something to a handler, which is the last one that it reached. */
export interface FailedHandlerProbe extends Pick<FailedProbe, "title" | "location" | "failure"> {
  plugin: string;
  handler: HandlerName;
}
