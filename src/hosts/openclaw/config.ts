import type { Setup } from "../session.ts";
import { type Form, type ModelApi, partsOf, type Surface } from "../../evidence/forms.ts";
import { CONTEXT_LENGTH, MODEL_NAME } from "../../model/server.ts";
import type { AgentPolicies, PluginConfig } from "../../settings/schema.ts";
import { digestOf } from "../../system/digest.ts";
import { groupBy } from "../../system/group-by.ts";
import { type JsonObject, merge, unique, valueAt } from "../../system/values.ts";
import { type Admission, admission, agentEntries, globalTools, type OperatorSetup } from "./operator/sections.ts";
import type { PluginSource } from "./plugins/source.ts";
import type { StagedPlugin } from "./plugins/stage.ts";
import { CONTROL_TOOL, RECORDER_ID, type RecorderConfig } from "./recorder/protocol.ts";
import type { Traits } from "./traits.ts";

export interface GatewaySetup extends Setup {
  /** What the whole gateway is switched to. A turn picks its API, and on most releases Code Mode. */
  surface: Surface;
  operator?: OperatorSetup;
}

/** Where one gateway finds everything. */
export interface Wiring {
  version: string;
  traits: Traits;
  port: number;
  token: string;
  modelUrl: string;
  forms: Form[];
  workspace: string;
  /** The user's own part of the config. */
  hostConfig: JsonObject;
  /** What makes the host use the provider that is being run. */
  selected?: JsonObject;
  /** The `mcp` section, if there are servers. */
  mcp?: JsonObject;
  logFile: string;
  recorder: RecorderConfig & { folder: string };
  plugins: Pick<StagedPlugin, "source" | "folder" | "isFoundByHost">[];
}

export const CODE_MODEL = `${MODEL_NAME}-code`;
export const WIRE_APIS: Record<ModelApi, string> = { openai: "openai-completions", ollama: "ollama" };
/**
 * The host's highest limits. At its defaults a cell fails after the tool has run, and so seems to be the tool's fault, if
 * the machine is busy or the result is over 64 KB. A model's own code would pick from such a result.
 */
const ROOMY_CODE_MODE = { enabled: true, timeoutMs: 60_000, maxOutputBytes: 10 * 1024 * 1024 };
const SLOTS: Record<string, string> = { memory: "memory", "context-engine": "contextEngine" };

export function modelOf(form: Form): string {
  const { api, surface } = partsOf(form);
  return `fake-${api}/${surface === "code-mode" ? CODE_MODEL : MODEL_NAME}`;
}

export function gatewayConfig(wiring: Wiring, setup: GatewaySetup): JsonObject {
  const { traits, port, token, workspace, logFile, plugins } = wiring;
  const base = {
    gateway: {
      mode: "local",
      port,
      bind: "loopback",
      auth: { mode: "token", token },
      controlUi: { enabled: setup.chatPage ?? false },
      http: { endpoints: { chatCompletions: { enabled: true } } },
    },
    // Without this the host takes the config for an old one, and migrates it.
    meta: { lastTouchedVersion: wiring.version },
    update: { checkOnStart: false },
    logging: { file: logFile },
    // Pruning a scratch store after each new session only costs time.
    session: { maintenance: { mode: "warn" } },
    agents: { defaults: { workspace, skipBootstrap: true, heartbeat: { every: "0m" } } },
    // Naming a plugin grants its optional tools.
    tools: setup.operator
      ? globalTools(setup.operator)
      : { alsoAllow: [RECORDER_ID, ...plugins.map(({ source }) => source.id)] },
  };
  // What the kit itself sets comes last, since no call could be made or seen without it.
  return [
    ...plugins.map(({ source }) => source.madeUp?.hostConfig ?? {}),
    wiring.traits.grantsConversations && !setup.operator ? grantsConfig(plugins) : {},
    wiring.hostConfig,
    base,
    wiring.mcp ?? {},
    modelsConfig(wiring, Object.values(setup.operator?.models ?? {})),
    traits.needsSystemAgent ? { agents: { defaults: { systemAgent: { agentId: Object.keys(setup.agents)[0] } } } } : {},
    agentsConfig(traits, setup.agents, setup.operator && agentEntries(setup.operator, workspace)),
    surfaceConfig(traits, setup.surface),
    pluginsConfig(wiring, setup),
    traits.losesHooksOnReload ? restartTrigger(setup) : {},
    traits.config,
    wiring.selected ?? {},
  ].reduce(merge, {});
}

export function agentsConfig(
  { agentsKey }: Traits,
  agents: AgentPolicies,
  own?: Record<string, JsonObject>,
): JsonObject {
  const entries = Object.entries(agents).map(([id, { allow, deny }]) => {
    if (own?.[id]) return [id, own[id]] as const;
    const tools = { allow: allow && [...allow, CONTROL_TOOL], deny };
    return [id, allow || deny ? { tools } : {}] as const;
  });
  return agentsKey === "entries"
    ? { agents: { ownership: "explicit", entries: Object.fromEntries(entries) } }
    : { agents: { list: entries.map(([id, agent]) => ({ id, ...agent })) } };
}

