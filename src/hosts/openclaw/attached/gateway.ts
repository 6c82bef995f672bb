import { randomBytes } from "node:crypto";
import { type Form, type ModelApi, partsOf, type Surface, surfaceForms } from "../../../evidence/forms.ts";
import { MODEL_NAME } from "../../../model/server.ts";
import { say } from "../../../system/progress.ts";
import type { HostState, Message } from "../../session.ts";
import type { PluginEvidence } from "../../../evidence/plugin.ts";
import type { AgentPolicies, PluginConfig } from "../../../settings/schema.ts";
import { UsageError } from "../../../system/errors.ts";
import { type JsonObject, mapValues, merge, quoted } from "../../../system/values.ts";
import { askRecorder, type GatewayAddress } from "../client.ts";
import { agentsConfig, CODE_MODEL, type GatewaySetup, WIRE_APIS } from "../config.ts";
import type { GatewayPlan } from "../deployment.ts";
import { formsOnOffer } from "../forms.ts";
import { Gateway } from "../gateway.ts";
import { escapeReferences } from "../operator/variables.ts";
import { evidenceAtRest } from "../plugins/evidence.ts";
import type { PluginSource } from "../plugins/source.ts";
import { type Description, RECORDER_ID } from "../recorder/protocol.ts";
import { traitsOf } from "../traits.ts";
import type { ConfigChanges } from "./config-changes.ts";

export interface Contact {
  address: GatewayAddress;
  description: Description;
  /** Absent unless the settings allow changes. */
  changes: ConfigChanges | undefined;
}

/** The forms that a gateway has a model for, and can be brought to. The surface that it is on comes first. */
export function formsThrough({ description, changes }: Contact): Form[] {
  const current = surfaceOf(description);
  const { reloadsTools, losesHooksOnReload, codeModeByModel } = traitsOf(description.version);
  const models = scriptedModels(description.models);
  const usable = formsOnOffer(description.version).forms.filter((form) => models[form]);
  const on = (...surfaces: string[]): Form[] => usable.filter((form) => surfaces.includes(partsOf(form).surface));
  const switches = changes && reloadsTools && !losesHooksOnReload;
  const other = switches ? on(current === "direct" ? "tool-search" : "direct") : [];
  return [...on(current), ...other, ...(codeModeByModel ? on("code-mode") : [])];
}

/** The gateway's name for fake-Ollama's model in each form. Only these get turns, so that no probe reaches a real model. */
export function scriptedModels(models: Description["models"]): Partial<Record<Form, string>> {
  const find = (api: ModelApi, codeMode: boolean): string | undefined =>
    models.find(
      (model) =>
        [MODEL_NAME, CODE_MODEL].includes(model.id) && model.api === WIRE_APIS[api] && model.codeMode === codeMode,
    )?.name;
  return Object.fromEntries(
    surfaceForms.map((form) => [form, find(partsOf(form).api, partsOf(form).surface === "code-mode")]),
  );
}

function surfaceOf({ toolSearch, version }: Description): Surface {
  return (toolSearch ?? traitsOf(version).surfaces[0] === "tool-search") ? "tool-search" : "direct";
}

/** A gateway that somebody else has started, whose plugins run as installed. */
export class AttachedGateway extends Gateway {
  /** The plugin settings are only those that this run has asked for. */
  setup: GatewaySetup;
  revision: string | undefined;
  readonly #contact: Contact;
  /** The plugins' own folders, whose manifests say which tools to expect. */
  readonly #sources: PluginSource[];
  readonly #sentVariables = new Set<string | undefined>();
  #ending: string | undefined;

  constructor(contact: Contact, { run, plugins }: GatewayPlan, label: string) {
    const { address, description } = contact;
    super({ ...address, label, run }, traitsOf(description.version));
    this.#sources = plugins;
    this.#contact = contact;
    this.revision = description.revision;
    this.setup = {
      agents: Object.fromEntries(description.agents.map((id) => [id, {}])),
      pluginConfig: {},
      surface: surfaceOf(description),
    };
  }

