import { jobKinds, turnKinds } from "../evidence/handler.ts";
import type { coverageRules, handlerCoverageRules, probeRules, proofRules } from "../rules/table/suite.ts";
import { count, quoted } from "../system/values.ts";
import { MAX_FIX_LENGTH, opening, type Sentences, type Topic, withoutStop } from "./sentences.ts";
import { key, settingsHint } from "./settings-hint.ts";
import { orExempt } from "./tool.ts";

const EVIDENCE = "the evidence of each call is attached to the test";
/** How many names a hint lists of each kind, in the order tried. */
const LIST_LENGTHS = [8, 4, 2, 1];

export const suiteSentences: Sentences<typeof probeRules & typeof proofRules> = {
  "undeclared-tool/probed": ({ names }, { plugin, host }) => [
    `A probe of ${plugin.id} calls ${quoted(names)}, which the agent was not offered. ${host.wording.manifest} does not list it in contracts.tools, and OpenClaw drops such a tool.`,
    `${host.wording.declareTools(names, plugin.manifest.declaredTools)}, or correct the name in the probe`,
  ],
  "probe-failed/tools": ({ title, failure, tools, verdict }) =>
    verdict
      ? [
          `${quoted(tools)} ${verdict === "dispatched" ? "made the round trip" : `was ${verdict}`}, but the probe ${quoted([title])} failed: ${failure}`,
          `make the tool have the effect that the probe asserts, or correct the probe; ${EVIDENCE}`,
        ]
      : [
          `The probe ${quoted([title])} called ${quoted(tools)} and failed, and nothing shows which of them is at fault: ${failure}`,
          `assert each tool's effect in a probe that calls it alone, or correct the probe; ${EVIDENCE}`,
        ],
  "probe-failed/handler": ({ title, failure }, { it }) => [
    `The probe ${quoted([title])} reached ${it} last, and failed: ${failure}`,
    "make it have the answer and the effect that the probe asserts, or correct the probe",
  ],
  "nothing-proven": ({ tools, firstRefused, senders, hosts }, { plugin }) => {
    const why = plugin.failure?.detail ?? (firstRefused ? "every call was refused" : "no tool could be called");
    const ownArguments = firstRefused ? [`tools: { ${key(firstRefused)}: { args: { … } } }`] : [];
    const fixes = [
      ...LIST_LENGTHS.map((length) => [...settingsHint(plugin, hosts, length), ...ownArguments]),
      settingsHint(plugin, hosts, 1),
    ]
      .filter((hints) => hints.length > 0)
      .map((hints) => `give it what it needs in dispatch-probe.config.ts:  ${hints.join(",  ")}`);
    return [
      senders > 0
        ? `No call to ${plugin.id} made the round trip: ${senders} of ${count(tools, "tool")} sent a request, but every call was refused.`
        : `Nothing was proven about ${plugin.id}: ${withoutStop(why)}.`,
      fixes.find((fix) => fix.length <= MAX_FIX_LENGTH) ?? fixes.at(-1) ?? "see each tool's note",
    ];
  },
  "nothing-proven/never-ran": ({ hosts, firstOwed = "" }, { plugin }) => {
    const skip = `or skip each tool:  tools: { ${key(plugin.server?.ownNames[firstOwed] ?? firstOwed)}: { skip: "<reason>" } }`;
    const fixes = LIST_LENGTHS.map((length) => settingsHint(plugin, hosts, length))
      .filter((hints) => hints.length > 0)
      .map((hints) => `give it what it needs in dispatch-probe.config.ts:  ${hints.join(",  ")},  ${skip}`);
    return [
      `Nothing was proven about ${plugin.id}, since none of its tools ran: ${withoutStop(plugin.failure?.detail ?? "no tool could be called")}.`,
      fixes.find((fix) => fix.length <= MAX_FIX_LENGTH) ?? fixes.at(-1) ?? `see each tool's note, ${skip}`,
    ];
  },
};

export const coverageSentences: Sentences<typeof coverageRules & typeof handlerCoverageRules, Topic> = {
  "parameter-unread": ({ parameters }, topic) => [
    `${topic.it} declares ${quoted(parameters)}, which no call read.`,
    `use the parameter or remove it from the schema, ${orExempt(topic, "parameter-unread")}`,
  ],
  "never-dispatched/tool": ({ unclaimed, missingForms, refusedOnly }, { it }) => {
    const why = missingForms ? ` in ${missingForms.join(", ")}` : refusedOnly ? ": every call to it was refused" : "";
    return unclaimed
      ? [
          `No Playwright project names this plugin, so ${it} was never dispatched.`,
          "name the plugin in a project's plugins in playwright.config.ts, and add a probe there for each of its tools",
        ]
      : [
          `${it} was never dispatched in this run${why}.`,
          `add a test that calls  probe(${it}, { … })  and expects toHaveDispatched()`,
        ];
  },
  "never-dispatched/handler": ({ note = "" }, { it, kind, name }) => {
    const probe =
      kind === "hook"
        ? `a test that expects toHaveFiredHook(${quoted([name])})`
        : [...jobKinds, ...turnKinds].includes(kind)
          ? `a test that calls  probe.handler(${quoted([`${kind} ${name}`])})`
          : `a test that calls  probe.${kind}(${quoted([kind === "command" ? `/${name}` : name])})`;
    const skip = `handlers: { ${quoted([`${kind} ${name}`])}: { skip: "<reason>" } }`;
    return [
      `${opening(it)} was never dispatched in this run. ${note}`.trim(),
      `${kind === "service" ? "give it what it needs to start" : `add ${probe}`}, or set  ${skip}`,
    ];
  },
};
