import { toolNames } from "../../diagnosis/plugin/subject.ts";
import { checkReach, describeHiding, isWithheld, nameRules } from "../../diagnosis/reach.ts";
import type { Tallies } from "../../diagnosis/tally.ts";
import type { OperatorAgent } from "../../openclaw/operator/agents.ts";
import type { AgentReport, PluginReport, RunReport } from "../../report/schema.ts";
import { step } from "../../system/progress.ts";
import { count } from "../../system/values.ts";
import type { Checkup } from "../check/checkup.ts";
import { OperatorAudience } from "./audience.ts";
import type { OperatorPlan } from "./plan.ts";
import { offersTo, surveyPolicy } from "./survey.ts";

/** Finds out which agent gets which tool, and calls each tool as every agent that gets it. */
export async function examineInstallation(checkup: Checkup, plan: OperatorPlan): Promise<RunReport> {
  const { installation } = plan;
  const ids = installation.agents.map(({ id }) => id);
  const audience = await step(`Trying the tool policy on ${count(ids.length, "agent")}`, async () => {
    const open = await offersTo(checkup.stack, ids);
    const unrestricted = checkup.subjects();
    return new OperatorAudience(plan, await surveyPolicy(checkup.stack, installation, open), unrestricted);
  });
  checkup.audience = audience;
  await checkup.callEveryTool();

  for (const { plugin } of checkup.subjects()) {
    for (const tool of toolNames(plugin)) {
      const found = checkReach(tool, audience.reaches(plugin.id, tool));
      if (found) checkup.tallies.of(plugin.id, tool).addFinding({ ...found, forms: plan.forms });
    }
  }
  const run = checkup.report();
  return {
    ...run,
    caveats: [...installation.caveats, ...(run.caveats ?? [])],
    plugins: run.plugins.map((plugin) => withDenials(plugin, audience)),
    agents: installation.agents.map((agent) => reportAgent(agent, run, audience, checkup.tallies)),
  };
}

/** A denial is information: it is the tool's note, and no reason to warn that nothing was proven. */
function withDenials(plugin: PluginReport, audience: OperatorAudience): PluginReport {
  const denied = plugin.tools.filter(
    ({ name, verdict }) => verdict === "unprobed" && isWithheld(audience.reaches(plugin.id, name)),
  );
  const isAllDenied = denied.length > 0 && denied.length === plugin.tools.length;
  return {
    ...plugin,
    tools: plugin.tools.map((tool) =>
      denied.includes(tool) ? { ...tool, note: describeHiding(audience.reaches(plugin.id, tool.name)) } : tool,
    ),
    findings: plugin.findings.filter(({ code }) => !(isAllDenied && code === "nothing-proven")),
  };
}

/** A tool is left out where nothing shows either that the agent can call it or that it cannot. */
function reportAgent(
  { id, untried }: OperatorAgent,
  { plugins }: RunReport,
  audience: OperatorAudience,
  tallies: Tallies,
): AgentReport {
  const tools = plugins.flatMap(({ id: plugin, tools: all }) =>
    all.flatMap(({ name: tool, verdict }): AgentReport["tools"] => {
      const reach = audience.reaches(plugin, tool).find(({ agent }) => agent === id);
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
