import type { SentRequest } from "../evidence/call.ts";
import type { Form } from "../evidence/forms.ts";
import type { LoadMutants, MutantOrder, Receipt } from "../evidence/mutant.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import type { Searcher } from "../evidence/setting.ts";
import type { ScriptedCall, WrittenCall } from "../model/triggers.ts";
import type { JsonObject } from "../system/values.ts";
import type { Handlers } from "./handlers.ts";
import type { Plugin } from "./plugin.ts";
import type { ModelCall, Session, Setup } from "./session.ts";

/** A session, with what only some hosts have or can do. */
export interface Running extends Session {
  /** Whether its main thread is free to answer. Absent where no call can block that. */
  isResponsive?(): Promise<boolean>;
  /** Waits until the host has stayed connected for a whole window. */
  untilStable?(options: { windowMs: number; deadlineMs: number; onDrop?: () => void }): Promise<void>;
  /** Adds what a host of somebody else's lacks of the run's agents and settings, and tells whether there was any. */
  provide?(): Promise<boolean>;
  /** Present where only the model's look can tell that a change of an agent's tools has arrived. */
  grantOf?(agent: string): Grant | undefined;
  /** The plugins over whose files or settings the host refused to start. */
  rejectedPlugins?(): Promise<PluginEvidence[]>;
  /** How a model writes a call in a form, where that takes knowledge of the tool. */
  spell?(call: ScriptedCall, form: Form): WrittenCall;
  /** What a reader of the report should know of how the host behaved. */
  caveats?(): string[];
  /** The first requests that the stand-in answered outside any call, as when a plugin starts. */
  backgroundRequests?(): SentRequest[];
  /** What a plugin has looked for in its settings. That only picks the next ones to try, and is no evidence. */
  searchers?(plugin: string): Searcher[];
  /** Has it hold just the `admitted` plugins, with new copies of the `fresh` ones. A turn must then prove the change. */
  readonly reload?: (admitted: Plugin[], fresh: Plugin[]) => Promise<Reloaded>;
  /** Present for a host that is a server. */
  readonly address?: { url: string; token: string };
  /** Present where the workspace may be on another machine. `read` gives `undefined` if there is no such file. */
  readonly workspace?: {
    read(path: string): Promise<string | undefined>;
    write(path: string, text: string): Promise<unknown>;
  };
  readonly config?: Configuring;
  readonly servers?: ServerOffers;
  /** Present where the tap sees what plugins register beside their tools. */
  readonly handlers?: Handlers;
  readonly mutants?: Mutating;
}

export interface Grant {
  /** The tools that are not yet seen as it has them, each with whether it is to be offered. */
  awaited: Map<string, boolean>;
  madeAt: number;
}

export type ControlResult = { answer: JsonObject } | { problem: string };

export type Reloaded = "applied" | "unclear" | { refused: PluginEvidence };

/** Changing a running host's config. Each change tells whether a turn must now prove that it has arrived. */
export interface Configuring {
  /** As last written. A turn may still see an older one. */
  readonly setup: Setup;
  change(setup: Setup): Promise<boolean>;
  /** Absent for an app, which decides the form, and whose probes each wait for their own tool. */
  prepareFor?(form: Form): Promise<boolean>;
  /** Gives why turns do not run on the config as last written yet, if they do not. */
  whyPending?(callControl: (form: Form) => Promise<ControlResult>): Promise<string | undefined>;
}

/** MCP servers, of whose tools only the model's look can tell whether the host offers them. */
export interface ServerOffers {
  /** The form in which to look. */
  readonly form: Form;
  toolNames(): string[];
  noteOffers(calls: ModelCall[]): void;
  /** The servers whose tools the latest turn lacked through no fault of theirs. The next turn starts them again. */
  missed?(): string[];
  /** A new conversation starts every server again, so turns that name none share this one. */
  sharedConversation?(agent: string): string;
}

export interface Mutating {
  /** The plugin with mutants that the host meets as it loads. Only a staged copy gets them. */
  apply(plugin: Plugin, mutants: LoadMutants): Plugin;
  /** Has the tap follow an order for the length of one turn. With no receipt, the turn ran unchanged. */
  during<Result>(order: MutantOrder | undefined, turn: () => Promise<Result>): Promise<[Result, Receipt | undefined]>;
}
