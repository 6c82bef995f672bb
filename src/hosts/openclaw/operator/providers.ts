import type { OperatorConfig, ToolPolicy } from "./schema.ts";

// A rule under `byProvider` applies to a model by its name. So the scripted model takes each agent's model's name, and
// the host applies the rule itself. The prefix keeps the host from taking it for the real provider.
const PREFIX = "as-";

type Defaults = OperatorConfig["agents"]["defaults"];

/** `provider/model` in small letters, if the config tells which that is, or as much of it as the `policies` care for. */
export function modelOfAgent(
  own: Defaults["model"],
  config: OperatorConfig,
  policies: ToolPolicy[],
): string | undefined {
  const { defaults } = config.agents;
  const [written] = [own, defaults.model].flatMap((model) =>
    typeof model === "string" ? model : (model?.primary ?? []),
  );
  return written === undefined ? implicitModel(config, policies) : fullName(written, defaults);
}

/** The models that an agent turns to when its own fails. */
export function fallbacksOf(own: Defaults["model"], defaults: Defaults): string[] {
  const model = own ?? defaults.model;
  return (typeof model === "object" ? (model.fallbacks ?? []) : []).flatMap((name) => fullName(name, defaults) ?? []);
}

function fullName(written: string, { models }: Defaults): string | undefined {
  const name = written.trim().toLowerCase();
  const full = Object.entries(models).find(([, { alias }]) => alias?.toLowerCase() === name)?.[0] ?? name;
  return full.includes("/") ? full.toLowerCase() : undefined;
}

/** With no model named, the host takes the first configured one, else one of OpenAI's that differs by release. */
function implicitModel({ models: { providers } }: OperatorConfig, policies: ToolPolicy[]): string | undefined {
  const configured = Object.entries(providers).flatMap(([name, { models }]) =>
    models[0]?.id ? `${name}/${models[0].id}`.toLowerCase() : [],
  );
  const isOpenAi = (name: string): boolean => name.trim().toLowerCase().startsWith("openai/");
  const [first = "openai/default"] = configured;
  if (!isOpenAi(first)) return configured.some(isOpenAi) ? undefined : first;
  return policies.some(({ byProvider = {} }) => Object.keys(byProvider).some(isOpenAi)) ? undefined : first;
}

export function scriptedAs(model: string): string {
  return PREFIX + model;
}

export function forScriptedModels({ byProvider, ...policy }: ToolPolicy): ToolPolicy {
  const rules = Object.entries(byProvider ?? {}).map(([key, rule]) => [scriptedAs(key.trim().toLowerCase()), rule]);
  return byProvider ? { ...policy, byProvider: Object.fromEntries(rules) } : policy;
}

/** The key of the rule that concerns a model. One for the model itself goes before one for its provider. */
export function providerKeyFor(model: string | undefined, { byProvider = {} }: ToolPolicy): string | undefined {
  const keyLike = (name: string | undefined): string | undefined =>
    Object.keys(byProvider).find((key) => key.trim().toLowerCase() === name);
  return keyLike(model) ?? keyLike(model?.split("/")[0]);
}
