import type { AgentLoss, LostResult, Misrouting } from "./cause.ts";
import type { Denial } from "./denial.ts";
import type { Form } from "./forms.ts";

/** What every witness saw of one scripted call. */
export interface CallEvidence {
  callId: string;
  tool: string;
  agent: string;
  form: Form;
  /** Its part of the host's name for the session. */
  conversation?: string;
  args: Record<string, unknown>;
  /** The kit made the arguments up, so the tool may well decline them. */
  invented: boolean;
  model: ModelEvidence;
  /** The runs that the tap saw. Absent where plugins run with no tap. */
  executions?: Execution[];
  hooks: { before: number; after: number };
  audit: AuditRow[];
  /** It went through an app that has no audit log to ask. */
  isUnaudited?: boolean;
  /** Present if its tool was granted this long ago, and has not been offered since. */
  awaitedSeconds?: number;
  /** The assistant's reply to the turn; absent if the turn did not complete. */
  reply?: string;
  /** Set on the one call that kept its turn from completing, or that its MCP server never answered. */
  disruption?:
    | { kind: "hung"; afterMs: number }
    | {
        kind: "host-crashed" | "server-ended";
        detail: string;
        /** Present if an uncaught error ended the host: whether no data would have avoided that error. */
        isWrongCode?: boolean;
      };
  /** It never reached its MCP server, which was down through no fault of this call. */
  wasCutOff?: boolean;
  /** Hosts that the tool tried to reach, and that the network guard refused. */
  blockedHosts: string[];
  /** What the tool did with the same arguments and more. */
  fuller?: { answer: string; reads: string[]; sentGap?: true };
  /** What else the confinement refused while it ran. */
  denials: Denial[];
  /** Other calls were running too, so some of those denials may be theirs. */
  sharesDenials?: boolean;
  /** Present if a hook asked for approval of the call. */
  approval?: "granted" | "denied";
  /** Present if the host passed the call to no tool, for a known flaw in the tool's name or shape. */
  dropped?: Misrouting | AgentLoss;
  /** What the host said, if it ran no tool because it cannot use the tool's schema. */
  schemaRejection?: string;
  /** The HTTP requests that the tool sent, in order. Empty where there is no tap. */
  requests: SentRequest[];
  /** The call that another conversation made to the same tool at the same time. */
  overlapped?: CallEvidence;
}

/** How the made-up calls of one turn are treated. Each list has names of tools. */
export interface CallRules {
  /** The stand-in tries other answers than it gave to the same call before. */
  otherAnswers: string[];
  /** A hook's request for approval is granted for these, and denied for the rest. */
  approved: string[];
  /** By tool, the method and address of a request that the stand-in rejects. */
  failing?: Record<string, string>;
  /** Another conversation calls the same tools at the same time. */
  overlaps?: boolean;
}

export interface SentRequest {
  method: string;
  url: string;
  /** As `name: value` lines. */
  headers: string;
  /** The start of the body. */
  body: string;
  /** Present if the stand-in answered it. A JSON body has all that the tool has read of it. */
  standInAnswer?: HttpAnswer & {
    /** The fields that the tool read, such as `items[].title`. */
    reads?: string[];
    /** Present if the API's description shaped the answer: the fields that the tool read, and that it does not have. */
    unsent?: string[];
  };
  /** What a mock or a real service answered. */
  answer?: HttpAnswer & { isMock?: boolean; misfits?: Misfit[] };
  /** Present if it was held against an API's description. */
  misfits?: Misfit[];
}

export interface HttpAnswer {
  status: number;
  contentType: string;
  body: string;
}

/** One way in which a request or an answer departs from the API's description. */
export interface Misfit {
  kind: "route" | "method" | "credentials" | "media" | "missing" | "type" | "value" | "unknown";
  /** Such as `query.limit` or `body.title`. */
  at: string;
  /** What the description has there. */
  expected: string;
  /** What was sent there; for a missing field, the object that lacks it. */
  value?: unknown;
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
  /** It has an image or the like. Absent where the model does not look for that. */
  hasMedia?: boolean;
}

