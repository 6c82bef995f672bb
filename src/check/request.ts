import { tmpdir } from "node:os";
import { join } from "node:path";
import { formsOf } from "../hosts/openclaw/forms.ts";
import { installRelease, type InstalledRelease } from "../hosts/openclaw/install/release.ts";
import type { Installation } from "../hosts/openclaw/operator/installation.ts";
import { distinct, findPlugins } from "../hosts/openclaw/plugins/find.ts";
import { installTarget } from "../hosts/openclaw/plugins/install.ts";
import { groupsWithoutSlotRivals } from "./exclusive-kinds.ts";
import type { PluginSource } from "../hosts/openclaw/plugins/source.ts";
import { resolveTarget, type Target } from "../hosts/openclaw/plugins/target.ts";
import { reportAtRest } from "./at-rest.ts";
import { type CheckPlan, Checker } from "./checker.ts";
import { examineInstallation } from "./operator/check-installation.ts";
import { operatorPlan } from "./operator/plan.ts";
import type { RunReport } from "../report/schema.ts";
import type { Settings } from "../settings/load.ts";
import type { FormChoice } from "../settings/schema.ts";
import { startResources } from "../engine/resources.ts";
import { ownNewFolder } from "../system/ownership.ts";

// The steps that check, drift and init share.

export interface CheckRequest {
  settings: Settings;
  host: InstalledRelease;
  targets: Target[];
  forms?: FormChoice;
  /** Whether settings are made up, and the stand-in answers. */
  standIn: boolean;
  strict?: boolean;
}

export async function findTargets(names: string[], { root, plugins }: Settings): Promise<Target[]> {
  if (names.length === 0) return findPlugins(root, plugins).map((source) => ({ source }));
  const downloads = ownNewFolder(join(tmpdir(), "dispatch-probe-"));
  const targets: Target[] = [];
  for (const name of new Set(names)) targets.push(...(await resolveTarget(name, downloads.path)));
  const kept = distinct(targets.map(({ source }) => source));
  return targets.filter(({ source }) => kept.includes(source));
}

export function findHost(release: string | undefined, { environment }: Settings): Promise<InstalledRelease> {
  return installRelease(release ?? environment.OPENCLAW_VERSION, environment);
}

/** Boots one release with the plugins, and stops everything once `examine` is done. Each release starts from scratch. */
export function withChecker<Result>(
  request: CheckRequest,
  examine: (checker: Checker) => Promise<Result> | Result,
): Promise<Result> {
  return withPlan(request, (plan) => examining(plan, examine));
}

export async function checkPlugins(request: CheckRequest): Promise<RunReport> {
  const { settings, host, forms } = request;
  const sources = request.targets.map(({ source }) => source);
  if (sources.every(({ failure }) => failure?.kind === "rejected"))
    return reportAtRest(sources, host.facts, formsOf(host.facts.version, forms), settings);

  const checkGroup = (targets: Target[]): Promise<RunReport> =>
    withChecker({ ...request, targets }, async (checker) => {
      await checker.callEveryTool();
      return checker.report();
    });
  const [first = [], ...others] = groupsWithoutSlotRivals(request.targets);
  const run = await checkGroup(first);
  for (const group of others) run.plugins.push(...(await checkGroup(group)).plugins);
  return run;
}

export function checkInstallation(request: CheckRequest, installation: Installation): Promise<RunReport> {
  return withPlan(request, (bare) => {
    // The question is what the installation's own settings give.
    const plan = { ...operatorPlan(bare, installation), madeUpSettings: undefined };
    return examining(plan, (checker) => examineInstallation(checker, plan));
  });
}

export function checkPlanOf({
  host,
  forms,
  standIn,
  strict = false,
}: CheckRequest): Omit<CheckPlan, "resources" | "plugins"> {
  return {
    host,
    forms: formsOf(host.facts.version, forms),
    madeUpCalls: { standIn },
    madeUpSettings: standIn ? { prefersNone: strict } : undefined,
  };
}

async function withPlan<Result>(request: CheckRequest, use: (plan: CheckPlan) => Promise<Result>): Promise<Result> {
  const { settings, host, targets } = request;
  const resources = await startResources(settings, Object.keys(settings.services));
  try {
    const plugins: PluginSource[] = [];
    for (const target of targets) plugins.push(await installTarget(target, host, resources.scratch));
    return await use({ ...checkPlanOf(request), resources, plugins });
  } finally {
    await resources.stop();
  }
}

async function examining<Result>(
  plan: CheckPlan,
  examine: (checker: Checker) => Promise<Result> | Result,
): Promise<Result> {
  const checker = await Checker.start(plan);
  try {
    return await examine(checker);
  } finally {
    await checker.stop();
  }
}
