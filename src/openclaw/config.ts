import { createHash } from "node:crypto";
import { type Form, type ModelApi, partsOf, type Surface } from "../evidence/forms.ts";
import { CONTEXT_LENGTH, MODEL_NAME } from "../model/server.ts";
import type { AgentPolicies, PluginConfig } from "../settings/schema.ts";
import { type JsonObject, merge } from "../system/values.ts";
import { type Admission, admission, agentEntries, globalTools, type OperatorSetup } from "./operator/sections.ts";
import type { StagedPlugin } from "./plugins/stage.ts";
import { CONTROL_TOOL, RECORDER_ID, type RecorderConfig } from "./recorder/protocol.ts";
import type { Release } from "./releases.ts";

/** What may change while a gateway runs. */
export interface GatewaySetup {
  agents: AgentPolicies;
  pluginConfig: PluginConfig;
  /** Tool Search is switched for the whole gateway; the API and Code Mode are picked for each turn. */
  toolSearch: boolean;
  operator?: OperatorSetup;
  /** It serves its own chat page. */
  chatPage?: boolean;
}

/** Where one gateway finds everything. */
export interface Wiring {
  version: string;
  release: Release;
  port: number;
  token: string;
  modelUrl: string;
  forms: Form[];
  workspace: string;
  logFile: string;
  recorder: RecorderConfig & { folder: string };
  plugins: Pick<StagedPlugin, "source" | "folder">[];
}

export const CODE_MODEL = `${MODEL_NAME}-code`;
export const WIRE_APIS: Record<ModelApi, string> = { openai: "openai-completions", ollama: "ollama" };
const SLOTS: Record<string, string> = { memory: "memory", "context-engine": "contextEngine" };

export function modelOf(form: Form): string {
  const { api, surface } = partsOf(form);
  return `fake-${api}/${surface === "code-mode" ? CODE_MODEL : MODEL_NAME}`;
}

/** A new revision reloads the recorder, so a mere switch of surface, which the model can see for itself, makes none. */
export function revisionOf({ agents, pluginConfig }: GatewaySetup, copies: string[]): string {
  return createHash("sha256")
    .update(JSON.stringify([agents, pluginConfig, copies]))
    .digest("hex")
    .slice(0, 12);
}

export function gatewayConfig(wiring: Wiring, setup: GatewaySetup): JsonObject {
  const { release, port, token, workspace, logFile, plugins } = wiring;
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
  return [
    modelsConfig(wiring),
    release.needsSystemAgent
      ? { agents: { defaults: { systemAgent: { agentId: Object.keys(setup.agents)[0] } } } }
      : {},
    agentsConfig(release, setup.agents, setup.operator && agentEntries(setup.operator, workspace)),
    surfaceConfig(release, setup.toolSearch),
    pluginsConfig(wiring, setup),
    release.config,
  ].reduce(merge, base);
}

export function agentsConfig(
  { agentsKey }: Release,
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

function surfaceConfig({ surfaces }: Release, toolSearch: boolean): JsonObject {
  const byDefault: Surface = surfaces[0];
  if (toolSearch === (byDefault === "tool-search")) return {};
  return { tools: { toolSearch: toolSearch && { mode: "tools" } } };
}

function modelsConfig({ modelUrl, forms }: Wiring): JsonObject {
  const models = [MODEL_NAME, CODE_MODEL].map((id) => ({
    id,
    name: id,
    contextWindow: CONTEXT_LENGTH,
    maxTokens: 4096,
  }));
  const providers = {
    "fake-openai": { baseUrl: `${modelUrl}/v1`, apiKey: "x", api: WIRE_APIS.openai, models },
    "fake-ollama": usesOllama(forms) ? { baseUrl: modelUrl, apiKey: "x", api: WIRE_APIS.ollama, models } : undefined,
  };
  const allowed = ["openai/direct" as const, ...forms].map((form) => [
    modelOf(form),
    partsOf(form).surface === "code-mode" ? { codeMode: true } : {},
  ]);
  return {
    models: { mode: "replace", providers },
    agents: { defaults: { model: { primary: modelOf("openai/direct") }, models: Object.fromEntries(allowed) } },
  };
}

function pluginsConfig(
  { plugins, forms, recorder: { folder, ...recorder } }: Wiring,
  { pluginConfig, operator }: GatewaySetup,
): JsonObject {
  const ids = plugins.map(({ source }) => source.id);
  const slots = plugins.flatMap(({ source }) =>
    (source.manifest?.kind ?? []).flatMap((kind) => (SLOTS[kind] ? [[SLOTS[kind], source.id] as const] : [])),
  );
  const admitted: Admission = operator
    ? admission(operator, ids, pluginConfig)
    : {
        allow: ids,
        slots: Object.fromEntries(slots),
        entries: Object.fromEntries(ids.map((id) => [id, { enabled: true, config: pluginConfig[id] }])),
      };
  return {
    plugins: {
      deny: admitted.deny,
      allow: [RECORDER_ID, ...admitted.allow, ...(usesOllama(forms) ? ["ollama"] : [])],
      slots: { memory: "none", ...admitted.slots },
      load: { paths: [folder, ...plugins.map((plugin) => plugin.folder)] },
      entries: {
        ...admitted.entries,
        [RECORDER_ID]: { enabled: true, config: recorder },
      },
    },
  };
}

function usesOllama(forms: Form[]): boolean {
  return forms.some((form) => partsOf(form).api === "ollama");
}
