import { basename } from "node:path";
import { toolNames } from "../../diagnosis/plugin/subject.ts";
import { nameRules } from "../../diagnosis/reach.ts";
import type { Tallies } from "../../diagnosis/tally.ts";
import { redact } from "../../engine/judging.ts";
import { addSecrets } from "../../engine/secrets.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import type { Release } from "../../hosts/host.ts";
import type { Installation, InstalledAgent } from "../../hosts/installation.ts";
import { reportPlugin } from "../../report/build.ts";
import type { AgentReport, PluginReport, RunReport } from "../../report/schema.ts";
import type { PluginConfig } from "../../settings/schema.ts";
import { step } from "../../system/progress.ts";
import { count, merge, shorten, unique } from "../../system/values.ts";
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
  { replaced, release }: { replaced: Map<string, string[]>; release: Release },
): Promise<RunReport> {
  const ids = installation.agents.map(({ id }) => id);
  const refusal = await reportRefusal(checker, installation, release);
  const { access, own, tested } = await step(`Trying the tool policy on ${count(ids.length, "agent")}`, async () => {
    const { stack } = checker;
    const open = await offersTo(stack, installation, ids);
    const unrestricted = checker.subjects().map(({ plugin }) => plugin);
    const tools = unrestricted.flatMap(toolNames);
    const survey = await installation.survey({ open, tools }, async (operator, agents) => {
      await applyRules(stack, operator);
      return offersTo(stack, installation, agents);
    });
    const settings = stack.session.setup.pluginConfig;
    const known = { installation, survey, unrestricted, replaced, settings };
    return { access: new OperatorAccess(known), own: survey.own, tested: [...tools, stack.session.controlTool] };
  });
  checker.access = access;
  await checker.callEveryTool();

  for (const { plugin } of checker.subjects()) {
    for (const tool of toolNames(plugin)) checker.tallies.of(plugin.id, tool).reaches = access.reaches(plugin.id, tool);
  }
  const run = checker.report();
  return {
    ...run,
    plugins: [...refusal, ...run.plugins],
    caveats: [...installation.caveats, ...installation.unchecked, ...(run.caveats ?? [])],
    unchecked: installation.unchecked.length > 0 ? installation.unchecked : undefined,
    agents: installation.agents.map((agent) => ({
      ...reportAgent(agent, run, access, checker.tallies),
      // A server's tools for its resources and prompts are the host's work, but no core tools.
      coreTools:
        agent.untried.length > 0
          ? undefined
          : unique(own.get(agent.id) ?? [])
              .filter((name) => !tested.includes(name) && !name.includes("__"))
              .toSorted(),
    })),
  };
}

/** The config stands in the report like a plugin, if the release would refuse to start with it. */
async function reportRefusal(checker: Checker, installation: Installation, release: Release): Promise<PluginReport[]> {
  const { scratch, settings } = checker.stack.resources;
  const { file } = installation;
  const issues = await step(
    "Validating the config",
    async () => (await release.refusalOf?.(installation, scratch)) ?? [],
  );
  if (issues.length === 0) return [];
  const fix = "correct these keys before you run this release; its  openclaw doctor --fix  migrates old ones";
  const plugin: PluginEvidence = {
    id: basename(file),
    folder: file,
    entry: undefined,
    manifest: {
      location: { file },
      declaredTools: [],
      gatedTools: [],
      unsetSettings: [],
      decidingSettings: [],
      absentFromCode: [],
      forcedToStart: false,
    },
    failure: { kind: "rejected", detail: shorten(issues.join("; "), 1500), fix },
    takenNames: [],
    log: [],
  };
  const subject = { plugin, host: release.facts, fullyConfigured: false };
  return [
    redact(
      checker.stack,
      reportPlugin({ subject, tallies: checker.tallies, rules: checker.rulesFor(plugin.id, "hint") }, settings.root),
    ),
  ];
}

/** A tool is left out where nothing shows either that the agent can call it or that it cannot. */
function reportAgent(
  { id, untried, untriedPlugins, otherTurns }: InstalledAgent,
  { plugins }: RunReport,
  access: OperatorAccess,
  tallies: Tallies,
): AgentReport {
  const tools = plugins.flatMap(({ id: plugin, tools: all }) =>
    all.flatMap(({ name: tool, offeredAs = tool, verdict }): AgentReport["tools"] => {
      if (untriedPlugins.includes(plugin)) return [];
      const reach = access.reaches(plugin, offeredAs).find(({ agent }) => agent === id);
      const hidden = (hiddenBy: string): AgentReport["tools"] => [{ plugin, tool, callable: false, hiddenBy }];
      if (!reach?.offered) return hidden(nameRules(reach?.hiddenBy ?? []) || "its plugin, whatever the policy");
      const worked = tallies.of(plugin, offeredAs).workedFor.get(id);
      if (!worked && verdict === "broken") return hidden("a fault of the tool");
      if (worked === false) return hidden("the host, which offers it but did not run the call");
      return worked && untried.length === 0 ? [{ plugin, tool, callable: true }] : [];
    }),
  );
  const rules = [...untried, ...otherTurns];
  return { id, tools, untried: rules.length > 0 ? rules : undefined };
}
