import type { GuardDuties } from "../../confinement/index.ts";
import type { Crash, Execution, SentRequest } from "../../evidence/call.ts";
import type { Denial } from "../../evidence/denial.ts";
import type { HandlerName } from "../../evidence/handler.ts";
import type { RegisteredTool, ToolFactory } from "../../evidence/plugin.ts";
import type { LookUp } from "../../evidence/setting.ts";
import type { HandlerReport } from "./handler-events.ts";

/** The key of the tap on `globalThis`, for `Symbol.for`. */
export const TAP = "dispatch-probe.tap";

/** The variable in which the preloaded module finds its `PreloadOptions`. */
export const PRELOAD_VARIABLE = "DISPATCH_PROBE_PRELOAD";

/** The host's variable that keeps chat channels from starting. */
export const SKIP_CHANNELS = "OPENCLAW_SKIP_CHANNELS";

/** Opens the gateway's last line if the tap ends it. */
export const TAP_FAILURE = "dispatch-probe cannot record what it sees";

export interface PreloadOptions extends GuardDuties {
  eventsFile: string;
  /** Set for the gateway. Its children and workers get the guards alone. */
  withTap?: boolean;
  /** Has, by their URLs, the code to load in place of the entries of plugins that are not copied. */
  wrappersFile?: string;
  /** `host`, `host:port` or `*.domain`. */
  allowedHosts: string[];
  /** The gateway itself, its model and the audit log. */
  ownHosts?: string[];
  /** The loopback ports of the services that answer for other hosts. */
  claims?: { hosts: string[]; port: number }[];
  /** The stand-in answers a plugin's HTTP requests to hosts that are not allowed. */
  standIn?: boolean;
  /** Where the kit writes each turn's `CallRules`. Present in `check`. */
  ordersFile?: string;
  /** Has the descriptions of the APIs, from which the stand-in answers. */
  apisFile?: string;
  /** A plugin's calls run one after the other, so that none finds what another has left only on some days. */
  inOrder?: boolean;
  /** How far ahead the clock is for the code under test. */
  clockShiftMs?: number;
  /** The config has a `channels` section, so the tap answers for `SKIP_CHANNELS`. */
  keepsChannels?: boolean;
  /** Set for a child or a worker of the code under test. */
  isDescendant?: boolean;
  /** Present for an MCP server, all of whose work is its own. */
  server?: {
    /** Where the kit tells of each call, on loopback. */
    port: number;
    target: TapTarget;
    /** They lead programs with no tap to the stand-in. */
    proxyVariables: Record<string, string>;
  };
  /** How long a handler may take, and where the kit writes its `HandlerOrders`. */
  handlers?: { timeoutMs: number; ordersFile: string };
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
  /** Environment variables that only this plugin sees. */
  madeUpVariables?: Record<string, string>;
  /** The value of any other unset variable that it looks for under a secret's name. */
  madeUpKey?: string;
  /** Key files to write where there are none. */
  madeUpFiles?: string[];
  /** Its settings may be made up, so what it looks for in them is reported. */
  watchesSettings?: boolean;
}

/** Whose code is running. */
export interface Work {
  instance: string;
  plugin: string;
  call?: { callId: string; tool: string; run: number; requests?: number; wroteFile?: boolean; failsOn?: string };
  handler?: HandlerWork;
}

/** One run of a handler, with what the guards have noted of it. */
export interface HandlerWork extends HandlerName {
  run: number;
  requests: number;
  /** The method and address of each, as it is made. */
  routes: Set<string>;
  wroteFile?: boolean;
  metStandIn?: boolean;
}

export type TapEvent = { at: number } & TapReport;

export type TapReport =
  | { kind: "loading"; instance: string; phase: "import" | "register" | "factory" }
  | { kind: "loaded"; instance: string }
  | { kind: "registered"; instance: string; error?: string; crash?: Crash }
  | { kind: "tool"; instance: string; tool: RegisteredTool }
  | { kind: "factory"; instance: string; key: string; factory: ToolFactory }
  | { kind: "nameless"; instance: string; amount: number }
  | HandlerReport
  | { kind: "read-settings"; instance: string; names: string[] | "all" }
  | { kind: "looked-up"; instance: string; by: { factory?: string; run?: number; tool?: string }; lookUp: LookUp }
  | { kind: "read-host-config"; instance: string }
  | { kind: "unset-variable"; instance: string; name: string; inCall: boolean }
  | { kind: "made-up-variable"; instance: string; name: string; value: string }
  | { kind: "request"; run: number; index: number; request: SentRequest }
  | { kind: "background-request"; request: SentRequest }
  /** The launcher knows no `by`. The tap's is empty for the host's own work. */
  | (Denial & { kind: "denied"; isFirstProcess?: boolean; by?: { instance?: string; run?: number } })
  | { kind: "started"; run: number; instance: string; plugin: string; tool: string; callId: string }
  | { kind: "yielded"; run: number }
  | ({ kind: "settled"; run: number } & Omit<Execution, "plugin">)
  | { kind: "blocked"; host: string; callId?: string }
  | { kind: "load"; isBusy: boolean }
  | { kind: "signalled"; signal: string }
  | { kind: "fatal"; work: Work; detail: string; isWrongCode?: boolean; thrownAt?: number };
