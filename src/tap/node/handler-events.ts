import type { CopyDifference, HandlerName, HandlerRun } from "../../evidence/handler.ts";

export interface HandlerOrders {
  mutes: Mute[];
  /** The kit has made up the request that it is sending. */
  isInputMadeUp: boolean;
  /** A command gets these arguments, although the host has passed it none. */
  commandArgs?: string;
  /** The label of the handler that the request is for. */
  sentTo?: string;
  /** The stand-in is to try other answers than in the last run. */
  otherAnswers?: boolean;
}

/** A handler that the tap does not run. */
export interface Mute {
  label: string;
  /** Absent for those of every plugin. */
  instance?: string;
  /** It is muted only for events that have this text. */
  onlyFor?: string;
  /** It still runs for calls to these tools. */
  exceptFor?: string[];
}

/** How a handler was registered. */
export interface HandlerShape extends HandlerName {
  /** The host's `registrationMode` for this copy. */
  mode: string;
  hasFunction: boolean;
  /** How many hooks for the same event this copy had registered before. */
  place?: number;
  /** `register` had returned by then. */
  isLate: boolean;
  /** The service whose `start` registered it. */
  registeredBy?: string;
  /** The tools, triggers or channels to which it is limited, if any. */
  only?: string[];
  /** It came through `registerHook`. */
  isEventHook?: boolean;
  acceptsArgs?: boolean;
  isDescribed?: boolean;
  hasStop?: boolean;
  /** The model that a provider offers first. */
  model?: string;
}

export type HandlerReport =
  | { kind: "handler"; instance: string; shape: HandlerShape }
  | { kind: "handler-started"; run: number; instance: string; handler: HandlerName }
  | { kind: "handler-yielded"; run: number }
  | { kind: "handler-settled"; run: number; result: HandlerRun }
  | { kind: "absent-api"; instance: string; path: string }
  | { kind: "read-mode"; instance: string }
  | { kind: "copies-differ"; instance: string; difference: CopyDifference };
