import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Plugin } from "../hosts/plugin.ts";
import { namedSecretsIn } from "../evidence/secret-names.ts";
import type { Resources } from "../engine/resources.ts";
import { writeWhole } from "../system/files.ts";
import { isObject } from "../system/values.ts";
import { Guesses } from "../arguments/made-up-settings/guesses.ts";
import { SettingsSearch } from "../arguments/made-up-settings/search.ts";
import type { SettingsTrial } from "../arguments/made-up-settings/trouble.ts";

/** A tool that lists a made-up folder then has something to hand to one that reads. */
export const SAMPLE = {
  name: "sample.md",
  text: "# Sample\n\nThis file is in a folder that dispatch-probe made up.\n",
};

/** Where a plugin's made-up paths lead, relative to the workspace. */
export function madeUpFolder(id: string): string {
  return `made-up/${encodeURIComponent(id)}`;
}

/** The same, if one of its made-up settings does lead there. */
export function folderInSettingsOf({ id, madeUp }: Pick<Plugin, "id" | "madeUp">): string | undefined {
  return JSON.stringify(madeUp ?? {}).includes(madeUpFolder(id)) ? madeUpFolder(id) : undefined;
}

export interface TrialOptions {
  prefersNone: boolean;
  forSuite?: boolean;
}

/** The searches for the made-up settings of a run's plugins. `Result` is what a trial found, kept for the best one. */
export class SettingsTrials<Result> {
  readonly #resources: Resources;
  readonly #options: TrialOptions;
  readonly #entries = new Map<
    string,
    { source: Plugin; needs: unknown; search: SettingsSearch; guesses?: Guesses; isOver: boolean; best?: Result }
  >();

  constructor(resources: Resources, options: TrialOptions) {
    this.#resources = resources;
    this.#options = options;
  }

  /** Starts a plugin's search, from where an earlier one over the same settings ended. Gives it with its first settings. */
  begin(source: Plugin): Plugin {
    const { id, failure } = source;
    const earlier = this.#entries.get(id);
    this.#entries.delete(id);
    // A server brings the settings on which it has listed its tools, unless none may be made up for it.
    const brought = source.isServer ? source.madeUp : undefined;
    if ((source.isServer && !brought) || (failure && failure.kind !== "not-installed")) return source;

    const { host, settings, pluginConfig, workspace, confinement } = this.#resources;
    const { env, hostConfig, allowHosts } = settings;
    const folder = join(workspace, madeUpFolder(id));
    const { open, schema, code } = host.kind.needsOf(source, { pluginConfig: pluginConfig[id], hostConfig });
    const needs = [open, schema];
    const same = isDeepStrictEqual(earlier?.needs, needs) ? earlier : undefined;
    const [agent = "main"] = Object.keys(settings.agents);
    const ground = { code, folder, allowHosts, complaints: "", agent, given: pluginConfig[id] ?? {} };
    // A switch, a list of agents or a permission may be all that keeps a tool from real data.
    const guesses =
      confinement.isSealed && isObject(schema)
        ? (same?.guesses ?? new Guesses({ ...ground, schema }, !this.#options.forSuite))
        : undefined;
    const start = {
      open,
      code,
      folder,
      allowHosts,
      hasOwnAccess: brought
        ? brought.anyKey === undefined
        : Object.keys(namedSecretsIn([pluginConfig[id], env, hostConfig])).length > 0,
      hasOwnAddress: /\w:\/\//.test(JSON.stringify([pluginConfig[id], env])),
      prefersNone: this.#options.prefersNone,
      guesses,
    };
    const search = new SettingsSearch(start, brought ?? same?.search.proposal);
    this.#entries.set(id, { source, needs, search, guesses, isOver: false });
    return this.#withProposal(source, search);
  }

  isSearching(id: string): boolean {
    return this.#entries.get(id)?.isOver === false;
  }

  needsCalls(plugin: SettingsTrial["plugin"]): boolean {
    const entry = this.#entries.get(plugin.id);
    return !entry || entry.isOver || entry.search.needsCalls(plugin);
  }

  /** Gives the plugin as it is to be tried next, or the best result if an earlier trial had it, or nothing if this one has. */
  learn(trial: SettingsTrial, result: Result): { next: Plugin } | { best: Result; source: Plugin } | undefined {
    const entry = this.#entries.get(trial.plugin.id);
    if (!entry) return undefined;
    const { isBest, goesOn } = entry.search.learn(trial);
    const best = (entry.best = isBest ? result : (entry.best ?? result));
    entry.isOver = !goesOn;
    if (goesOn) return { next: this.#withProposal(entry.source, entry.search) };
    return isBest ? undefined : { best, source: this.#withProposal(entry.source, entry.search) };
  }

  #withProposal(source: Plugin, { proposal }: SettingsSearch): Plugin {
    const folder = folderInSettingsOf({ ...source, madeUp: proposal });
    if (folder) writeWhole(join(this.#resources.workspace, folder, SAMPLE.name), SAMPLE.text);
    return { ...source, madeUp: proposal };
  }
}