function grantsConfig(plugins: Wiring["plugins"]): JsonObject {
  const entries = plugins.map(({ source }) => [source.id, { hooks: { allowConversationAccess: true } }]);
  return { plugins: { entries: Object.fromEntries(entries) } };
}

/** Any change under `gateway` restarts the host within its process. This one allows an origin that cannot exist. */
function restartTrigger(setup: GatewaySetup): JsonObject {
  return { gateway: { controlUi: { allowedOrigins: [`http://${digestOf(setup).slice(0, 12)}.invalid`] } } };
}

function surfaceConfig({ surfaces: [byDefault], reloadsTools }: Traits, surface: Surface): JsonObject {
  if (surface === byDefault) return {};
  const tools =
    surface === "code-mode"
      ? { codeMode: ROOMY_CODE_MODE }
      : { toolSearch: surface === "tool-search" && { mode: "tools" } };
  if (reloadsTools) return { tools };
  // A model's alias is the cheapest change that makes the host read its whole config again.
  return { tools, agents: { defaults: { models: { [modelOf("openai/direct")]: { alias: surface } } } } };
}

/** A provider with a made-up key and these models. `input` says what they take, if more than text. */
export function providerEntry(baseUrl: string, names: string[], input?: string[]): JsonObject {
  const models = names.map((id) => ({ id, name: id, input, contextWindow: CONTEXT_LENGTH, maxTokens: 4096 }));
  return { baseUrl, apiKey: "x", api: WIRE_APIS.openai, models };
}

/** `otherNames` are further names of the scripted model, as `provider/model`. */
function modelsConfig({ modelUrl, forms, traits }: Wiring, otherNames: string[]): JsonObject {
  const names = [MODEL_NAME, CODE_MODEL];
  const others = groupBy(unique(otherNames), (name) => name.split("/")[0]).map((same) => [
    same[0].split("/")[0],
    providerEntry(
      `${modelUrl}/v1`,
      same.map((name) => name.replace(/^[^/]*\//, "")),
    ),
  ]);
  const providers = {
    ...Object.fromEntries(others),
    "fake-openai": providerEntry(`${modelUrl}/v1`, names),
    "fake-ollama": usesOllama(forms) ? { ...providerEntry(modelUrl, names), api: WIRE_APIS.ollama } : undefined,
  };
  // The control tool proves each change over the OpenAI API.
  const controls = forms.map((form): Form => `openai/${partsOf(form).surface}`);
  const allowed = ["openai/direct" as const, ...controls, ...forms].map((form) => [
    modelOf(form),
    traits.codeModeByModel && partsOf(form).surface === "code-mode" ? { codeMode: true } : {},
  ]);
  return {
    models: { mode: "replace", providers },
    agents: {
      defaults: {
        model: { primary: modelOf("openai/direct") },
        models: Object.fromEntries([...allowed, ...otherNames.map((name) => [name, {}])]),
      },
    },
  };
}

function pluginsConfig(
  { plugins, forms, hostConfig, recorder: { folder, ...recorder } }: Wiring,
  { pluginConfig, operator }: GatewaySetup,
): JsonObject {
  const ids = plugins.map(({ source }) => source.id);
  const slots = plugins.flatMap(({ source }) =>
    (source.manifest?.kind ?? []).flatMap((kind) => (SLOTS[kind] ? [[SLOTS[kind], source.id] as const] : [])),
  );
  // That slot takes an engine's id, which need not be its plugin's.
  const engine = valueAt(hostConfig, ["plugins", "slots", "contextEngine"]);
  const admitted: Admission = operator
    ? admission(operator, ids, pluginConfig)
    : {
        allow: ids,
        slots: { ...Object.fromEntries(slots), ...(typeof engine === "string" && { contextEngine: engine }) },
        entries: Object.fromEntries(
          plugins.map(({ source }) => [source.id, { enabled: true, config: settingsOf(source, pluginConfig) }]),
        ),
      };
  return {
    plugins: {
      deny: admitted.deny,
      allow: [RECORDER_ID, ...admitted.allow, ...(usesOllama(forms) ? ["ollama"] : [])],
      slots: { memory: "none", ...admitted.slots },
      load: { paths: [folder, ...plugins.flatMap((plugin) => (plugin.isFoundByHost ? [] : plugin.folder))] },
      entries: {
        ...admitted.entries,
        [RECORDER_ID]: { enabled: true, config: recorder },
      },
    },
  };
}

/** The user's values, over those that were made up. */
function settingsOf({ id, madeUp }: PluginSource, given: PluginConfig): JsonObject | undefined {
  const made = madeUp?.pluginConfig ?? {};
  return Object.keys(made).length > 0 ? merge(made, given[id] ?? {}) : given[id];
}

function usesOllama(forms: Form[]): boolean {
  return forms.some((form) => partsOf(form).api === "ollama");
}
