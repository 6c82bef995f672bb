// What passes between the kit and the Python tap, as one JSON object on each line.
import type { GuardDuties } from "../../confinement/index.ts";
import type { Crash, HttpAnswer, Mishaps, Returned, SentRequest, Threw } from "../../evidence/call.ts";
import type { Dropping } from "../../evidence/cause.ts";
import type { Denial } from "../../evidence/denial.ts";
import type { HandlerName } from "../../evidence/handler.ts";
import type { JsonObject } from "../../system/values.ts";

export interface TapOptions extends GuardDuties {
  plugins: TappedPlugin[];
  /** gptme's own tools that are under test. */
  builtins: string[];
  /** gptme's arguments, but for the allowlist. */
  commandLine: string[];
  controlTool: string;
  /** The control's instructions are this and the name of the format. */
  formMark: string;
  /** The labels of the hooks that must not run. */
  skipped: string[];
  needsTokenTable: boolean;
  ownHosts: string[];
  allowedHosts: string[];
  claims: { hosts: string[]; port: number }[];
  standIn: boolean;
  failure: HttpAnswer;
  idStart: string;
  clockShiftMs: number;
}

export interface TappedPlugin {
  id: string;
  root: string;
  isBuiltin: boolean;
  packages: string[];
  entryPoints: string[];
  variables: Record<string, string>;
  anyKey?: string;
}

export interface Order {
  conversation: string;
  text: string;
  /** The same for every attempt at one call, so that the stand-in can learn. */
  callKey: string;
  otherAnswers: boolean;
  /** The method and address of a request that the stand-in rejects. */
  failsOn: string | undefined;
}

export interface Handler {
  description: string;
  blockTypes: string[];
  parameters: { name: string; type: unknown; required: boolean; description: string; choices: unknown[] }[];
  /** Its examples and instructions, as markdown. */
  guide: string;
  /** The inputs that its code loads anywhere; all three where that cannot be told. */
  mayUse: ("code" | "args" | "kwargs")[];
  /** It may take its input from the host, and not from its own arguments. */
  readsCurrentToolUse: boolean;
  /** Its code, with no comment or sentence in it. */
  source: string;
  /** Its module parses `code` as JSON. */
  parsesJson?: boolean;
}

export interface PythonFunction {
  description: string;
  pythonName: string;
  isAsync: boolean;
  parameters: {
    name: string;
    required: boolean;
    isPositional: boolean;
    default?: unknown;
    /** Absent for a class that JSON cannot stand for. */
    schema?: JsonObject;
    /** Its type says too little for a made-up value to be sure to fit. */
    isLoose?: boolean;
    isPath?: boolean;
  }[];
}

export type LoadedTool = { name: string; spec: string } & ({ handler: Handler } | { function: PythonFunction });

/** A `ToolSpec(name=…)` in a plugin's source. */
export interface Definition {
  name: string;
  at: { file: string; line: number };
  /** Its file was run, and the spec then stood at its top level. */
  isHeld: boolean;
  wasImported: boolean;
}

export interface LoadError {
  detail: string;
  /** The module that was being imported, or `<tool>.init` or `<tool>.available`. */
  module?: string;
  /** The module that was not found, which gptme survives. */
  missing?: string;
  crash?: Crash;
}

/** An error that gptme went on past, of an entry point or else of a function that registers something. */
export interface GivenUp extends LoadError {
  entryPoint?: string;
  /** It asked gptme's hooks for a name that this release lacks. */
  isOutdated?: boolean;
}

export interface Settled {
  outcome: Returned | Threw;
  messages: string[];
  crashes: Crash[];
  caught: Mishaps["caught"];
  usedInputs: ("code" | "args")[];
  keysRead: string[];
  readAllKeys: boolean;
  requests: SentRequest[];
  /** The text of the files that it changed. */
  files: { before: string; after: string }[];
  hasOtherAnswers: boolean;
}

/** The start or the end of a run of a tool, a hook or a command. */
export type RunEvent = { plugin: string; at: number } & (
  { tool: string; handler?: undefined } | { handler: HandlerName; isInBackground: boolean }
);

export type PluginEvent = { plugin: string } & (
  | ({ kind: "tool" } & LoadedTool)
  | ({ kind: "load-error" } & LoadError)
  | ({ kind: "given-up" } & GivenUp)
  | { kind: "handler"; handler: HandlerName; dropped?: Dropping }
  | { kind: "cut"; name: string; length: number; limit: number }
  | { kind: "defined"; definitions: Definition[] }
  | { kind: "made"; name: string }
  | { kind: "no-handler"; name: string; looksCallable: boolean }
  | { kind: "unavailable"; name: string; hint?: string }
  | { kind: "taken"; name: string; by: string; of?: string; blockType?: string }
  | { kind: "unlistable"; name: string; detail: string }
  | { kind: "unset-variable"; name: string; inCall: boolean }
  | { kind: "made-up-variable"; name: string; value: string }
  | ({ kind: "denied-outside-calls" } & Denial)
);

export type TapEvent =
  | PluginEvent
  | { kind: "loading"; plugin: string; at: number }
  | { kind: "loaded"; at: number }
  | { kind: "fatal"; plugin?: string; detail: string }
  | { kind: "idle"; reply: string }
  | { kind: "hook"; hook: "before" | "after" }
  | ({ kind: "started" } & RunEvent)
  | ({ kind: "settled" } & RunEvent & Settled)
  | ({ kind: "denied"; plugin?: string } & Denial)
  | { kind: "background-request"; request: SentRequest }
  /** The tap waits for `{ guesses }`. `line` is the plugin's line that reads the field. */
  | { kind: "guess"; name: string; id: string; line: string };
