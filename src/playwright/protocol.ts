import type { FullResult, TestStatus } from "@playwright/test/reporter";
import type { RequestOutline } from "../evidence/exchange.ts";
import type { Stages, Verdict } from "../rules/finding.ts";
import type { AuditRow } from "../evidence/call.ts";
import type { Form } from "../evidence/forms.ts";
import type { HandlerRequest } from "../hosts/handlers.ts";
import type { ScriptedCall } from "../model/triggers.ts";
import type { ServiceAddress } from "../engine/services.ts";
import type { Selection } from "./selection.ts";

// Playwright's runner process owns the stack, and its workers are thin clients. So the stability window is paid once
// however many workers start, and the calls of all workers meet in one place for the coverage spec.

/** The variable that gives workers the runner's address. */
export const RUNNER_VARIABLE = "DISPATCH_PROBE_RUNNER";

/** Set by `mutate`, which owns the stack in the runner process's place. It names the folder with a round's files. */
export const ROUND_VARIABLE = "DISPATCH_PROBE_ROUND";

/** The step of the coverage spec at whose start the reporter tells the runner of the tests so far. */
export const CONCLUDING_STEP = "judge the run's calls";

/** How the title of each probe's step starts. */
export const PROBE_STEP = "probe ";

/** Names one execution of one test. */
export function attemptOf(testId: string, retry: number): string {
  return `${testId} ${retry}.`;
}

/** One scripted call, and what became of it. */
export interface Call {
  callId: string;
  tool: string;
  /** The plugin that has the tool, if one does. */
  plugin: string | undefined;
  agent: string;
  form: Form;
  args: Record<string, unknown>;
  verdict: Verdict;
  stages: Stages;
  /** The HTTP requests that the tool sent, in order, with no credentials. */
  requests: RequestOutline[];
  /** The tool's answer as the model got it; empty if none came. */
  result: string;
  /** `result` parsed, if it is JSON. */
  json: unknown;
  /** The assistant's reply to the turn. */
  reply: string;
  audit: AuditRow | undefined;
  /** The plugins' hooks that the turn fired. */
  hooks: FiredHook[];
  /** False where there is no tap, so that `hooks` is always empty. */
  seesHooks?: boolean;
  /** Present if the arguments do not fit the tool's schema. It says how. */
  misfit?: string;
  /** The verdict in words, with cause and fix, and with no secrets. */
  explanation: string;
}

export interface FiredHook {
  plugin: string;
  name: string;
  verdict: Verdict;
  explanation: string;
}

/** A command, a request to a route, a method call or a chat message, and what became of it. */
export interface HandlerCall {
  /** The command's text, the route's path or the method's name. */
  sent: string;
  /** The plugin that has the handler, if one does. */
  plugin: string | undefined;
  verdict: Verdict;
  /** A command's reply, a route's body, or a method's answer as JSON; empty if none came. */
  reply: string;
  /** `reply` parsed, if it is JSON. */
  json: unknown;
  /** The HTTP status of a route's answer. */
  status?: number;
  /** The plugins' hooks that it fired. */
  hooks: FiredHook[];
  /** The verdict in words, with cause and fix, and with no secrets. */
  explanation: string;
}

export type HandlerProbe = HandlerRequest | { kind: "chat" };

export interface ProbeOrder extends TurnOrder {
  call: ScriptedCall | { trigger: string };
}

export interface TurnOrder {
  /** One execution of one test. */
  attempt: string;
  testId: string;
  form: Form | undefined;
  agent: string | undefined;
  session: string | undefined;
  /** The test takes the message to the agent itself, between `takeMessage` and `giveReply` for this id, which starts with `attempt`. */
  relay?: string;
}

/** What a test's worker knows of it as its fixtures are torn down. */
export interface TestOutcome {
  attempt: string;
  testId: string;
  /** Absent if it has not failed so far. */
  failure: string | undefined;
  /** The id of the call that a matcher rejected, if that is the failure. */
  rejectedCall?: string;
}

/** What Playwright says of a selected test. */
export interface TestRecord {
  id: string;
  title: string;
  project: string;
  location: { file: string; line: number };
  expectedStatus: TestStatus;
  attempts: AttemptRecord[];
  /** It is the coverage spec. */
  concludes: boolean;
}

export interface AttemptRecord {
  retry: number;
  status: TestStatus;
  error?: string;
  /** Present if that error came from a hook or a fixture. */
  failedIn?: "set-up" | "teardown";
  /** The test's body made a probe. Its hooks may have made others. */
  probes: boolean;
}

export interface PlaywrightRun {
  tests: TestRecord[];
  /** Those outside any test, such as a syntax error. */
  errors: string[];
  /** Absent until the run has ended. */
  status?: FullResult["status"];
}

export interface GatewayAddress {
  url: string;
  token: string;
  version: string;
}

export interface RunFacts {
  workspace: string;
  services: Record<string, ServiceAddress>;
  /** What the user has supplied, by source. */
  supplied: Record<string, string | number>;
}

/** `evidence` is JSON, with no secrets. `fault` is a reason to fail the test whatever it asserts. */
export type Answer<Sent> = { call: Sent; evidence: string; fault?: string };

/** The reporter's side, and the coverage spec's. */
export interface RunApi {
  begin(selection: Selection): Promise<void>;
  tell(run: PlaywrightRun): Promise<void>;
  /** Judges what it was last told. `text` has the findings. */
  conclude(): Promise<{ ok: boolean; text: string; summary: string; json: string }>;
  /** Writes the report. `exitStatus` is for a run that has failed. */
  end(run: PlaywrightRun): Promise<{ ok: boolean; exitStatus: number; lastWords: string }>;
}
