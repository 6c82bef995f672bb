import { tmpdir } from "node:os";
import { join } from "node:path";
import { formsOf } from "../openclaw/forms.ts";
import { installHost, type InstalledHost } from "../openclaw/install/host.ts";
import type { Installation } from "../openclaw/operator/installation.ts";
import { distinct, findPlugins } from "../openclaw/plugins/find.ts";
import { installTarget } from "../openclaw/plugins/install.ts";
import { groupsWithoutSlotRivals } from "../openclaw/plugins/slots.ts";
import type { PluginSource } from "../openclaw/plugins/source.ts";
import { resolveTarget, type Target } from "../openclaw/plugins/target.ts";
import { reportAtRest } from "../probe/check/at-rest.ts";
import { type CheckPlan, Checkup } from "../probe/check/checkup.ts";
import { examineInstallation } from "../probe/operator/examine.ts";
import { operatorPlan } from "../probe/operator/plan.ts";
import type { RunReport } from "../report/schema.ts";
import type { Settings } from "../settings/load.ts";
import type { FormChoice } from "../settings/schema.ts";
import { startBacking } from "../stack/backing.ts";
import { ownNewFolder } from "../system/ownership.ts";

// The steps that check, drift and init share.

export interface Examination {
  settings: Settings;
  host: InstalledHost;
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

export function findHost(release: string | undefined, { environment }: Settings): Promise<InstalledHost> {
  return installHost(release ?? environment.OPENCLAW_VERSION, environment);
}

/** Boots one release with the plugins, and stops everything once `examine` is done. Each release starts from scratch. */
export function withCheckup<Result>(
  examination: Examination,
  examine: (checkup: Checkup) => Promise<Result> | Result,
): Promise<Result> {
  return withPlan(examination, (plan) => examining(plan, examine));
}

export async function checkPlugins(examination: Examination): Promise<RunReport> {
  const { settings, host, forms } = examination;
  const sources = examination.targets.map(({ source }) => source);
  if (sources.every(({ failure }) => failure?.kind === "rejected"))
    return reportAtRest(sources, host.facts, formsOf(host.facts.version, forms), settings);

  const checkGroup = (targets: Target[]): Promise<RunReport> =>
    withCheckup({ ...examination, targets }, async (checkup) => {
      await checkup.callEveryTool();
      return checkup.report();
    });
  const [first = [], ...others] = groupsWithoutSlotRivals(examination.targets);
  const run = await checkGroup(first);
  for (const group of others) run.plugins.push(...(await checkGroup(group)).plugins);
  return run;
}

export function checkInstallation(examination: Examination, installation: Installation): Promise<RunReport> {
  return withPlan(examination, (bare) => {
    // The question is what the installation's own settings give.
    const plan = { ...operatorPlan(bare, installation), madeUpSettings: undefined };
    return examining(plan, (checkup) => examineInstallation(checkup, plan));
  });
}

export function checkPlanOf({
  host,
  forms,
  standIn,
  strict = false,
}: Examination): Omit<CheckPlan, "backing" | "plugins"> {
  return {
    host,
    forms: formsOf(host.facts.version, forms),
    madeUpCalls: { standIn },
    madeUpSettings: standIn ? { prefersNone: strict } : undefined,
  };
}

async function withPlan<Result>(examination: Examination, use: (plan: CheckPlan) => Promise<Result>): Promise<Result> {
  const { settings, host, targets } = examination;
  const backing = await startBacking(settings, Object.keys(settings.services));
  try {
    const plugins: PluginSource[] = [];
    for (const target of targets) plugins.push(await installTarget(target, host, backing.scratch));
    return await use({ ...checkPlanOf(examination), backing, plugins });
  } finally {
    await backing.stop();
  }
}

async function examining<Result>(
  plan: CheckPlan,
  examine: (checkup: Checkup) => Promise<Result> | Result,
): Promise<Result> {
  const checkup = await Checkup.start(plan);
  try {
    return await examine(checkup);
  } finally {
    await checkup.stop();
  }
}
