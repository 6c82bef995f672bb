import { toolNames } from "../../diagnosis/plugin/subject.ts";
import { nameRules } from "../../diagnosis/reach.ts";
import type { Tallies } from "../../diagnosis/tally.ts";
import { addSecrets } from "../../engine/resources.ts";
import type { Installation, InstalledAgent } from "../../hosts/installation.ts";
import type { AgentReport, RunReport } from "../../report/schema.ts";
import type { PluginConfig } from "../../settings/schema.ts";
import { step } from "../../system/progress.ts";
import { count, merge } from "../../system/values.ts";
import type { Checker, CheckPlan } from "../checker.ts";
import { OperatorAccess } from "./agent-access.ts";
import { applyRules, offersTo } from "./offers.ts";

/**
 * Boots with the installation's plugins and agents, and with no tool policy yet. The kit's own pluginConfig wins, and
 * nothing is made up: the question is what the installation's settings give.
 */
export function operatorPlan(
  plan: CheckPlan,
  installation: Installation,
): { plan: CheckPlan; replaced: Map<string, string[]> } {
  const { resources } = plan;
  const { setup, replaced } = installation.openSetup(resources.scratch);
  addSecrets(resources, installation.secrets);
  const pluginConfig = merge(setup.pluginConfig, resources.pluginConfig) as PluginConfig;
  return { plan: { ...plan, setup: { ...setup, pluginConfig }, madeUpSettings: undefined }, replaced };
}

/** Finds out which agent gets which tool, and calls each tool as every agent that gets it. */
export async function checkAgents(
  checker: Checker,
  installation: Installation,
  replaced: Map<string, string[]>,
): Promise<RunReport> {
  const ids = installation.agents.map(({ id }) => id);
  const access = await step(`Trying the tool policy on ${count(ids.length, "agent")}`, async () => {
    const { stack } = checker;
    const open = await offersTo(stack, installation, ids);
    const unrestricted = checker.subjects().map(({ plugin }) => plugin);
    const survey = await installation.survey(open, async (operator, agents) => {
      await applyRules(stack, operator);
      return offersTo(stack, installation, agents);
    });
    return new OperatorAccess({ installation, survey, unrestricted, replaced });
  });
  checker.access = access;
  await checker.callEveryTool();

  for (const { plugin } of checker.subjects()) {
    for (const tool of toolNames(plugin)) checker.tallies.of(plugin.id, tool).reaches = access.reaches(plugin.id, tool);
  }
  const run = checker.report();
  return {
    ...run,
    caveats: [...installation.caveats, ...(run.caveats ?? [])],
    agents: installation.agents.map((agent) => reportAgent(agent, run, access, checker.tallies)),
  };
}

/** A tool is left out where nothing shows either that the agent can call it or that it cannot. */
function reportAgent(
  { id, untried }: InstalledAgent,
  { plugins }: RunReport,
  access: OperatorAccess,
  tallies: Tallies,
): AgentReport {
  const tools = plugins.flatMap(({ id: plugin, tools: all }) =>
    all.flatMap(({ name: tool, verdict }): AgentReport["tools"] => {
      const reach = access.reaches(plugin, tool).find(({ agent }) => agent === id);
      const hidden = (hiddenBy: string): AgentReport["tools"] => [{ plugin, tool, callable: false, hiddenBy }];
      if (!reach?.offered) return hidden(nameRules(reach?.hiddenBy ?? []) || "its plugin, whatever the policy");
      const worked = tallies.of(plugin, tool).workedFor.get(id);
      if (!worked && verdict === "broken") return hidden("a fault of the tool");
      if (worked === false) return hidden("the host, which offers it but did not run the call");
      return worked && untried.length === 0 ? [{ plugin, tool, callable: true }] : [];
    }),
  );
  return { id, tools };
}
