import { type HandlerName, handlerLabel } from "../evidence/handler.ts";
import type { SourceLocation } from "../evidence/plugin.ts";
import { groupBy } from "../system/group-by.ts";
import { quoted, unique } from "../system/values.ts";
import { type Finding, finding } from "./finding.ts";
import type { JudgedCall } from "./judge-call.ts";

/** A test that failed although none of its calls shows a fault. */
export interface FailedProbe {
  title: string;
  location: SourceLocation;
  failure: string;
  /** In the order in which they were made. */
  calls: JudgedCall[];
  /** The call that a matcher rejected, if that is how the test failed. */
  rejected: JudgedCall | undefined;
}

/** A test that failed after it had sent something to a handler, which is the last one that it reached. */
export interface FailedHandlerProbe extends Pick<FailedProbe, "title" | "location" | "failure"> {
  plugin: string;
  handler: HandlerName;
}

const EVIDENCE = "the evidence of each call is attached to the test";

/** One finding for each tool, or set of tools, that failed probes point at. */
export function checkProbes(plugin: string, probes: FailedProbe[]): Finding[] {
  const own = probes.filter((probe) => suspectsOf(probe).some((call) => call.plugin === plugin));
  return groupBy(own, (probe) => toolsOf(suspectsOf(probe)).toSorted()).map((same) => ({
    ...probeFailed(same[0]),
    forms: unique(same.flatMap(suspectsOf).map(({ evidence }) => evidence.form)),
  }));
}

export function checkHandlerProbes(
  plugin: string,
  handler: HandlerName,
  probes: FailedHandlerProbe[],
): Finding | undefined {
  const probe = probes.find((each) => each.plugin === plugin && handlerLabel(each.handler) === handlerLabel(handler));
  return (
    probe &&
    finding("probe-failed", {
      handler: probe.handler,
      message: `The probe ${quoted([probe.title])} reached the ${handler.kind} ${quoted([handler.name])} last, and failed: ${probe.failure}`,
      fix: "make it have the answer and the effect that the probe asserts, or correct the probe",
      location: probe.location,
    })
  );
}

/** A read-back also fails for what an earlier call left undone, so a matcher clears only the calls after its own. */
function suspectsOf({ calls, rejected }: FailedProbe): JudgedCall[] {
  const upToRejected = rejected ? calls.slice(0, calls.indexOf(rejected) + 1) : calls;
  return toolsOf(upToRejected).length === 1 ? upToRejected : calls;
}

function probeFailed(probe: FailedProbe): Finding {
  const { title, location, failure } = probe;
  const suspects = suspectsOf(probe);
  const tools = toolsOf(suspects);
  const last = suspects.at(-1);
  if (!last || tools.length > 1) {
    return finding("probe-failed", {
      message: `The probe ${quoted([title])} called ${quoted(tools)} and failed, and nothing shows which of them is at fault: ${failure}`,
      fix: `assert each tool's effect in a probe that calls it alone, or correct the probe; ${EVIDENCE}`,
      location,
    });
  }
  const outcome = last.verdict === "dispatched" ? "made the round trip" : `was ${last.verdict}`;
  return finding("probe-failed", {
    tool: last.evidence.tool,
    message: `${quoted(tools)} ${outcome}, but the probe ${quoted([title])} failed: ${failure}`,
    fix: `make the tool have the effect that the probe asserts, or correct the probe; ${EVIDENCE}`,
    stages: last.stages,
    location,
  });
}

function toolsOf(calls: JudgedCall[]): string[] {
  return unique(calls.map(({ evidence }) => evidence.tool));
}
