import semver from "semver";
import { type ModelApi, modelApis, type Surface } from "../../evidence/forms.ts";

/** How one release differs from others. */
export interface Traits {
  dropsUndeclaredTools: boolean;
  completesSchemas: boolean;
  /** It runs the hooks that see a conversation only for a plugin whose entry allows that. */
  grantsConversations: boolean;
  /** The key under `agents` that holds them. */
  agentsKey: "list" | "entries";
  /** With several agents, picking a model for a turn fails unless one of them is the system agent. */
  needsSystemAgent: boolean;
  /** Those that the kit can drive. The first is its default. */
  surfaces: [Surface, ...Surface[]];
  apis: readonly ModelApi[];
  /** Code Mode can be set for one model, so a turn picks it. Otherwise it is switched for the whole gateway. */
  codeModeByModel: boolean;
  /** A change under `tools` reaches a running gateway by itself, and not only along with some other change. */
  reloadsTools: boolean;
  /** It loads a plugin's new code on a config change, with no restart. */
  reloadsPlugins: boolean;
  /** It runs a copy of its own of a plugin and its dependencies, so what they write never reaches the staged files. */
  runsOwnCopy: boolean;
  /** After a config change with no restart it runs no plugin's hooks, so there is no audit row. */
  losesHooksOnReload: boolean;
  /** `plugins install` knows `npm-pack:`, which installs a tarball exactly as one from the registry. */
  installsNpmPack: boolean;
  /** It finds what lies in its installer's folders with no record, and allows such a plugin more than a configured path. */
  findsInstalls: boolean;
  /** Config that older releases refuse. */
  config: Record<string, unknown>;
}

const oldest: Traits = {
  dropsUndeclaredTools: false,
  completesSchemas: false,
  grantsConversations: false,
  agentsKey: "list",
  needsSystemAgent: false,
  surfaces: ["direct"],
  apis: modelApis,
  codeModeByModel: false,
  reloadsTools: false,
  reloadsPlugins: false,
  runsOwnCopy: false,
  losesHooksOnReload: false,
  installsNpmPack: false,
  findsInstalls: false,
  config: {},
};

/** Each tested release, with what changed since the one before. */
const changes: Record<string, Partial<Traits>> = {
  "2026.4.9": {},
  "2026.5.3": { dropsUndeclaredTools: true, grantsConversations: true },
  "2026.6.11": { installsNpmPack: true, surfaces: ["direct", "tool-search", "code-mode"] },
  "2026.8.1": {
    agentsKey: "entries",
    needsSystemAgent: true,
    // It runs no plugin's hooks in a turn that picks another model than the primary one, so there is no audit row.
    surfaces: ["direct", "tool-search"],
    apis: ["openai"],
    reloadsTools: true,
    losesHooksOnReload: true,
  },
  "2026.8.2": {},
  "2026.9.6": {
    completesSchemas: true,
    needsSystemAgent: false,
    surfaces: ["tool-search", "direct", "code-mode"],
    apis: modelApis,
    codeModeByModel: true,
    reloadsPlugins: true,
    runsOwnCopy: true,
    findsInstalls: true,
    losesHooksOnReload: false,
    // The host's own ledger of calls is never read, and costs several writes for each.
    config: { models: { catalogRefresh: { enabled: false } }, logging: { audit: { enabled: false } } },
  },
};

export const TESTED_RELEASES: string[] = Object.keys(changes);
export const DEFAULT_RELEASE = "2026.9.6";

/** A release that was not tested is taken to be like the newest tested one before it. */
export function traitsOf(version: string): Traits {
  const plain = semver.coerce(version) ?? DEFAULT_RELEASE;
  return Object.entries(changes)
    .filter(([since]) => semver.lte(since, plain))
    .reduce<Traits>((release, [, change]) => ({ ...release, ...change }), oldest);
}
