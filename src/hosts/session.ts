import type { Database } from "../audit/database.ts";
import type { Confinement } from "../confinement/index.ts";
import type { CallEvidence, ModelEvidence, SentRequest } from "../evidence/call.ts";
import type { Denial } from "../evidence/denial.ts";
import type { Form } from "../evidence/forms.ts";
import type { HostFacts } from "../evidence/host.ts";
import type { LoadMutants, MutantOrder, Receipt } from "../evidence/mutant.ts";
import type { Secrets } from "../evidence/secrets.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import type { ScriptedCall, WrittenCall } from "../model/triggers.ts";
import type { Settings } from "../settings/load.ts";
import type { AgentPolicies, PluginConfig } from "../settings/schema.ts";
import { KitError } from "../system/errors.ts";
import type { JsonObject } from "../system/values.ts";
import type { Handlers } from "./handlers.ts";
import type { Forms, Plugin } from "./host.ts";

/** The part of a run that outlasts its sessions, as far as a session needs it. */
export interface RunContext {
  settings: Settings;
  runId: string;
  scratch: string;
  /** The folder that probes and plugins share, as the host sees it. */
  workspace: string;
  confinement: Confinement;
  database: Database;
  modelUrl: string;
  pluginConfig: PluginConfig;
  /** What must not appear in a report or an attachment. */
  secrets: Secrets;
}

/** What may change while a session runs. */
export interface Setup {
  agents: AgentPolicies;
  pluginConfig: PluginConfig;
  /** An installation's rules in place of the kit's own. Only the host that read them knows their shape. */
  operator?: object;
  /** The host serves its own chat page. */
  chatPage?: boolean;
}

export interface SessionPlan {
  run: RunContext;
  plugins: Plugin[];
  /** The forms that turns may use. The session starts in the first. */
  forms: Forms;
  setup: Setup;
  /** Beyond the model and the database. */
  allowedHosts: string[];
  /** The loopback ports of the services that answer for other hosts. */
  claims: { hosts: string[]; port: number }[];
  /** Present where the kit makes the calls up. */
  madeUpCalls?: { standIn: boolean; allowWrites?: boolean };
}

/** How the calls of one turn are treated. Each list has names of tools. */
export interface CallRules {
  /** The stand-in tries other answers than it gave to the same call before. */
  otherAnswers: string[];
  /** A hook's request for approval is granted for these, and denied for the rest. */
  approved: string[];
}

export interface Message {
  agent: string;
  /** Messages with the same one share their history. */
  conversation: string;
  form: Form;
  text: string;
  rules?: CallRules;
  /** It goes the way of a message that a person types. */
  asChat?: boolean;
  /** The calls that the model is to make, where the message itself does not name them. */
  calls?: ScriptedCall[];
}

/** A call as the model made it. */
export interface ModelCall extends ModelEvidence {
  id: string;
  name: string;
  args: JsonObject;
}

/** A call as the host's side knows it. */
export interface HostCall {
  callId: string;
  tool: string;
}

/** What the witnesses on the host's side saw of a call. */
export type HostEvidence = Pick<
  CallEvidence,
  | "executions"
  | "hooks"
  | "audit"
  | "requests"
  | "blockedHosts"
  | "denials"
  | "sharesDenials"
  | "approval"
  | "dropped"
  | "disruption"
  | "wasCutOff"
>;

/** A run of a tool in the latest turn. */
export interface Activity extends HostCall {
  startedAt: number;
  /** It has let other work run at least once. */
  yielded: boolean;
  hasSettled: boolean;
}

/** Code under test that ended the session. */
export interface Crasher {
  /** Absent for an earlier copy of a plugin, whose timers can outlive it. */
  plugin: Plugin | undefined;
  call?: HostCall;
  detail: string;
  /** No data would have avoided the error. */
  isWrongCode?: boolean;
  /** What the confinement had refused it just before. */
  denials?: Denial[];
}

/** A host at work on some plugins, in one process or in several. It takes one turn at a time. */
export interface Session {
  readonly facts: HostFacts;
  /** As last written. A turn may still see an older one. */
  readonly setup: Setup;
  /** False where plugins run as installed. */
  readonly isTapped: boolean;
  /** A known-good tool that answers with JSON in which its argument `echo` stands. */
  readonly controlTool: string;
  /** The start of every conversation and call id, by which the audit log tells runs apart. */
  readonly idPrefix: string;
  /** Present for a host that is a server. */
  readonly address?: { url: string; token: string };
  /** Present where a turn can have fewer calls than the kit would make. */
  readonly callsPerTurn?: number;
  /** Each form has a process of its own, so the control tool must be dispatched in all. */
  readonly hasProcessPerForm?: boolean;
  /** Present where a new conversation is costly. Turns that name none then share the one that this gives. */
  sharedConversation?(agent: string): string | undefined;
  /** Tools of which only the model's look can tell whether the host offers them. */
  readonly lookUps?: {
    wanted(): { form: Form; tools: string[] };
    note(calls: ModelCall[]): void;
    /** The plugins whose tools the latest turn lacked through no fault of theirs. The next turn starts them again. */
    missed(): string[];
  };
  /** How a model writes a call in a form, where that takes knowledge of the tool. */
  spell?(call: ScriptedCall, form: Form): WrittenCall;
  /** The plugins under test, as far as they have shown themselves. */
  plugins(): PluginEvidence[];
  /** Tells the audit log's writer which plugin has which tool, and what to redact. */
  prepareAudit(): Promise<void>;

