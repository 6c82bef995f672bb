import { type Denial, describeDenials } from "../evidence/denial.ts";
import type { Omission, PluginEvidence } from "../evidence/plugin.ts";
import { registeredTool, type Subject } from "../evidence/subject.ts";

/** What may explain that a tool is not there. */
export type Absence =
  | { kind: "denied"; denials: Denial[] }
  | { kind: "unavailable"; cause: string }
  | { kind: "unset"; names: string[] }
  | { kind: "gated" | "caller" | "host-config" };

export function absenceOf({ plugin, fullyConfigured }: Subject, name: string): Absence | undefined {
  const { manifest, registration, failure, denials } = plugin;
  const isMissing = failure ? failure.kind === "unconfigured" : !registeredTool(plugin, name);
  if (isMissing && denials?.length) return { kind: "denied", denials };
  if (fullyConfigured) return undefined;
  if (failure) return isMissing ? { kind: "gated" } : undefined;
  const omission = plugin.omissions?.find(({ tool }) => tool === name);
  if (omission) return omission.kind === "unavailable" ? { kind: "unavailable", cause: omission.cause } : undefined;
  if (manifest.gatedTools.includes(name)) return { kind: "gated" };
  if (!registration || !isMissing || manifest.absentFromCode.includes(name)) return undefined;

  const { settingsRead, readHostConfig, unsetVariables, factories } = registration;
  const declined = factories.filter(
    ({ names, outcome }) => outcome === "nothing" && (names.length === 0 || names.includes(name)),
  );
  const settings = manifest.decidingSettings.filter(
    (path) => settingsRead === "all" || readHostConfig || settingsRead.includes(path.split(".")[0] ?? ""),
  );
  const names = [...settings, ...unsetVariables];
  if (names.length > 0) return { kind: "unset", names };
  if (declined.some(({ readCaller }) => readCaller)) return { kind: "caller" };
  return readHostConfig ? { kind: "host-config" } : undefined;
}

/** The plugin, without the failures to load that a denial may explain. */
export function withDenialsExcused(plugin: PluginEvidence): PluginEvidence {
  const { denials = [], failure, omissions } = plugin;
  if (denials.length === 0) return plugin;
  const cause = describeDenials(denials);
  const isExplained =
    failure && failure.crash?.kind !== "wrong-code" && ["not-loaded", "crashed", "unconfigured"].includes(failure.kind);
  const excuse = (omission: Omission): Omission =>
    omission.kind === "import-failed" ? { ...omission, kind: "unavailable", cause } : omission;
  return {
    ...plugin,
    failure: isExplained ? { kind: "unconfigured", detail: `${failure.detail.replace(/\.$/, "")}. ${cause}` } : failure,
    omissions: omissions?.map(excuse),
  };
}
