import type { HandlerEvidence, HandlerName } from "../evidence/handler.ts";
import type { JsonObject } from "../system/values.ts";

export interface PluginHook extends HandlerName {
  plugin: string;
}

/** A hook with the evidence of its latest runs alone. */
export interface FiredHook {
  plugin: string;
  handler: HandlerEvidence;
}

/** Something to send to the host, which one of its plugins may answer. */
export type HandlerRequest = {
  /** The name of the handler for which the kit has made it up. */
  madeUpFor?: string;
} & (
  | {
      kind: "command";
      text: string;
      agent?: string;
      conversation?: string;
      /** It may be run again, with made-up arguments. */ mayVary?: boolean;
    }
  | { kind: "route"; path: string; method: string; body?: unknown; headers?: Record<string, string> }
  | { kind: "method"; name: string; params: JsonObject }
  /** Any other kind, such as a channel or a provider. `input` is the text for it, or for a channel also `{ to, text }`. */
  | { kind: "job"; label: string; input?: string | JsonObject }
);

export interface HandlerReply {
  /** What came back: a command's reply, a route's body, or a method's answer as JSON. Empty if nothing did. */
  text: string;
  /** A route's. */
  status?: number;
  /** A method was answered with an error. */
  isError?: boolean;
  /** The handler that it was for, with the evidence of this one request. */
  owner?: { plugin: string; handler: HandlerEvidence };
}

/** A session's dealings with what plugins register beside their tools. */
export interface Handlers {
  /** Takes all that the model was given in the latest turn, in which skills and the additions of hooks must stand. */
  notePrompt?(input: string): void;
  /** The hooks that threw, were still running or returned something in the latest turn, where one can stop a call. */
  suspects?(): PluginHook[];
  /** Has the host run without these hooks, in place of any that were named before. */
  mute?(hooks: PluginHook[]): void;
  /** Records that a known-good call completes only without these hooks. They stay muted. */
  blame?(hooks: (PluginHook & { problem: string })[]): void;
  /** The hooks that the latest turn or request fired, once they have settled. */
  fired(wasTurn: boolean): Promise<FiredHook[]>;
  send(request: HandlerRequest): Promise<HandlerReply>;

  /** What would fire hooks that have not run yet: a turn sent as a chat, and then the host's own commands. */
  unfired(): { needsChat: boolean; commands: string[] };
  /** A plugin's handlers that wait for a request, that the host has taken, and that were not sent one yet. */
  unsent(plugin: string): (HandlerName & { acceptsArgs: boolean })[];
  /** Asks the host which of the registrations it has kept. */
  takeStock?(): Promise<void>;
  /** Records why one of them is not sent. */
  withhold(plugin: string, handler: HandlerName, reason: string): void;
  /** Whether the host has a fully registered copy of the plugin that may differ from the one that serves turns. */
  mayDiffer?(plugin: string): boolean;
  /** Repeats a plugin's calls in that copy. */
  compareCopies(plugin: string): Promise<void>;
  untilSettled(): Promise<void>;
  /** Whether the host has ended or frozen over the latest request, which is then held against that handler alone. */
  blameRequest(): boolean;
  /** Stops the host in order, if any handler waits for that. */
  shutDown(): Promise<void>;
}
