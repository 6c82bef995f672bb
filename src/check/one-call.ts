import { planCalls } from "../arguments/plan/call-plan.ts";
import type { CallPlan } from "../arguments/plan/planned-call.ts";
import { redact } from "../engine/judging.ts";
import { offeredName, registeredTool, toolNames } from "../evidence/subject.ts";
import { checkRegistration } from "../diagnosis/find.ts";
import { reportFinding } from "../report/build.ts";
import { reportCall } from "../report/calls.ts";
import type { CallReport, FindingReport } from "../report/schema.ts";
import type { JudgedCall } from "../rules/facts.ts";
import { isError } from "../rules/finding.ts";
import { settingsOfTool } from "../settings/schema.ts";
import { type JsonObject, quoted } from "../system/values.ts";
import type { Checker } from "./checker.ts";
import { followPlans } from "./rounds.ts";

/** With no tool, it asks which there are. With no arguments, the kit makes them up. */
export interface CallOrder {
  tool?: string;
  args?: JsonObject;
}

export interface CallAnswer {
  /** Present if no call was made. `refusal` then says why, if one was asked for. */
  tools?: { plugin: string; name: string; description?: string; schema?: unknown }[];
  refusal?: string;
  call?: CallReport & { plugin: string; tool: string };
  findings: (FindingReport & { plugin: string })[];
}

/** `count` is told of the call, where it is to count towards the choice of made-up settings. */
export async function callOnce(
  checker: Checker,
  order: CallOrder,
  count?: (call: JudgedCall) => void,
): Promise<CallAnswer> {
  const { stack } = checker;
  const { settings, workspace } = stack.resources;
  const subjects = checker.subjects();
  const tool = offeredName(
    subjects.map(({ plugin }) => plugin),
    order.tool ?? "",
  );
  const subject = subjects.find(({ plugin }) => toolNames(plugin).includes(tool));
  const listing = (refusal?: string): CallAnswer =>
    redact(stack, {
      refusal,
      tools: subjects.flatMap(({ plugin }) =>
        toolNames(plugin).map((name) => {
          const { description, schema } = registeredTool(plugin, name) ?? {};
          return { plugin: plugin.id, name: plugin.server?.ownNames[name] ?? name, description, schema };
        }),
      ),
      findings: (subject ? [subject] : subjects).flatMap((each) =>
        checkRegistration(each)
          .filter((found) => isError(found) && (!subject || (found.tool ?? tool) === tool))
          .map((found) => ({ ...reportFinding(found, settings.root), plugin: each.plugin.id })),
      ),
    });
  if (!subject) return listing(order.tool && `There is no tool ${quoted([order.tool])}.`);

  const plugin = subject.plugin.id;
  const { skip } = settingsOfTool(settings.tools, subject.plugin, tool);
  const uncallable = new Map<string, string>();
  const context = { workspace, isSealed: checker.isSealed(plugin), isChosen: (name: string) => name === tool };
  const [planned] = order.args
    ? [{ plugin, tool, args: order.args }]
    : (planCalls(subject, settings, context, uncallable).next([]).value ?? []);
  let made: JudgedCall | undefined;
  function* plan(): CallPlan {
    if (planned && !skip) [made] = yield [planned];
  }
  await followPlans(checker, [plan()], stack.forms[0], count);
  if (!made)
    return listing(
      skip
        ? `The settings skip ${quoted([tool])}: ${skip}`
        : (uncallable.get(tool) ?? `${quoted([tool])} cannot be called.`),
    );
  const findings = made.findings.map((found) => ({ ...reportFinding(found, settings.root), plugin }));
  return redact(stack, { call: { plugin, tool, ...reportCall(made) }, findings });
}
