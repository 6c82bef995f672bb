import type { Execution, Mishaps, Threw } from "./call.ts";
import type { Dropping, LostAnswer } from "./cause.ts";
import type { Denial } from "./denial.ts";

/** A host calls on these for one job, such as a search, and they may refuse it as a tool may. */
export const jobKinds = [
  "channel",
  "provider",
  "search",
  "fetch",
  "speech",
  "embedding",
  "image",
  "video",
  "music",
  "media-understanding",
  "migration",
  "cli",
];
/** These take part in every turn. */
export const turnKinds = ["context-engine", "memory"];
export const plainKinds = ["hook", "command", "service", "route", "method", "skill"];
export const handlerKinds: string[] = [...plainKinds, ...jobKinds, ...turnKinds];
/** One of those, or a name with a dash in it for any other way to register something. */
export type HandlerKind = string;

/** Something that a plugin brings beside its tools. */
export interface HandlerName {
  kind: HandlerKind;
  name: string;
}

/** As the settings and the reports name it, such as `command weather`. */
export function handlerLabel({ kind, name }: HandlerName): string {
  return `${kind} ${name}`;
}

export function isHandlerLabel(text: string): boolean {
  return handlerKinds.some((kind) => text.startsWith(`${kind} `)) || /^[a-z\d]+(-[a-z\d]+)+ \S/.test(text);
}

/** What was observed of one handler. A plugin's hooks for the same event are one. */
export interface HandlerEvidence extends HandlerName {
  /** The first run of each sort. */
  runs: HandlerRun[];
  /** Present if the host refuses it, or will never run it. */
  dropped?: Dropping;
  /** It is registered only when this service starts. */
  registeredBy?: string;
  /** Present if it runs only with this setting of the installation's, which the user has not given. */
  neededGrant?: string;
  /** Present if its answer did not arrive. */
  lost?: LostAnswer;
  /** What its caller got, where it ran and the host made nothing of that. */
  undelivered?: string;
  /** It is a channel's account, which ended as it started, and the host said that it would start it again. */
  isRestarted?: boolean;
  /** What became of a known-good call, which completes only without this hook. */
  blocks?: string;
  /** It returned nothing that the host knows as an answer to its event. */
  isAnswerUnknown?: boolean;
  /** How it ended the host. */
  endedHost?: string;
  /** Present if the confinement had just refused it something. */
  deniedBeforeEnding?: Denial[];
  /** It has no code to run, and the host has used its data: a skill in the prompt, or a provider's models in its list. */
  isTakenAsData?: boolean;
  whyNotRun: string;
  /** What runs it: "chat" or a command for a hook, the whole text of a command, or a route's HTTP method. */
  ranBy?: string;
  /** A probe can make it run. */
  canBeProbed: boolean;
}

/** Whether the host takes none of its registrations. */
export function isDropped({ dropped }: HandlerEvidence): boolean {
  return dropped !== undefined && dropped.kind !== "refused-once";
}

export interface HandlerRun extends Mishaps {
  /** It is a service's `stop`. */
  isStop?: boolean;
  /** It only leads to the handler's job, as a factory does, so it proves nothing unless it fails. */
  isStep?: boolean;
  /** Absent while it has not settled. */
  outcome?: Answered | Threw | Hung;
  /** It looked at a body, parameters or arguments that the kit had made up. */
  readMadeUpInput: boolean;
  /** It is a command, and asked for its arguments by name. */
  readArguments?: boolean;
  /** It sent a request, or the confinement refused it something. */
  wentOutside: boolean;
  metStandIn?: boolean;
  /** Present if the stand-in has other answers that are worth another run. */
  otherAnswers?: Execution["otherAnswers"];
  /** The method and address of its first requests. */
  routes?: string[];
  /** Present if the confinement refused something while it ran. */
  denials?: Denial[];
  /** Other work was running too, so those denials may not be its own. */
  sharesDenials?: boolean;
}

export interface Answered {
  kind: "returned";
  /** The start of each field that it returned, as text. Any other value than an object stands under "". */
  fields: Record<string, string>;
  isPromise: boolean;
  /** It is a method, and gave its result where the host wants to know whether it succeeded. */
  isMisplaced?: boolean;
  /** It is meant to last, and has come to its end. */
  hasEnded?: boolean;
  /** How it said no, as with a status of 401. */
  declined?: string;
}

interface Hung {
  kind: "hung";
  afterMs: number;
  /** Its function came to an end, and the caller still had no answer. */
  hasReturned: boolean;
  /** The host was not waiting for it. */
  isInBackground: boolean;
}

/** A tool or hook that answers the same twice where the host runs it, and otherwise in the copy whose service started. */
export interface CopyDifference {
  of: { kind: "tool" | "hook"; name: string };
  /** What ran in only one of the copies: a service, or a hook for the gateway's start. Absent if it was a part of `register`. */
  starter?: HandlerName;
  args: Record<string, unknown>;
  unstarted: CopyAnswer;
  started: CopyAnswer;
}

export interface CopyAnswer {
  text: string;
  failed: boolean;
  requests: number;
  wroteFile: boolean;
}
