import { realpathSync } from "node:fs";
import type { Environment } from "../../settings/environment.ts";
import type { Release } from "../host.ts";
import type { GatewayPlan } from "./deployment.ts";
import { formsOnOffer } from "./forms.ts";
import { type InstalledRelease, installRelease } from "./install/release.ts";
import type { OpenInstallation } from "./operator/index.ts";
import { refusalOf } from "./operator/refusal.ts";
import { OwnedGateway } from "./owned-gateway.ts";
import { CONTROL_TOOL } from "./recorder/protocol.ts";

export type OpenRelease = InstalledRelease & Release;

export async function openRelease(wanted: string | undefined, environment: Environment): Promise<OpenRelease> {
  const installed = await installRelease(wanted, environment);
  const { facts, script } = installed;
  const location = realpathSync(script);
  return {
    ...installed,
    facts: {
      ...facts,
      ...formsOnOffer(facts.version),
      location,
      isOwned: true,
      controlTool: CONTROL_TOOL,
      overlapsTurns: true,
    },
    start: (plan: GatewayPlan) => OwnedGateway.start(installed, plan),
    refusalOf: ({ config }: OpenInstallation, run) => refusalOf(config, installed, run),
  };
}
