// The one formatter. Its sentences stand in files that are named like the parts of the table of rules.
import { describeDenials } from "../evidence/denial.ts";
import type { Subject } from "../evidence/subject.ts";
import type { Args, Doubt, Finding } from "../rules/finding.ts";
import type { Table } from "../rules/table/index.ts";
import { quoted } from "../system/values.ts";
import { agentSentences } from "./agent.ts";
import { callSentences } from "./call.ts";
import { changeSentences } from "./change.ts";
import { experimentSentences } from "./experiment.ts";
import { handlerSentences } from "./handler.ts";
import { wordingOf } from "./hosts/index.ts";
import { pluginSentences } from "./plugin.ts";
import { requestSentences } from "./request.ts";
import { type About, MAX_FIX_LENGTH, named, type Sentence, type Sentences, type Topic } from "./sentences.ts";
import { coverageSentences, suiteSentences } from "./suite.ts";
import { toolSentences } from "./tool.ts";

const sentences: Sentences<Table> = {
  ...pluginSentences,
  ...callSentences,
  ...toolSentences,
  ...agentSentences,
  ...experimentSentences,
  ...handlerSentences,
  ...suiteSentences,
  ...coverageSentences,
  ...changeSentences,
  ...requestSentences,
};

/** Empty where the finding's own sentences say why it is in doubt. */
const doubts: Record<Doubt, string> = {
  denial: "A denial may be the cause.",
  "stand-in": "The stand-in's answer may be the cause.",
  "earlier-stand-in": "An earlier answer of the stand-in's may be the cause.",
  "made-up-setting": "A made-up setting may be the cause.",
  "made-up-input": "The made-up input may be the cause.",
  "missing-setting": "A setting that was not given may be the cause.",
  "missing-service": "It may be waiting for a service that is not there in this run.",
  "given-data": "The data that it was given may be the cause.",
  "optional-part": "That may be optional, or made later.",
  "expected-error": "It may have expected that.",
  recovered: "It may have recovered.",
  "other-action": "The action that was chosen may need it.",
  "own-words": "Those may be its own words, or it may lack a value only in this run.",
  background: "Nothing waits for it, so it may be meant to run on.",
  "either-way": "It may work either way.",
  meant: "",
  intended: "That may be intended.",
  "only-in-source": "Only its source shows it, so it may be meant for other installations.",
  "slow-machine": "This machine may only be slow.",
  harmless: "That breaks no caller.",
  "one-form": "No other format ran to compare with.",
};

/** Puts a rule's match into words. The rules that are held against reports need no `subject`. */
export function format(
  { args, ...match }: Omit<Finding, "message" | "fix"> & { args: Args },
  subject?: Subject,
): Finding {
  const { code, tool = "", handler } = match;
  const topic: Topic = handler
    ? { ...handler, it: `the ${named(handler)}` }
    : { kind: "tool", name: tool, it: quoted([tool]) };
  const write = sentences[[code, args.cause ?? []].flat().join("/") as keyof Table] as (
    args: object,
    about: Topic | About,
  ) => Sentence;
  const [start, fix] = write(
    args,
    subject ? { ...subject, ...topic, host: { ...subject.host, wording: wordingOf(subject.host) } } : topic,
  );
  const doubt = [args.doubt && doubts[args.doubt], args.denials && describeDenials(args.denials)].filter(Boolean);
  const message = doubt.length > 0 ? `${start.replace(/[.!?]?$/, (stop) => stop || ".")} ${doubt.join(" ")}` : start;
  return { ...match, args, message, fix: fitted(fix) };
}

/** A fix that lists names shortens the list itself. The cut here is for what no list explains, such as one long name. */
export function fitted(fix: string): string {
  return fix.length > MAX_FIX_LENGTH ? `${fix.slice(0, MAX_FIX_LENGTH - 1)}…` : fix;
}

/** A finding on one action of a tool that has several. */
export function inAction(found: Finding, action: string): Finding {
  return { ...found, args: { ...found.args, action }, message: `With ${action}, ${found.message}` };
}
