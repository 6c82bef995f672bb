import type { OperatorConfig, ToolPolicy } from "./schema.ts";

// A rule under `byProvider` applies to a model by its name. So the scripted model takes each agent's model's name, and
// the host applies the rule itself. The prefix keeps the host from taking it for the real provider.
const PREFIX = "as-";

type Defaults = OperatorConfig["agents"]["defaults"];

/** `provider/model` in small letters, if the config says which that is. */
export function modelOfAgent(own: Defaults["model"], { model: byDefault, models }: Defaults): string | undefined {
  const [written] = [own, byDefault].flatMap((model) => (typeof model === "string" ? model : (model?.primary ?? [])));
  const name = written?.trim().toLowerCase();
  const full = Object.entries(models).find(([, { alias }]) => name && alias?.toLowerCase() === name)?.[0] ?? name;
  return full?.includes("/") ? full.toLowerCase() : undefined;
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
