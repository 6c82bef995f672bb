import type { Crash } from "../evidence/call.ts";
import { type Denial, describeDenials } from "../evidence/denial.ts";
import { comesFromMadeUp } from "../evidence/made-up.ts";
import type { Omission, PluginEvidence, Registration } from "../evidence/plugin.ts";
import { registeredTool, type Subject } from "../evidence/subject.ts";

/** What may explain that a tool is not there. */
export type Absence =
  | { kind: "denied"; denials: Denial[] }
  | { kind: "unavailable"; reason: string }
  | { kind: "unset"; names: string[] }
  | { kind: "gated" | "unloaded" | "caller" | "host-config" };

export function absenceOf({ plugin, fullyConfigured }: Subject, name: string): Absence | undefined {
  const { manifest, registration, failure, denials } = plugin;
  const isMissing = failure ? failure.kind === "unconfigured" : !registeredTool(plugin, name);
  if (isMissing && denials?.length) return { kind: "denied", denials };
  if (fullyConfigured) return undefined;
  if (failure) return isMissing ? { kind: "unloaded" } : undefined;
  const omission = plugin.omissions?.find(({ tool }) => tool === name);
  if (omission) return omission.cause.kind === "unavailable" ? omission.cause : undefined;
  if (manifest.gatedTools.includes(name)) return { kind: "gated" };
  if (!registration || !isMissing) return undefined;

  const { readHostConfig, unsetVariables, factories } = registration;
  const declined = factories.filter(
    ({ names, outcome }) => outcome === "nothing" && (names.length === 0 || names.includes(name)),
  );
  const names = [...manifest.decidingSettings.filter((path) => hasRead(registration, path)), ...unsetVariables];
  if (names.length > 0) return { kind: "unset", names };
  if (declined.some(({ readCaller }) => readCaller)) return { kind: "caller" };
  return readHostConfig ? { kind: "host-config" } : undefined;
}

export function hasRead(registration: Registration | undefined, setting: string): boolean {
  const { settingsRead = [], readHostConfig } = registration ?? {};
  return settingsRead === "all" || readHostConfig || settingsRead.some((name) => name === setting.split(".")[0]);
}

export function isOverData({ kind }: Crash): boolean {
  return kind === "wrong-value" || kind === "unparsable";
}

/**
 * Whether other settings might have kept a plugin from throwing as it loaded. An error of its own making may be over any
 * setting that it missed or that was made up. The engine's error is a fault unless a made-up value was in play there.
 */
export function mayBeOverSettings(
  { manifest, registration, madeUp }: PluginEvidence,
  { crash, unsetVariables = registration?.unsetVariables }: { crash?: Crash; unsetVariables?: string[] },
): boolean {
  const wasRead = (setting: string): boolean => hasRead(registration, setting);
  const { pluginConfig = {}, hostConfig = {}, env = {} } = madeUp ?? {};
  const readMadeUp = Object.keys(env).length > 0 || Object.keys({ ...pluginConfig, ...hostConfig }).some(wasRead);
  if (crash) return readMadeUp && (crash.kind === "unparsable" || comesFromMadeUp(crash, madeUp));
  const hasMissed = unsetVariables?.length || registration?.readHostConfig || manifest.unsetSettings.some(wasRead);
  // A trial with nothing made up follows, unless the manifest requires a setting.
  return Boolean(hasMissed) || (registration ? madeUp !== undefined : readMadeUp);
}

/** The plugin, without the failures to load that a denial or its settings may explain. */
export function excused(plugin: PluginEvidence, fullyConfigured: boolean): PluginEvidence {
  const { denials = [], failure, omissions } = plugin;
  if (denials.length === 0) {
    const isOverSettings =
      failure?.thrown && !fullyConfigured && mayBeOverSettings(plugin, { ...failure, ...failure.thrown });
    return isOverSettings ? { ...plugin, failure: { ...failure, kind: "unconfigured" } } : plugin;
  }
  const reason = describeDenials(denials);
  const isExplained =
    failure && failure.crash?.kind !== "wrong-code" && ["not-loaded", "crashed", "unconfigured"].includes(failure.kind);
  const excuse = (omission: Omission): Omission =>
    omission.cause.kind === "import-failed" ? { ...omission, cause: { kind: "unavailable", reason } } : omission;
  return {
    ...plugin,
    failure: isExplained
      ? { kind: "unconfigured", detail: `${failure.detail.replace(/\.$/, "")}. ${reason}` }
      : failure,
    omissions: omissions?.map(excuse),
  };
}
