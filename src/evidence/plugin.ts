import type { Crash } from "./call.ts";
import type { Omitting, Obstacle } from "./cause.ts";
import type { Denial } from "./denial.ts";
import type { CopyDifference, HandlerEvidence } from "./handler.ts";

export interface SourceLocation {
  file: string;
  line?: number;
}

/** What was observed of one plugin in one gateway, apart from its calls. */
export interface PluginEvidence {
  id: string;
  /** Its folder, as reports name it. */
  folder: string;
  entry: SourceLocation | undefined;
  manifest: ManifestEvidence;
  /** Why the plugin is not running, if it is not. */
  failure?: PluginFailure;
  /** What the confinement refused it outside any call, as while it loaded. */
  denials?: Denial[];
  /** Absent where plugins run as installed, with no tap. */
  registration?: Registration;
  /** What the kit made up for it. Absent if it runs on the user's settings alone. */
  madeUp?: MadeUpSettings;
  /** Present if some of that was guessed from its look-ups: the errors that it had before, as `errorKey` names them. */
  errorsBeforeGuesses?: string[];
  /** What its source defines and the host left out, on a host with no manifest to hold it against. */
  omissions?: Omission[];
  /** Present for an MCP server. Its tools go by the names that the host offers, and these are their own. */
  server?: {
    ownNames: Record<string, string>;
    /** On an agent, whose names cannot be foreseen, they go by the kit's names, and these are the offered ones. */
    offeredAs?: Record<string, string>;
    withOutputSchema?: string[];
  };
  /** Absent if it has none, or the host shows none. */
  handlers?: HandlerEvidence[];
  copyDifferences?: CopyDifference[];
  /** The host's errors about it that concern no tool and no handler that the kit knows. */
  hostErrors?: string[];
  /** What it looked for in the host's API, and this release lacks. */
  absentApi?: string[];
  /** Its tools whose names the host found taken. */
  takenNames: string[];
  /** The host's log lines that name the plugin. */
  log: string[];
}

export interface Omission {
  /** Absent for a file whose tools are not known. */
  tool?: string;
  cause: Omitting;
  location?: SourceLocation;
}

/** Each part has the shape of the setting of that name, though `pluginConfig` is for this one plugin. */
export interface MadeUpSettings {
  pluginConfig: Record<string, unknown>;
  hostConfig: Record<string, unknown>;
  env: Record<string, string>;
  /** Key files: `~/…` in the scratch home, or else absolute. */
  files?: string[];
}

export interface ManifestEvidence {
  /** The manifest, at the line of its tool list. */
  location: SourceLocation | undefined;
  /** Absent if the manifest has no tool list at all. */
  declaredTools: string[] | undefined;
  /** Tools that the manifest hides until a setting or a credential is there. */
  gatedTools: string[];
  /** Settings that have neither a value nor a default. */
  unsetSettings: string[];
  /** Settings that could decide which tools there are, and that were neither given nor made up. */
  decidingSettings: string[];
  /** The host would never import the plugin as shipped, so it was forced to. */
  forcedToStart: boolean;
}

export const NO_MANIFEST: ManifestEvidence = {
  location: undefined,
  declaredTools: undefined,
  gatedTools: [],
  unsetSettings: [],
  decidingSettings: [],
  forcedToStart: false,
};

export interface PluginFailure {
  /** `unconfigured`: it needs settings that were not given. `obstructs`: no call completes while it is loaded. */
  kind: "rejected" | "not-installed" | "not-loaded" | "crashed" | "unconfigured" | "obstructs";
  detail: string;
  cause?: Obstacle;
  /** The file at fault, within the plugin's folder, where it is not the content of the manifest. */
  file?: string;
  /** Present if its own code threw as it loaded, with the variables that it had looked for in vain. */
  thrown?: { unsetVariables: string[] };
  /** Present if the engine raised that error. */
  crash?: Crash;
}

export interface Registration {
  tools: RegisteredTool[];
  factories: ToolFactory[];
  /** Registered values that have no name. */
  nameless: number;
  /** The top-level settings that registering looked at. */
  settingsRead: string[] | "all";
  /** Whether registering looked at the host's own config. */
  readHostConfig: boolean;
  /** Environment variables that the plugin looked for while it loaded, and did not find. */
  unsetVariables: string[];
  /** The same for its calls. */
  unsetVariablesInCalls: string[];
}

export interface RegisteredTool {
  name: string;
  description: string;
  /** The parameters' JSON Schema; absent if it is no object, or cannot be read. */
  schema?: Record<string, unknown>;
  /** What else it tells its host, such as a label, or that it only reads. */
  hints?: Record<string, unknown>;
  /** What a provider gets, where that is not `schema`. */
  providerSchema?: Record<string, unknown>;
  /** Present if the host cuts its description, which has `length` characters. */
  cut?: { length: number; limit: number };
  /** It says that it changes nothing, so any id may be handed to it. */
  isReadOnly?: boolean;
  /** Why the kit makes up no arguments for it. */
  needsOwnArguments?: string;
  /** Why a schema that is there cannot be read. */
  schemaProblem?: string;
  /** How many arguments `execute` declares; absent if there is no `execute`. */
  arity?: number;
  /** Parameters that the executor's own source names, which may be read on a path that no call took. */
  namedInExecutor: string[];
  /** How many of the plugin's registrations gave this name. */
  registrations: number;
  /** It is registered only when this service starts. */
  registeredBy?: string;
}

export interface ToolFactory {
  /** The names that it announced when it was registered. */
  names: string[];
  /** It is registered only when this service starts. */
  registeredBy?: string;
  /** What its latest run gave. */
  outcome: "not-run" | "tools" | "nothing" | "promise" | "threw";
  error?: string;
  /** Present if the engine raised that error. */
  crash?: Crash;
  /** It looked at who is asking, or through which channel. */
  readCaller?: boolean;
}
