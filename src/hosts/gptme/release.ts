import type { Environment } from "../../settings/environment.ts";
import type { Release } from "../host.ts";
import { formsOf, hostFacts } from "./facts.ts";
import { withDependencies } from "./install/dependencies.ts";
import { installRelease } from "./install/release.ts";
import { evidenceOf } from "./plugins/evidence.ts";
import type { PluginSource } from "./plugins/source.ts";
import { type GptmePlan, GptmeSession } from "./session.ts";

export async function openRelease(wanted: string | undefined, environment: Environment): Promise<Release> {
  const installed = await installRelease(wanted, environment);
  return {
    facts: hostFacts(installed.version),
    location: installed.sitePackages,
    builtinTools: installed.builtinTools,
    forms: formsOf,
    installPlugin: (plugin: PluginSource) => withDependencies(plugin, installed, environment),
    inspect: (plugin: PluginSource) => evidenceOf(plugin, [], installed),
    start: async (plan: GptmePlan) => new GptmeSession(installed, plan),
  };
}
