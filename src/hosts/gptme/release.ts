import type { Environment } from "../../settings/environment.ts";
import type { Release } from "../host.ts";
import { CONTROL_TOOL, FORMS } from "./facts.ts";
import { type InstalledRelease, installRelease } from "./install/release.ts";
import type { GptmePlan } from "./launch.ts";
import { GptmeSession } from "./session.ts";

export type OpenRelease = InstalledRelease & Release;

export async function openRelease(wanted: string | undefined, environment: Environment): Promise<OpenRelease> {
  const installed = await installRelease(wanted, environment);
  return {
    ...installed,
    facts: {
      ...FORMS,
      name: "gptme",
      version: installed.version,
      label: `gptme ${installed.version}`,
      dropsUndeclaredTools: true,
      completesSchemas: false,
      recordsFailures: false,
      schemaForms: ["tool"],
      isToolComplaint: () => false,
      location: installed.sitePackages,
      builtinTools: installed.builtinTools,
      isOwned: true,
      controlTool: CONTROL_TOOL,
      hasProcessPerForm: true,
      callsPerTurn: 1,
    },
    start: async (plan: GptmePlan) => new GptmeSession(installed, plan),
  };
}