  /** Adds the agents and the plugins' settings that it has none of, and tells whether there were any. */
  async provide(): Promise<boolean> {
    const { run } = this.address;
    const { agents } = run.settings;
    const given = Object.entries(run.pluginConfig).filter(([id]) => this.plugins().some((each) => each.id === id));
    const isThere = ([id]: [string, unknown]): boolean => this.#contact.description.configuredPlugins.includes(id);

    const reused = Object.fromEntries(given.filter(isThere));
    const { lacking } = await askRecorder(this.address, { action: "compare", pluginConfig: reused });
    for (const [id, settings] of Object.entries(lacking))
      say(`${id} keeps the gateway's own settings, which differ from yours in ${quoted(Object.keys(settings))}.`);

    return this.change({
      // The settings' agents come first, because probes use the first by default.
      agents: { ...agents, ...this.setup.agents, ...agents },
      pluginConfig: Object.fromEntries(given.filter((each) => !isThere(each))),
    });
  }

  /** The recorder stores only the calls of runs that it knows, and forgets them when the gateway restarts. */
  override async send(message: Message, signal: AbortSignal): Promise<string> {
    const { secrets, settings, pluginConfig } = this.address.run;
    const given = JSON.stringify([message, settings.triggers, pluginConfig, this.setup.pluginConfig]);
    for (const [, , source] of secrets.spansIn(given)) this.#sentVariables.add(source);
    // The shell's other secrets never get there, so it must not be told of them.
    await this.briefRecorder(
      secrets.list().filter(({ source }) => !source.startsWith("$") || this.#sentVariables.has(source)),
    );
    return super.send(message, signal);
  }

  /** Only a turn shows whether it is still there. */
  state(): HostState {
    return { phase: "ready", ending: this.#ending };
  }

  protected modelOf(form: Form): string | undefined {
    return scriptedModels(this.#contact.description.models)[form];
  }

  /** An agent that exists keeps its own policy, and a setting that has the value already is not written. */
  protected async write(setup: GatewaySetup): Promise<void> {
    const agents = Object.fromEntries(
      Object.entries(setup.agents).filter(([id]) => !Object.hasOwn(this.setup.agents, id)),
    );
    const { lacking } = await askRecorder(this.address, { action: "compare", pluginConfig: setup.pluginConfig });
    const switches = setup.surface !== this.setup.surface;
    const additions = [
      ...Object.keys(agents).map((id) => `the agent ${quoted([id])}`),
      ...Object.entries(lacking).map(([id, settings]) => `the settings ${quoted(Object.keys(settings))} of ${id}`),
    ];
    if (additions.length > 0 || switches) {
      const { changes } = this.#contact;
      const lack = `The gateway at ${this.address.url} lacks ${additions.join(" and ") || "this surface"}. Add that to its config`;
      if (this.traits.losesHooksOnReload)
        throw new UsageError(`${lack} and restart it: until then ${this.address.label} runs no hooks after a change.`);
      if (!changes) throw new UsageError(`${lack}, or let runs add and remove it with DISPATCH_PROBE_CHANGE_CONFIG=1.`);
      const revision = additions.length > 0 ? randomBytes(6).toString("hex") : undefined;
      const toolSearch = setup.surface === "tool-search" && { enabled: true, mode: "tools" };
      const surface = switches ? { tools: { toolSearch } } : {};
      const created = this.traits.agentsKey === "entries" ? Object.keys(agents) : [];
      await changes.apply(created, merge(surface, revision ? this.#patchFor(agents, lacking, revision) : {}));
      this.revision = revision ?? this.revision;
    }
    this.setup = setup;
  }

  plugins(): PluginEvidence[] {
    return this.#sources.map((source) => evidenceAtRest(source, undefined));
  }

  log(): string[] {
    return [`This run did not start the gateway at ${this.address.url}, so its log is where that runs.`];
  }

  /** Leaves it running, with the config that it had. */
  async stop(): Promise<void> {
    this.#ending = "The run has ended.";
    await this.#contact.changes?.takeBack();
  }

  #patchFor(agents: AgentPolicies, pluginConfig: PluginConfig, revision: string): JsonObject {
    const entries = mapValues({ ...escapeReferences(pluginConfig), [RECORDER_ID]: { revision } }, (config) => ({
      config,
    }));
    // The agents that it has are named too, since a first entry would take the place of the implicit one.
    const all = { ...mapValues(this.setup.agents, () => ({})), ...agents };
    return { ...(Object.keys(agents).length > 0 ? agentsConfig(this.traits, all) : {}), plugins: { entries } };
  }
}
