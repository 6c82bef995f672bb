import type { HostFacts } from "../../evidence/host.ts";
import { isToolComplaint } from "./log.ts";
import { traitsOf } from "./traits.ts";

export function hostFacts(version: string): HostFacts {
  const { dropsUndeclaredTools, completesSchemas } = traitsOf(version);
  return {
    name: "openclaw",
    version,
    label: `OpenClaw ${version}`,
    dropsUndeclaredTools,
    completesSchemas,
    recordsFailures: true,
    isToolComplaint,
  };
}
