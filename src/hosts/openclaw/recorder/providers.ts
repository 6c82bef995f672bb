import { messageOf } from "../../../system/errors.ts";
import { isObject, type JsonObject } from "../../../system/values.ts";
import type { HostApi } from "./host-api.ts";
import type { Held, RecorderActions } from "./protocol.ts";

/** The host's one record of all that its plugins have registered, and it has taken. */
export function holdings(): Record<string, Held[]> | undefined {
  const registry: unknown = Reflect.get(globalThis, Symbol.for("openclaw.pluginRegistryState"))?.activeRegistry;
  if (!isObject(registry)) return undefined;
  const lists = Object.entries(registry).filter(([, list]) => Array.isArray(list) || list instanceof Map);
  return Object.fromEntries(
    lists.map(([key, list]) => [key, [...(list as unknown[]).values()].filter(isObject).map(held)]),
  );
}

/** The host's own tools for media only start a task, whose end sets off another turn. */
export const useRuntime = async (
  { runtime, config, pluginConfig }: HostApi,
  { area, method, request }: Parameters<RecorderActions["useRuntime"]>[0],
): ReturnType<RecorderActions["useRuntime"]> => {
  try {
    // An attached gateway has real keys, and each such request costs money.
    if (!pluginConfig?.isOwned) throw new Error("Only a gateway that the kit has started does this.");
    const cfg = runtime.config.current?.() ?? config;
    const { provider, model, text } = await Reflect.get(runtime, area)[method]({ ...request, cfg });
    return { made: { provider, model, text } };
  } catch (error) {
    return { error: messageOf(error) };
  }
};

function held({ pluginId, ownerPluginId, owner, provider, plugin }: JsonObject): Held {
  const [by] = [pluginId, ownerPluginId, owner].filter((each) => typeof each === "string");
  const id = [provider, plugin].find(isObject)?.id;
  return { plugin: by?.replace(/^plugin:/, ""), id: typeof id === "string" ? id : undefined };
}
