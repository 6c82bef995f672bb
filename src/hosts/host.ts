import type { Form } from "../evidence/forms.ts";
import type { HostFacts } from "../evidence/host.ts";
import type { MadeUpSettings, PluginEvidence, PluginFailure } from "../evidence/plugin.ts";
import type { Secrets } from "../evidence/secrets.ts";
import type { OpenSetting } from "../evidence/setting.ts";
import type { Dialect } from "../model/dialect.ts";
import type { RunningStack } from "../settings/attachment.ts";
import type { Environment } from "../settings/environment.ts";
import type { ServerEntries, ServerEntry } from "../settings/mcp.ts";
import type { FormChoice } from "../settings/schema.ts";
import type { JsonObject } from "../system/values.ts";
import type { Installation, Refusal } from "./installation.ts";
import type { OwnedSession, RunContext, Session, SessionPlan } from "./session.ts";

// A host may add fields of its own to the plugins that it finds. It gets them back, since they pass through unchanged.

export type Forms = [Form, ...Form[]];

/** A plugin as its author has it. */
export interface Plugin {
  id: string;
  folder: string;
  /** The folder as reports name it. A package has no lasting one, and goes by its name. */
  shownAs: string;
  /** Absent where there is no list of tools to hold the code against. */
  declaredTools: string[] | undefined;
  /** A session can hold only one plugin of each of these kinds. */
  exclusiveKinds: string[];
  isServer?: boolean;
  /** It is an MCP server at an address, so nothing confines it. */
  runsElsewhere?: boolean;
  /** Present for a package, which is only unpacked until a release installs it. */
  tarball?: string;
  /** Why it cannot be put into a session at all. */
  failure?: PluginFailure;
  /** What it gets beside the user's settings. `anyKey` is the value of any variable that it looks for as a key. */
  madeUp?: MadeUpSettings & { anyKey?: string };
}

/** What a plugin's files say about the settings that it takes. */
export interface PluginNeeds {
  open: OpenSetting[];
  /** The JSON Schema of its settings, if it has one. */
  schema: unknown;
  code: string;
}

/** A program that gives tools to an agent. */
export interface Host {
  /** As reports have it. It is also the flag that picks a release. */
  name: string;
  label: string;
  dialect: Dialect;
  /** Those of all its releases. */
  forms: Form[];
  /** Whether a folder is plainly one of its plugins, or holds some. */
  recognises(folder: string): boolean;
  /** The plugins that the patterns name; with none, those in `root`. */
  findPlugins(root: string, patterns: string[]): Plugin[];
  /** Each name is a folder or a package. Downloads go into `scratch`. */
  resolvePlugins(names: string[], scratch: string): Promise<Plugin[]>;
  readPlugin(folder: string): Plugin;
  /** The paths outside its folder, and inside, on which a plugin's code depends. */
  importedPaths(plugin: Plugin): string[];
  needsOf(plugin: Plugin, given: { pluginConfig: unknown; hostConfig: JsonObject }): PluginNeeds;
  /** The forms that the environment asks for, as far as they are known with no release installed. */
  chosenForms(environment: Environment): Forms | undefined;
  /** `wanted` is a version, a tag or a folder. Default: that of the environment, else the newest tested one. */
  install(wanted: string | undefined, environment: Environment): Promise<Release>;

  /** The schemas of its settings, whose values are public, and its entry if it is an MCP server. */
  valuesOf?(plugin: Plugin): { schemas: unknown[]; server: ServerEntry | undefined };
  /** MCP servers, as plugins. */
  serverPlugins?(entries: ServerEntries): Plugin[];
  /** The MCP servers that an installed plugin brings. */
  serversOf?(plugin: Plugin): Plugin[];
  /** Some tools of the host's own, as a plugin. */
  builtinPlugin?(names: string[]): Plugin;
  /** Adds names to a plugin's list of tools, and gives the file that it changed. */
  declareTools?(plugin: Plugin, names: string[]): string | undefined;
  /** What the config holds is added to `secrets`. */
  readInstallation?(configFile: string, secrets: Secrets): Promise<Installation>;
  /** Makes contact with a host that somebody else runs. */
  attach?(running: RunningStack, plugins: Plugin[], forms: FormChoice | undefined): Promise<Attachment>;
}

/** One version of a host, installed. */
export interface Release {
  facts: HostFacts;
  /** Where it is installed, which is the same by whatever name it was asked for. */
  location: string;
  /** The tools that `builtinPlugin` may name. */
  builtinTools?: string[];
  /** Its default form, all that it has, or those of a list that it has. */
  forms(choice: FormChoice | undefined): Forms;
  /** A plugin with all that it needs to be put into a session of this release. */
  installPlugin(plugin: Plugin, run: RunContext): Promise<Plugin>;
  /** What a plugin's files alone say. */
  inspect(plugin: Plugin, settings: JsonObject | undefined): PluginEvidence;
  /** What it has against an installation's config, unless it starts with that. */
  refusalOf?(installation: Installation, run: RunContext): Promise<Refusal | undefined>;
  /** The session may not be ready yet. */
  start(plan: SessionPlan): Promise<OwnedSession>;
}

export interface Attachment {
  /** The folder that probes and plugins share, as the host sees it. */
  workspace: string | undefined;
  forms: Forms;
  /** Adds what the host lacks of the run's agents and settings, and tells whether there was any. */
  join(run: RunContext): Promise<{ session: Session; hasChanged: boolean }>;
}
