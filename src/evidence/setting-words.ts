import type { PluginEvidence } from "./plugin.ts";

const SETTING_WORDS =
  /\b(un|mis)?configur|(?<!\.)\bconfig\b|\bset ?up\b|api[ _-]?key|(?<!unexpected )token(?!i[sz])|credential|secret|password|authenticat|authori[sz]|\b(log|sign)(ged|ed)?[ -]?in\b|environment variable|\benv var|\bnot (set|connected|initiali[sz]ed|enabled|available)\b|\bdisabled\b/i;

/** Whether a text complains of a missing setting or credential. That may choose the next settings to try. */
export function speaksOfSettings(text: string, { manifest }: PluginEvidence): boolean {
  const words = text.split(/[^\w$-]+/);
  return SETTING_WORDS.test(text) || manifest.unsetSettings.some((name) => words.includes(name));
}
