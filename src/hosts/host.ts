import type { HostFacts } from "../evidence/host.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import type { Secrets } from "../evidence/secrets.ts";
import type { OpenSetting } from "../evidence/setting.ts";
import type { Dialect } from "../model/dialect.ts";
import type { RunningStack } from "../settings/attachment.ts";
import type { Environment } from "../settings/environment.ts";
import type { ServerEntries, ServerEntry } from "../settings/mcp.ts";
import type { FormChoice } from "../settings/schema.ts";
import type { JsonObject } from "../system/values.ts";
import type { Running } from "./extras.ts";
import type { Forms, FormsOnOffer } from "./forms.ts";
import type { Installation, Refusal } from "./installation.ts";
import type { Plugin } from "./plugin.ts";
import type { RunContext, SessionPlan } from "./session.ts";

// A host may add fields of its own to its plugins and releases. It gets them back, since they pass through unchanged.

/** A program that gives tools to an agent. */
export interface Host {
  /** As reports have it. It is also the flag that picks a release. */
  name: string;
  dialect: Dialect;
  kind: PluginKind;
  /** `wanted` is a version, a tag or a folder. Default: that of the environment, else the newest tested one. */
  open(wanted: string | undefined, environment: Environment): Promise<Release>;

  /** The forms that the environment asks for, as far as they are known with no release installed. */
  chosenForms?(environment: Environment): Forms | undefined;
  /** What the config holds is added to `secrets`. */
  readInstallation?(configFile: string, secrets: Secrets): Promise<Installation>;
  /** Makes contact with a host that somebody else runs. */
  attach?(running: RunningStack, forms: FormChoice | undefined): Promise<Attachment>;
}

/** One version of a host, at hand. */
export interface Release {
  facts: ReleaseFacts;
  /** The session may still be starting. */
  start(plan: SessionPlan): Promise<Running>;

  /** What it has against an installation's config, unless it starts with that. */
  refusalOf?(installation: Installation, run: RunContext): Promise<Refusal | undefined>;
}

export interface ReleaseFacts extends HostFacts, FormsOnOffer {
  /** Where it is, which is the same by whatever name it was asked for. */
  location: string;
  /** The kit starts it, confines it, and sees what its tools do. Otherwise plugins run as their owner has installed them. */
  isOwned: boolean;
  /** Turns go through a team's own app, which picks their form and keeps the audit log. */
  isApp?: boolean;
  /** A known-good tool that answers with JSON in which its argument `echo` stands. */
  controlTool?: string;
  /** Each form has a process of its own, so the control tool must be dispatched in all. */
  hasProcessPerForm?: boolean;
  /** Two conversations can have a turn at once. */
  overlapsTurns?: boolean;
  /** Present where a turn can have fewer calls than the kit would make. */
  callsPerTurn?: number;
  /** The tools that `builtinPlugin` may name. */
  builtinTools?: string[];
}

export interface Attachment extends Release {
  /** The folder that probes and plugins share, as the host sees it. */
  workspace: string | undefined;
}

/** How the plugins that a host takes are found, read, installed and edited. Several hosts may share one kind. */
export interface PluginKind {
  /** Whose plugins they are, such as "OpenClaw". */
  label: string;
  /** Whether a folder is plainly one of its plugins, or holds some. */
  recognises(folder: string): boolean;
  /** The plugins that the patterns name; with none, those in `root`. */
  find(root: string, patterns: string[]): Plugin[];
  /** Each name is a folder or a package. Downloads go into `scratch`. */
  resolve(names: string[], scratch: string): Promise<Plugin[]>;
  read(folder: string): Plugin;
  /** What a plugin's files say about the settings that it takes. `schema` is their JSON Schema, if it has one. */
  needsOf(
    plugin: Plugin,
    given: { pluginConfig: unknown; hostConfig: JsonObject },
  ): { open: OpenSetting[]; schema: unknown; code: string };
  /** The plugin with all that it needs to be put into a session of a release. */
  install(plugin: Plugin, release: Release, run: RunContext): Promise<Plugin>;
  /** What a plugin's files alone say. */
  inspect(plugin: Plugin, settings: JsonObject | undefined, release: Release): PluginEvidence;

  /** The paths outside its folder, and inside, on which a plugin's code depends. */
  importedPaths?(plugin: Plugin): string[];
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
}
