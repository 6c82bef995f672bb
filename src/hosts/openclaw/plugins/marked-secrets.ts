import { isObject, type JsonObject } from "../../../system/values.ts";
import type { Manifest } from "./manifest.ts";

/** Whether a plugin marks the setting at some path as secret, or one that holds it. */
type IsMarked = (path: string[]) => boolean;

/** The values given for the settings that a manifest marks as secret, whatever their names. */
export function markedSecretsOf(
  manifest: Manifest,
  { pluginConfig, hostConfig: { channels } }: { pluginConfig: unknown; hostConfig: JsonObject },
): string[] {
  const ofChannels = Object.entries(manifest.channelConfigs ?? {}).flatMap(([id, { schema, uiHints }]) =>
    valuesIn(isObject(channels) ? channels[id] : undefined, marks(schema, hintedPaths(uiHints))),
  );
  const inputs = manifest.configContracts?.secretInputs.paths.map(({ path }) => path) ?? [];
  const isMarked = marks(manifest.configSchema, [...hintedPaths(manifest.uiHints), ...inputs]);
  return [...valuesIn(pluginConfig, isMarked), ...ofChannels];
}

function marks(schema: unknown, dottedPaths: string[]): IsMarked {
  const all = [...dottedPaths.map((path) => path.replaceAll("[]", ".*").split(".")), ...markedInSchema(schema)];
  return (path) =>
    all.some((mark) => mark.every((part, index) => part === path[index] || (part === "*" && index < path.length)));
}

function hintedPaths(uiHints: unknown): string[] {
  return Object.entries(isObject(uiHints) ? uiHints : {}).flatMap(([path, hint]) =>
    isObject(hint) && hint.sensitive === true ? path : [],
  );
}

function markedInSchema(schema: unknown): string[][] {
  if (!isObject(schema)) return [];
  if (schema.sensitive === true || schema.writeOnly === true) return [[]];
  const named = isObject(schema.properties) ? Object.entries(schema.properties) : [];
  const children: [string, unknown][] = [...named, ["*", schema.items], ["*", schema.additionalProperties]];
  return children.flatMap(([name, child]) => markedInSchema(child).map((path) => [name, ...path]));
}

function valuesIn(value: unknown, isMarked: IsMarked, path: string[] = []): string[] {
  if (typeof value === "string" || typeof value === "number") return isMarked(path) ? [String(value)] : [];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([name, item]) => valuesIn(item, isMarked, [...path, name]));
}
