import type { PluginEvidence } from "../evidence/plugin.ts";
import { unique } from "../system/values.ts";
import { isInvented } from "./wanted-hosts.ts";

const SETTING_WORDS =
  /\b(un|mis)?configur|\bset ?up\b|api[ _-]?key|(?<!unexpected )token(?!i[sz])|credential|secret|password|authenticat|authori[sz]|\b(log|sign)(ged|ed)?[ -]?in\b|environment variable|\benv var|\bnot (set|connected|initiali[sz]ed|enabled|available)\b|\bdisabled\b/i;

const REQUEST_FOR_SETTINGS =
  /\b(not|isn't) (yet )?(configured|set up|authenticated|(logged|signed) in)\b|\bplease (configure|(log|sign) ?in)\b|\b(missing|no|invalid|set|configure|provide|requires?) [\w ]{0,30}(api[ _-]?key|token|credentials?)\b|(api[ _-]?key|token|credentials?|variable) (is |are )?(missing|required|not set)\b/i;

/** Stricter than `speaksOfSettings`, for a text that may as well be a true answer. */
export function asksForSettings(text: string): boolean {
  return REQUEST_FOR_SETTINGS.test(text);
}

/** Whether a text complains of a missing setting or credential. */
export function speaksOfSettings(text: string, { manifest }: PluginEvidence): boolean {
  return SETTING_WORDS.test(text) || manifest.unsetSettings.some((name) => mentions(text, name));
}

function mentions(text: string, word: string): boolean {
  return text.split(/[^\w$-]+/).includes(word);
}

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
