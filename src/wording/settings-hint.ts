import type { PluginEvidence } from "../evidence/plugin.ts";
import { unique } from "../system/values.ts";
import { isInvented } from "../evidence/wanted-hosts.ts";

/** The settings that would take a plugin further, as they are written in the settings file, with up to `limit` of a kind. */
export function settingsHint(
  { id, manifest, registration, madeUp }: PluginEvidence,
  wantedHosts: string[],
  limit: number,
): string[] {
  const some = (items: string[]): string =>
    `${items.slice(0, limit).join(", ")}${items.length > limit ? ` /* and ${items.length - limit} more */` : ""}`;
  // What was made up comes first, since that is what the plugin was seen to need.
  const blanks = (invented: object = {}, unset: string[] = []): string =>
    some(unique([...Object.keys(invented), ...unset]).map((name) => `${key(name)}: …`));
  const settings = blanks(madeUp?.pluginConfig, manifest.unsetSettings);
  const sections = blanks(madeUp?.hostConfig);
  const variables = blanks(madeUp?.env, registration?.unsetVariables);
  const hosts = some(wantedHosts.filter((host) => !isInvented(host, madeUp)).map((host) => JSON.stringify(host)));
  return [
    settings && `pluginConfig: { ${key(id)}: { ${settings} } }`,
    sections && `hostConfig: { ${sections} }`,
    variables && `env: { ${variables} }`,
    hosts && `allowHosts: [${hosts}]`,
  ].filter(Boolean);
}

export function key(name: string): string {
  // Bare or quoted, this key would set the object's prototype.
  if (name === "__proto__") return '["__proto__"]';
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name);
}
