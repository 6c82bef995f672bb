import { toolNames } from "../../diagnosis/plugin/subject.ts";
import { nameRules } from "../../diagnosis/reach.ts";
import type { Tallies } from "../../diagnosis/tally.ts";
import type { OperatorAgent } from "../../hosts/openclaw/operator/agents.ts";
import type { AgentReport, RunReport } from "../../report/schema.ts";
import { step } from "../../system/progress.ts";
import { count } from "../../system/values.ts";
import type { Checker } from "../checker.ts";
import { OperatorAccess } from "./agent-access.ts";
import type { OperatorPlan } from "./plan.ts";
import { offersTo, surveyPolicy } from "./offers.ts";

/** Finds out which agent gets which tool, and calls each tool as every agent that gets it. */
export async function examineInstallation(checker: Checker, plan: OperatorPlan): Promise<RunReport> {
  const { installation } = plan;
  const ids = installation.agents.map(({ id }) => id);
  const access = await step(`Trying the tool policy on ${count(ids.length, "agent")}`, async () => {
    const open = await offersTo(checker.stack, ids);
    const unrestricted = checker.subjects();
    return new OperatorAccess(plan, await surveyPolicy(checker.stack, installation, open), unrestricted);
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
  { id, untried }: OperatorAgent,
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