/** What went wrong inside one run of a tool or a handler. */
export interface Mishaps {
  /** The errors that the engine raised, caught or not, in order. */
  crashes: Crash[];
  /** The last errors of any kind that did not come out of it, and after which it sent and wrote nothing. */
  caught?: {
    message: string;
    byOwnCode: boolean;
    /** A text did not parse, and the run went on past that `catch`, as where it tells a URL from a name. */
    wasTest?: boolean;
  }[];
  /** What the engine printed for the objects that it put into a text. Absent where the tap cannot see that. */
  printed?: string[];
}

export interface Execution extends Mishaps {
  plugin: string;
  /** Top-level parameters that it read, sent or not. */
  reads: string[];
  /** It spread, cloned or serialised its input, so single reads tell nothing. */
  readEverything: boolean;
  /** Names that it looked for on the call id or the abort signal, as if those were its parameters. */
  misplacedReads: string[];
  /** Present on a host whose forms hand input over in different ways. */
  handover?: Handover;
  /** The stand-in has other answers to try, should the call have failed, or even if it has not. */
  otherAnswers?: "on-failure" | "in-any-case";
  wroteFile?: boolean;
  /** Its MCP server answered as it does for a name that it does not list. */
  isUnknown?: boolean;
  /** Absent while it has not settled. */
  outcome?: Returned | Threw;
}

export interface Handover {
  /** The arguments that this form has a place for, or would have if the tool declared them. */
  carried: string[];
  /** Present if it changed a file: the arguments whose values it added to one. */
  stored?: string[];
  /** How this form differs from the others, which is why input would be lost in it. */
  cause: Misrouting;
}

/** An error that the engine raised, as opposed to one that some code constructed and threw. */
export interface Crash {
  /**
   * `wrong-value`: other data might have avoided it. `unparsable`: the same, from one of the engine's own checks, as of
   * a date, a pattern or JSON. No data avoids the rest.
   */
  kind: "wrong-value" | "unparsable" | "wrong-code" | "missing-module" | "missing-file";
  name: string;
  message: string;
  /** The innermost place in the plugin's own files, relative to its folder. */
  at?: { file: string; line: number };
  /** It was raised right there, and not inside a dependency or the host. */
  inOwnCode: boolean;
  /** It is what the plugin threw, or the cause of that. */
  escaped: boolean;
  /** The `catch` that got it threw or returned what the run came to. */
  endedRun?: boolean;
  /** The value that was wrong is part of the call's arguments. */
  isInArguments?: boolean;
  /** The code that led up to it, and its own line last, with no comment and no prose. It can only cast doubt. */
  code: string;
  /** How many requests the call had sent by then. */
  afterRequests: number;
  /** Where the stand-in had answered this plugin by then, if it had. */
  afterStandIn?: "in-this-call" | "earlier";
  /** The names that led to the value that was wrong, such as `params` and `city`. */
  path: string[];
}

/** What a finding keeps of a crash. It has none of its code, which may hold a key. */
export interface ShownCrash extends Pick<Crash, "name" | "message" | "at" | "path"> {
  /** Absent if the crash has no line in the plugin. */
  usesArgs?: boolean;
}

export interface Returned {
  kind: "returned";
  /** The start of its text. */
  text: string;
  /** The start of its structured data, as JSON. */
  data: string;
  /** The `weightOf` all its text. */
  weight?: number;
  hasMedia: boolean;
  /** The first block of its content that is neither a text nor a whole image, beside blocks that are. */
  stray?: {
    type: string;
    json: string;
    /** It has the fields of an image, and only its `data` is no text. */
    lacksOnlyText?: boolean;
  };
  flagsError: boolean;
  /** What it returned, in a word or two, where that is not the host's result shape. */
  oddShape?: string;
  loss?: LostResult;
  /** The result was larger than this, so the tap kept it from the host. */
  exceededLimitMb?: number;
}

export interface Threw {
  kind: "threw";
  name: string;
  message: string;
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

/** The length of a text in a measure that neither JSON's escapes nor its layout lessen. */
export function weightOf(text: string): number {
  return text.replaceAll(/[\s\\"]+/g, "").length;
}
