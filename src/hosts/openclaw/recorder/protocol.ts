import type { Entry } from "../../../audit/log.ts";
import type { Secret } from "../../../evidence/spellings.ts";

export const RECORDER_ID = "dispatch-probe-recorder";

/** Rises when an installed recorder would no longer do what the kit relies on. */
export const PROTOCOL = 2;

/** The recorder's route on the gateway. The gateway's token guards it. */
export const RECORDER_PATH = "/dispatch-probe";

/** A known-good tool. If it does not make the round trip, no plugin is blamed. */
export const CONTROL_TOOL = "dispatch_probe_control";

export interface RecorderConfig {
  /** Default: the gateway's `DISPATCH_PROBE_DATABASE_URL`. */
  databaseUrl?: string;
  /** The kit has started this gateway. It fetches the entries, so no database is named. */
  isOwned?: boolean;
  /** The folder that probes may read and write. */
  workspace?: string;
  /** Changes with each write of the gateway's config, so that a turn can show which config it ran on. */
  revision?: string;
}

export interface ControlAnswer {
  echo: unknown;
  /** As the plugin was given it, and as the turn's own config has it. */
  revisions: (string | undefined)[];
  agents: string[];
  /** The calling agent's name in the turn's own config. */
  agentName?: string;
}

/** What a run knows and the gateway does not. */
export interface RunKnowledge {
  /** Which plugin has which tool, since the hooks do not say. */
  owners: Record<string, string>;
  /** Those of services, and of plugins that this gateway does not load, are not in its config. Only an attached one is told. */
  secrets: Secret[];
}

/** A gateway as its recorder sees it. */
export interface Description {
  protocol: number | undefined;
  version: string;
  workspace: string | undefined;
  revision: string | undefined;
  agents: string[];
  /** The plugins that have settings. */
  configuredPlugins: string[];
  /** Absent where the release's default holds. */
  toolSearch: boolean | undefined;
  models: { name: string; id: string; api: string | undefined; codeMode: boolean }[];
}

export interface Held {
  plugin?: string;
  id?: string;
}

type Made = Partial<Record<"provider" | "model" | "text", string>>;

export type PluginSettings = Record<string, Record<string, unknown>>;

/** What a run can ask of the recorder. A request names one of these as its `action`. */
export interface RecorderActions {
  describe(request: object): Description;
  /** Gives the part of these settings that the gateway does not have. */
  compare(request: { pluginConfig: PluginSettings }): { lacking: PluginSettings };
  begin(request: { runId: string } & RunKnowledge): void;
  /** The tap reports what it finds. */
  compareCopies(request: { instance: string }): Promise<void>;
  /** By the names of the host's lists of registrations, what is in them. Absent on a release that does not show it. */
  holdings(request: object): { held?: Record<string, Held[]> };
  /** Calls a function of `api.runtime` that has a provider make or read a medium. */
  useRuntime(request: { area: string; method: string; request: object }): Promise<{ made?: Made; error?: string }>;
  /** Gives why a row of this run could not be written, if one could not, and the entries that wait for the kit. */
  flush(request: { runId: string }): Promise<{ error?: string; entries?: Entry[] }>;
  read(request: { path: string }): Promise<{ text: string | undefined }>;
  write(request: { path: string; text: string }): Promise<void>;
}
