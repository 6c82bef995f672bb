import type { Database } from "../audit/database.ts";
import type { CallEvidence, CallRules, ModelEvidence } from "../evidence/call.ts";
import type { Denial } from "../evidence/denial.ts";
import type { Form } from "../evidence/forms.ts";
import type { Secrets } from "../evidence/secrets.ts";
import type { PluginEvidence, PluginFailure } from "../evidence/plugin.ts";
import type { Surroundings } from "../mcp/install.ts";
import type { ScriptedCall } from "../model/triggers.ts";
import type { AgentPolicies, PluginConfig } from "../settings/schema.ts";
import { KitError } from "../system/errors.ts";
import type { JsonObject } from "../system/values.ts";
import type { Forms } from "./forms.ts";
import type { Plugin } from "./plugin.ts";

/** The part of a run that outlasts its sessions, as far as a session needs it. */
export interface RunContext extends Surroundings {
  runId: string;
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
  /** Its own part of the scratch folder. */
  folder: string;
  plugins: Plugin[];
  /** The forms that turns may use. The session starts in the first. */
  forms: Forms;
  setup: Setup;
  /** Beyond the model and the database. */
  allowedHosts: string[];
  /** The loopback ports of the services that answer for other hosts. */
  claims: { hosts: string[]; port: number }[];
  /** Present where the kit makes the calls up. */
  madeUpCalls?: { standIn: boolean; allowWrites?: boolean; inOrder?: boolean };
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
  /** Takes it to the agent by some other way than the usual one, and gives the reply. */
  via?: (text: string, signal: AbortSignal) => Promise<string>;
}

/** A call as the model made it. */
export interface ModelCall extends ModelEvidence {
  id: string;
  name: string;
  args: JsonObject;
}

/** A call as the host's side knows it. */
export interface HostCall {
  /** The id that the model gave it. Absent where the host does not keep that. */
  callId?: string;
  tool: string;
}

/** What the witnesses on the host's side saw of a call. It has `model` where some of the model's view is not the tool's. */
export type HostEvidence = Pick<CallEvidence, "hooks" | "audit"> & Partial<CallEvidence>;

/** A run of a tool in the latest turn. */
export interface Activity extends HostCall {
  startedAt: number;
  /** It has let other work run at least once. */
  yielded: boolean;
  hasSettled: boolean;
}

/** Code under test that ended the session. */
export interface Culprit {
  /** Absent for an earlier copy of a plugin, whose timers can outlive it. */
  plugin: Plugin | undefined;
  call?: HostCall;
  detail: string;
  /** No data would have avoided the error. */
  isWrongCode?: boolean;
  /** What the confinement had refused it just before. */
  denials?: Denial[];
}

export interface HostState {
  /**
   * `busy`: the thread that calls share has had next to no rest of late. `stuck`: loading one plugin, or one of its
   * handlers, has kept the host from all else for longer than it may take.
   */
  phase: "starting" | "ready" | "busy" | "stuck" | "ended";
  /** How it has ended, with the tail of its log. */
  ending?: string;
  runs?: Activity[];
  culprit?: Culprit;
  /** By plugin, how its code has ended or blocks the host. */
  failures?: Map<string, PluginFailure>;
  /** What has stopped the host, if no plugin answers for that. */
  outsideCause?: KitError;
}

/** A host at work on some plugins, in any number of processes. It takes one turn at a time. */
export interface Session {
  /** Runs one agent turn, and gives the assistant's reply. */
  send(message: Message, signal: AbortSignal): Promise<string>;
  /** The evidence of the latest turn, for each of its calls. Only a turn that was replied to has audit rows. */
  observe(calls: ModelCall[], wasReplied: boolean): Promise<HostEvidence[]>;
  /** The plugins under test, as far as they have shown themselves. */
  plugins(): PluginEvidence[];
  /** What is known now, without asking the host. */
  state(): HostState;
  log(): string[];
  stop(): Promise<void>;
}

/** Importing a large plugin on a busy machine is slow, whatever time a call is given. */
export const LOADING_ALLOWANCE_MS = 45_000;

export function isSameCall(made: ModelCall, seen: HostCall): boolean {
  return seen.tool === made.name && (seen.callId ?? made.id) === made.id;
}

/** The host did not answer a request of the kit's, and may have gone. */
export class HostUnreachable extends KitError {}
