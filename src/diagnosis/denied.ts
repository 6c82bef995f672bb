// A denial is never the plugin's fault, and neither is what follows from it.
import type { CallEvidence } from "../evidence/call.ts";
import { type Denial, describeDenials } from "../evidence/denial.ts";
import type { Omission, PluginEvidence } from "../evidence/plugin.ts";
import type { Finding } from "./finding.ts";

/** All that a call was refused, by the kernel or by the network guard. */
export function denialsOf({ denials, blockedHosts }: CallEvidence): Denial[] {
  return [...denials, ...blockedHosts.map((target) => ({ act: "connect" as const, target }))];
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

/** A fault that an earlier denial may have caused is only a warning. */
export function inDoubt(fault: Finding, denials: Denial[]): Finding {
  return {
    ...fault,
    severity: "warning",
    message: `${fault.message} A denial may be the cause. ${describeDenials(denials)}`,
  };
}
