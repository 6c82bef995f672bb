import type { Execution } from "../../evidence/call.ts";
import type { RegisteredTool, ToolFactory } from "../../evidence/plugin.ts";

/** The key of the tap on `globalThis`, for `Symbol.for`. */
export const TAP = "dispatch-probe.tap";

/** The variable in which the preloaded module finds its `PreloadOptions`. */
export const PRELOAD_VARIABLE = "DISPATCH_PROBE_PRELOAD";

/** Opens the gateway's last line if the tap ends it. */
export const TAP_FAILURE = "dispatch-probe cannot record what it sees";

export interface PreloadOptions {
  eventsFile: string;
  /** The gateway is the child of this process; its own children and workers get the guard alone. */
  kitPid: number;
  /** `host`, `host:port` or `*.domain`. */
  allowedHosts: string[];
  /** Local sockets are allowed only in here. */
  socketFolder: string;
  /** Where `mutate` switches a mutant on, and the tap confirms it. */
  mutantFolder?: string;
}

export interface TapTarget {
  instance: string;
  plugin: string;
  /** The host will drop this plugin's factories unseen, so the tap runs them to learn their tools' names. */
  runFactories: boolean;
  /** For `mutate`: tools whose registration never reaches the host. */
  withheldTools?: string[];
}

/** Whose code is running. */
export interface Work {
  instance: string;
  plugin: string;
  call?: { callId: string; tool: string };
}

export type TapEvent = { at: number } & TapReport;

export type TapReport =
  | { kind: "loading"; instance: string; phase: "import" | "register" | "factory" }
  | { kind: "loaded"; instance: string }
  | { kind: "registered"; instance: string; error?: string }
  | { kind: "tool"; instance: string; tool: RegisteredTool }
  | { kind: "factory"; instance: string; key: string; factory: ToolFactory }
  | { kind: "nameless"; instance: string; amount: number }
  | { kind: "read-settings"; instance: string }
  | { kind: "unset-variable"; instance: string; name: string }
  | { kind: "started"; run: number; instance: string; plugin: string; tool: string; callId: string }
  | { kind: "yielded"; run: number }
  | ({ kind: "settled"; run: number } & Omit<Execution, "plugin">)
  | { kind: "blocked"; host: string; callId?: string }
  | { kind: "signalled"; signal: string }
  | { kind: "fatal"; work: Work; detail: string };
