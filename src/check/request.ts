import type { Database } from "../audit/database.ts";
import { assertFailUntouched, installAll } from "../engine/boot.ts";
import { startResources } from "../engine/resources.ts";
import { besideOthers } from "../hosts/distinct.ts";
import { chooseForms } from "../hosts/forms.ts";
import type { Host, Release } from "../hosts/host.ts";
import type { Plugin } from "../hosts/plugin.ts";
import type { Installation } from "../hosts/installation.ts";
import { unlessEmpty } from "../report/lookup.ts";
import type { RunReport } from "../report/schema.ts";
import type { Settings } from "../settings/load.ts";
import type { FormChoice } from "../settings/schema.ts";
import { unique } from "../system/values.ts";
import { reportAtRest } from "./at-rest.ts";
import { Checker, NO_DESCRIBED_REQUEST } from "./checker.ts";
import { callEveryTool } from "./every-tool.ts";
import { groupsThatFitOneSession } from "./exclusive-kinds.ts";
import { checkAgents } from "./operator/check-installation.ts";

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
  /** A suite is to repeat the calls, so nothing is made up that its settings cannot hold. */
  forSuite?: boolean;
  /** Present if only these tools are called. */
  only?: string[];
  /** Each plugin's calls run one after the other, as a snapshot needs. */
  inOrder?: boolean;
  /** An MCP server's tools are called even if they are not marked read-only. */
  allowWrites?: boolean;
  /** The MCP servers that the plugins bring are checked too. */
  withTheirServers?: boolean;
  /** Its agents and settings stand in for the kit's own. */
  installation?: Installation;
  /** It serves other runs too, so this one leaves it open. */
  database?: Database;
}

export async function checkPlugins(request: CheckRequest): Promise<RunReport> {
  const { settings, host, release, plugins, forms } = request;
  if (plugins.every(({ failure }) => failure?.kind === "rejected"))
    return reportAtRest(plugins, host.kind, release, chooseForms(release.facts, forms), settings);

  const checkGroup = (group: Plugin[]): Promise<RunReport> =>
    withChecker({ ...request, plugins: group, withTheirServers: true }, async (checker) => {
      await callEveryTool(checker);
      await checker.stack.session.handlers?.shutDown();
      const report = checker.report();
      const { plan, plugins: tried } = checker.stack;
      await assertFailUntouched({ ...plan, plugins: tried }, checker.subjects());
      return report;
    });
  const [first = [], ...others] = groupsThatFitOneSession(plugins);
  const run = await checkGroup(first);
  for (const group of others) {
    const more = await checkGroup(group);
    run.plugins.push(...more.plugins);
    for (const list of ["caveats", "unchecked"] as const) {
      const [ours = [], theirs = []] = [run[list], more[list]];
      const holds = (said: string): boolean =>
        said !== NO_DESCRIBED_REQUEST || (ours.includes(said) && theirs.includes(said));
      run[list] = unlessEmpty(unique([...ours, ...theirs]).filter(holds));
    }
  }
  return run;
}

export function checkInstallation(request: CheckRequest, installation: Installation): Promise<RunReport> {
  return withChecker({ ...request, installation }, (checker) => checkAgents(checker, installation));
}

/** Stops everything once `use` is done. */
export async function withChecker<Result>(
  request: CheckRequest,
  use: (checker: Checker) => Promise<Result>,
): Promise<Result> {
  const checker = await startChecker(request);
  return use(checker).finally(() => checker.stack.stop());
}

/** Boots the release with the plugins. Each release starts from scratch. */
export async function startChecker(request: CheckRequest): Promise<Checker> {
  const { host, settings, release, withTheirServers, installation, standIn, allowWrites, strict = false } = request;
  const resources = await startResources(host, settings, Object.keys(settings.services), { shared: request.database });
  resources.makesUp = { answers: standIn, settings: standIn && !installation };
  try {
    const installed = await installAll(release, request.plugins, resources);
    const brought = withTheirServers
      ? installed.flatMap((plugin) => (plugin.failure ? [] : (host.kind.serversOf?.(plugin) ?? [])))
      : [];
    return await Checker.start({
      resources,
      release,
      plugins: [...installed, ...(await installAll(release, besideOthers(brought, installed), resources))],
      forms: chooseForms(release.facts, request.forms),
      setup: installation?.openSetup(resources),
      madeUpCalls: { standIn, allowWrites, inOrder: request.inOrder },
      only: request.only,
      // Of an installation, the question is what its own settings give.
      madeUpSettings: resources.makesUp.settings ? { prefersNone: strict, forSuite: request.forSuite } : undefined,
    });
  } catch (error) {
    await resources.stop();
    throw error;
  }
}