  /** Runs one agent turn, and gives the assistant's reply. With `via`, the message takes that way in place of the usual one. */
  send(
    message: Message,
    signal: AbortSignal,
    via?: (text: string, signal: AbortSignal) => Promise<string>,
  ): Promise<string>;
  /** The evidence of the latest turn, for each of its calls. Only a turn that was replied to has audit rows. */
  observe(calls: ModelCall[], wasReplied: boolean): Promise<HostEvidence[]>;
  isSameCall(made: ModelCall, seen: HostCall): boolean;
  activity(): Activity[];
  /** Whether loading one plugin, or one of its handlers, has kept the host from all else for longer than a call may take. */
  isStuckLoading(timeoutMs: number): boolean;
  isResponsive(): Promise<boolean>;
  /** Whether its main thread has had next to no rest of late. Present where calls share that thread. */
  isBusy?(): boolean;

  /** Throws, with the log's tail, if the host has exited. */
  assertRunning(): void;
  /** Throws if something that no plugin answers for has stopped the host. */
  assertNotStopped(): void;
  crasher(): Crasher | undefined;
  log(): string[];
  /** What a reader of the report should know of how the host behaved. */
  caveats(): string[] | undefined;

  /** In the workspace, wherever the host runs. `undefined` if there is no such file. */
  readFile(path: string): Promise<string | undefined>;
  writeFile(path: string, text: string): Promise<void>;
  stop(): Promise<void>;

  readonly config?: Configuring;
  /** Present where the tap sees what plugins register beside their tools. */
  readonly handlers?: Handlers;
}

/** A session that the kit has started itself. */
export interface OwnedSession extends Session {
  /** Gives what kept it from getting ready, if anything did. */
  untilReady(): Promise<string | undefined>;
  hasEnded(): boolean;
  /** The first requests that the stand-in answered outside any call, as when a plugin starts. */
  backgroundRequests(): SentRequest[];
  /** The plugin whose code ended or blocks the host, as the tap saw it. */
  crashedPlugins(): PluginEvidence[];
  /** The plugins over which the host refused to start. */
  rejectedPlugins(): Promise<PluginEvidence[]>;
  /** Throws if files changed while the host was loading them. */
  assertUndisturbed(): void;
  /** For one that may hardly have started, and so has nothing to keep from an orderly exit. */
  kill(): Promise<void>;
  /** For one that has stopped. */
  removeFiles(): void;

  /** Makes it hold just the `admitted` plugins, with new copies of the `fresh` ones. `control` dispatches the control tool. */
  readonly reload?: (admitted: Plugin[], fresh: Plugin[], control: ControlCall) => Promise<Reloaded>;
  readonly mutants?: Mutating;
}

export type ControlCall = (form: Form) => Promise<{ answer: JsonObject } | { problem: string }>;

/** With "unclear", only a new session can tell what is wrong. */
export type Reloaded = "loaded" | "unclear" | { blamed: PluginEvidence[] };

/** Changing a running host's config. Each change tells whether a turn must now prove that it has arrived. */
export interface Configuring {
  change(setup: Setup): Promise<boolean>;
  prepareFor(form: Form): Promise<boolean>;
  /** Waits until the host has stayed connected for a whole window. */
  untilStable(options: { windowMs: number; deadlineMs: number; onDrop: () => void }): Promise<void>;
  /** What the host has said, if it has ever refused a change. */
  refusal(): string | undefined;
  /** Gives why turns do not run on the config as last written yet, if they do not. */
  whyPending(control: ControlCall): Promise<string | undefined>;
}

export interface Mutating {
  /** The plugin with mutants that the host meets as it loads. Only a staged copy gets them. */
  apply(plugin: Plugin, mutants: LoadMutants): Plugin;
  holds(plugins: Plugin[]): boolean;
  /** Absent where it takes a new session. A turn must then prove the change. */
  load?: (plugins: Plugin[]) => Promise<void>;
  /** Has the tap follow an order for the length of one turn. With no receipt, the turn ran unchanged. */
  during<Result>(order: MutantOrder | undefined, turn: () => Promise<Result>): Promise<[Result, Receipt | undefined]>;
}

/** The host did not answer a request of the kit's, and may have gone. */
export class HostUnreachable extends KitError {}
