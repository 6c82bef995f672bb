import { basename } from "node:path";
import { proveChange } from "../../engine/change.ts";
import { absenceOf } from "../../rules/absence.ts";
import { type Subject, toolNames } from "../../evidence/subject.ts";
import { nameRules } from "../../rules/reach.ts";
import type { Tallies } from "../../diagnosis/tally.ts";
import { redact } from "../../engine/judging.ts";
import { setupOf } from "../../engine/stack.ts";
import { NO_MANIFEST, type PluginEvidence } from "../../evidence/plugin.ts";
import type { Installation, InstalledAgent, Refusal } from "../../hosts/installation.ts";
import { reportPlugin } from "../../report/build.ts";
import type { AgentReport, PluginReport, RunReport } from "../../report/schema.ts";
import { step } from "../../system/progress.ts";
import { count, shorten, unique } from "../../system/values.ts";
import type { Checker } from "../checker.ts";
import { callEveryTool } from "../every-tool.ts";
import { operatorAccess } from "./agent-access.ts";
import { offersTo } from "./offers.ts";
import { withholdAnswer, withholdHandlerAnswers, withoutResults } from "./real-data.ts";

/** Finds out which agent gets which tool, and calls each tool as every agent that gets it. */
export async function checkAgents(checker: Checker, installation: Installation): Promise<RunReport> {
  const ids = installation.agents.map(({ id }) => id);
  const { resources, release } = checker.stack.plan;
  const { secrets } = resources;
  const refusal = await step("Validating the config", async () => release.refusalOf?.(installation, resources));
  const { access, own, tested } = await step(`Trying the tool policy on ${count(ids.length, "agent")}`, async () => {
    const { stack } = checker;
    const open = await offersTo(stack, installation, ids);
    const unrestricted = checker.subjects().map(({ plugin }) => plugin);
    const tools = unrestricted.flatMap(toolNames);
    const survey = await installation.survey({ open, tools }, async (operator, agents) => {
      const { config } = stack.session;
      if (await config?.change({ ...config.setup, operator })) await proveChange(stack);
      return offersTo(stack, installation, agents);
    });
    const access = operatorAccess(installation, survey, unrestricted, setupOf(stack).pluginConfig);
    return { access, own: survey.own, tested: [...tools, stack.facts.controlTool] };
  });
  checker.access = access;
  checker.onAttempt = (planned, { evidence }) => withholdAnswer(secrets, planned, evidence);
  await callEveryTool(checker);
  await checker.stack.session.handlers?.shutDown();

  for (const { plugin } of checker.subjects()) {
    withholdHandlerAnswers(secrets, plugin);
    for (const tool of toolNames(plugin)) checker.tallies.of(plugin.id, tool).reaches = access.reaches(plugin.id, tool);
  }
  const run = withoutResults(checker.report());
  const unchecked = [...installation.unchecked];
  if (refusal && !refusal.hasEndedOverIt) {
    const doubt = `It is not known whether ${release.facts.label} starts with this config: ${describe(refusal)}`;
    unchecked.push(redact(checker.stack, doubt));
  }
  const subjects = checker.subjects();
  return {
    ...run,
    plugins: [...(refusal?.hasEndedOverIt ? [reportRefusal(checker, installation, refusal)] : []), ...run.plugins],
    caveats: [...installation.caveats, ...unchecked, ...(run.caveats ?? [])],
    unchecked: unchecked.length > 0 ? unchecked : undefined,
    agents: installation.agents.map((agent) => ({
      ...reportAgent(agent, run, access, checker.tallies, subjects),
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
function reportRefusal(checker: Checker, { file }: Installation, refusal: Refusal): PluginReport {
  const { settings } = checker.stack.resources;
  const plugin: PluginEvidence = {
    id: basename(file),
    folder: file,
    entry: undefined,
    manifest: { ...NO_MANIFEST, location: { file } },
    failure: { kind: "rejected", detail: describe(refusal), cause: { kind: "config-refused" } },
    takenNames: [],
    log: [],
  };
  const subject = { plugin, host: checker.stack.facts, fullyConfigured: false };
  return redact(
    checker.stack,
    reportPlugin({ subject, tallies: checker.tallies, rules: checker.rulesFor(plugin.id, "hint") }, settings.root),
  );
}

function describe({ issues }: Refusal): string {
  return shorten(issues.join("; "), 1500);
}

/** A tool is left out where nothing shows either that the agent can call it or that it cannot. */
function reportAgent(
  { id, untried, untriedPlugins, otherTurns }: InstalledAgent,
  { plugins }: RunReport,
  access: ReturnType<typeof operatorAccess>,
  tallies: Tallies,
  subjects: Subject[],
): AgentReport {
  const tools = plugins.flatMap(({ id: plugin, tools: all }) =>
    all.flatMap(({ name: tool, offeredAs = tool, verdict }): AgentReport["tools"] => {
      if (untriedPlugins.includes(plugin)) return [];
      const reach = access.reaches(plugin, offeredAs).find(({ agent }) => agent === id);
      const hidden = (hiddenBy: string): AgentReport["tools"] => [{ plugin, tool, callable: false, hiddenBy }];
      if (!reach?.offered) {
        const subject = subjects.find((each) => each.plugin.id === plugin);
        const cause = nameRules(reach?.hiddenBy ?? []) || (subject && causeBesidesPolicy(subject, offeredAs));
        return cause ? hidden(cause) : [];
      }
      const worked = tallies.of(plugin, offeredAs).workedFor.get(id);
      if (!worked && verdict === "broken") return hidden("a fault of the tool");
      // Where no agent's call ran, the made-up arguments or a missing approval may be why.
      if (worked === false && verdict !== "unprobed")
        return hidden("the host, which offers it but did not run the call");
      return worked && untried.length === 0 ? [{ plugin, tool, callable: true }] : [];
    }),
  );
  const rules = [...untried, ...otherTurns];
  return { id, tools, untried: rules.length > 0 ? rules : undefined };
}

/** None for a tool that may be missing only because the scratch gateway lacks the installation's secrets and channels. */
function causeBesidesPolicy(subject: Subject, tool: string): string | undefined {
  if (subject.plugin.server && !subject.plugin.failure) return "its server or that server's entry, whatever the policy";
  return absenceOf(subject, tool) ? undefined : "its plugin, whatever the policy";
}
