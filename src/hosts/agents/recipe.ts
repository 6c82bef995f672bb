import type { DeliveredResult } from "../../evidence/call.ts";
import type { Form } from "../../evidence/forms.ts";
import type { AgentApi, AgentRequest, NativeCall, NativeTool } from "../../model/agent-api.ts";
import type { JsonObject } from "../../system/values.ts";
import type { Forms } from "../forms.ts";

/** All that is particular to one agent. */
export interface Recipe {
  name: string;
  package: string;
  /** The newest that was tested. */
  release: string;
  /** Patterns for its program within `node_modules`, where no install script has run. The first match counts. */
  programs: string[];
  api: AgentApi;
  forms: Forms;
  /** Its users choose among the providers of models, so a schema must suit them all. */
  takesAnyProvider?: boolean;
  /** How its names for a server's tools begin. */
  prefixOf: (server: string) => string;
  /** `files` are relative to its home. */
  launch(plan: LaunchPlan): { args: string[]; env: Record<string, string>; files: Record<string, string> };
  /** The call whose end a line of its output reports: its id, or else its server and tool with a space between. */
  endingIn(event: JsonObject): { call: string; hasFailed: boolean } | undefined;

  /** How its model finds the tools, if they are not all in the request. */
  findTools?(talk: Talk, servers: string[]): Promise<NativeTool[]>;
  /** How its model writes a call, if not as one to that tool. */
  write?(call: NativeCall, talk: Talk): NativeCall;
  /** A result without what it puts around each. */
  unwrap?(result: DeliveredResult): DeliveredResult;
}

export interface LaunchPlan {
  modelUrl: string;
  form: Form;
  /** By their names in its config. */
  servers: Record<string, ServerAccess>;
}

export type ServerAccess =
  | { command: string; args: string[]; env?: Record<string, string> }
  | { url: string; headers?: Record<string, string>; transport?: string };

/** The model's side of an agent's conversation. */
export interface Talk {
  /** The agent's latest request, and its JSON. */
  request: AgentRequest & { text: string };
  /** Answers it with calls, and waits for the next. */
  call(calls: NativeCall[]): Promise<void>;
}

export const PROMPT = "Call the scripted tools.";
export const MADE_UP_KEY = "made-up-key";
/** For an agent's own time limits. The kit times each call itself, and a busy machine must not cost a server. */
export const PATIENCE_MS = 3_600_000;
export const START_PATIENCE_MS = 120_000;
