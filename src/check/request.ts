import { installAll } from "../engine/boot.ts";
import { type Resources, startResources } from "../engine/resources.ts";
import { besideOthers } from "../hosts/distinct.ts";
import { chooseForms } from "../hosts/forms.ts";
import type { Host, Release } from "../hosts/host.ts";
import type { Plugin } from "../hosts/plugin.ts";
import type { Installation } from "../hosts/installation.ts";
import type { RunReport } from "../report/schema.ts";
import type { Settings } from "../settings/load.ts";
import type { FormChoice } from "../settings/schema.ts";
import { unique } from "../system/values.ts";
import { reportAtRest } from "./at-rest.ts";
import { Checker, type CheckPlan } from "./checker.ts";
import { callEveryTool } from "./every-tool.ts";
import { groupsThatFitOneSession } from "./exclusive-kinds.ts";
import { checkAgents, operatorPlan } from "./operator/check-installation.ts";

/** What check, drift and init ask for on one release. */
export interface CheckRequest {
  settings: Settings;
  host: Host;
  release: Release;
  plugins: Plugin[];
  forms?: FormChoice;
  /** Whether settings are made up, and the stand-in answers. */
  standIn: boolean;
  strict?: boolean;
  /** An MCP server's tools are called even if they are not marked read-only. */
  allowWrites?: boolean;
  /** The MCP servers that the plugins bring are checked too. */
  withTheirServers?: boolean;
}

export async function checkPlugins(request: CheckRequest): Promise<RunReport> {
  const { settings, host, release, plugins, forms } = request;
  if (plugins.every(({ failure }) => failure?.kind === "rejected"))
    return reportAtRest(plugins, host.kind, release, chooseForms(release.facts, forms), settings);

  const checkGroup = (group: Plugin[]): Promise<RunReport> =>
    withChecker({ ...request, plugins: group, withTheirServers: true }, async (checker) => {
      await callEveryTool(checker);
      await checker.stack.session.handlers?.shutDown();
      return checker.report();
    });
  const [first = [], ...others] = groupsThatFitOneSession(plugins);
  const run = await checkGroup(first);
  for (const group of others) {
    const { plugins: more, caveats } = await checkGroup(group);
    run.plugins.push(...more);
    if (caveats) run.caveats = unique([...(run.caveats ?? []), ...caveats]);
  }
  return run;
}

export function checkInstallation(request: CheckRequest, installation: Installation): Promise<RunReport> {
  let replaced = new Map<string, string[]>();
  return withChecker(
    request,
    (checker) => checkAgents(checker, installation, { replaced, release: request.release }),
    (plan) => {
      const operator = operatorPlan(plan, installation);
      replaced = operator.replaced;
      return operator.plan;
    },
  );
}

/** Boots the release with the plugins, and stops everything once `use` is done. Each release starts from scratch. */
export async function withChecker<Result>(
  request: CheckRequest,
  use: (checker: Checker) => Promise<Result>,
  adapt = (plan: CheckPlan): CheckPlan => plan,
): Promise<Result> {
  const resources = await resourcesFor(request);
  try {
    const { host, release, withTheirServers } = request;
    const installed = await installAll(release, request.plugins, resources);
    const brought = withTheirServers
      ? installed.flatMap((plugin) => (plugin.failure ? [] : (host.kind.serversOf?.(plugin) ?? [])))
      : [];
    const plugins = [...installed, ...(await installAll(release, besideOthers(brought, installed), resources))];
    const checker = await Checker.start(adapt(checkPlanOf({ ...request, plugins }, resources)));
    return await use(checker).finally(() => checker.stack.session.stop());
  } finally {
    await resources.stop();
  }
}

export function resourcesFor({ host, settings }: CheckRequest): Promise<Resources> {
  return startResources(host, settings, Object.keys(settings.services));
}

export function checkPlanOf(
  { release, plugins, forms, standIn, allowWrites, strict = false }: CheckRequest,
  resources: Resources,
): CheckPlan {
  return {
    resources,
    release,
    plugins,
    forms: chooseForms(release.facts, forms),
    madeUpCalls: { standIn, allowWrites },
    madeUpSettings: standIn ? { prefersNone: strict } : undefined,
  };
}
