import type { Form } from "./forms.ts";

/** What every witness saw of one scripted call. */
export interface CallEvidence {
  callId: string;
  tool: string;
  agent: string;
  form: Form;
  args: Record<string, unknown>;
  /** The kit made the arguments up, so the tool may well decline them. */
  invented: boolean;
  model: ModelEvidence;
  /** The runs that the tap saw. Absent where plugins run with no tap. */
  executions?: Execution[];
  hooks: { before: number; after: number };
  audit: AuditRow[];
  /** The assistant's reply to the turn; absent if the turn did not complete. */
  reply?: string;
  /** Set on the one call that kept its turn from completing. */
  disruption?: { kind: "hung"; afterMs: number } | { kind: "host-crashed"; detail: string };
  /** Hosts that the tool tried to reach, and that the network guard refused. */
  blockedHosts: string[];
  /** The HTTP requests that the tool sent, in order. Empty where there is no tap. */
  requests: SentRequest[];
}

export interface SentRequest {
  method: string;
  url: string;
  /** As `name: value` lines. */
  headers: string;
  /** The start of the body. */
  body: string;
  /** Present if the stand-in answered it. A JSON body has all that the tool has read of it. */
  standInAnswer?: { status: number; contentType: string; body: string };
}

export interface ModelEvidence {
  offered: boolean;
  /** The schema as the host showed it to the model. */
  offeredSchema?: unknown;
  result?: DeliveredResult;
}

export interface DeliveredResult {
  /** The tool's answer, out of the surface's envelope. */
  text: string;
  /** All of the tool's answer that the model can see, structured parts included. */
  whole: string;
  /** The host gave the model an error in place of a result. */
  isHostError: boolean;
}

export interface Execution {
  plugin: string;
  /** Top-level parameters that it read, sent or not. */
  reads: string[];
  /** It spread, cloned or serialised its input, so single reads tell nothing. */
  readEverything: boolean;
  /** Absent while it has not settled. */
  outcome?: Returned | Threw;
}

export interface Returned {
  kind: "returned";
  /** The start of its text. */
  text: string;
  /** The start of its structured data, as JSON. */
  data: string;
  hasMedia: boolean;
  flagsError: boolean;
  /** What it returned, in a word or two, where that is not the host's result shape. */
  oddShape?: string;
  /** The result was larger than this, so the tap kept it from the host. */
  exceededLimitMb?: number;
}

export interface Threw {
  kind: "threw";
  name: string;
  message: string;
  /** Where in the plugin, relative to its folder. */
  at?: { file: string; line: number };
}

/** One row of `audit_log`. */
export interface AuditRow {
  id: number;
  runId: string;
  /** The host's own id for the agent's turn. */
  turnId: string;
  callId: string;
  agent: string | null;
  plugin: string | null;
  /** `tool.<name>` */
  eventType: string;
  outcome: "success" | "failure";
  durationMs: number | null;
  /** With secrets redacted. */
  arguments: unknown;
  error: string | null;
}
