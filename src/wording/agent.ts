import type { Cut } from "../rules/schema-cuts.ts";
import type { answerRules, offerRules } from "../rules/table/agent.ts";
import { groupBy } from "../system/group-by.ts";
import { quoted } from "../system/values.ts";
import type { Sentences } from "./sentences.ts";

export const agentSentences: Sentences<typeof offerRules & typeof answerRules> = {
  "schema-cut/parameter": (args, { it, host }) => [
    `${host.label} rewrites the schema of ${it}, so the model cannot send ${listOf(args)}.`,
    'name each parameter under "properties" at the top of the schema, with no anyOf or oneOf there; put a map into a list of pairs',
  ],
  "schema-cut/detail": (args, { it, host }) => [
    `${host.label} rewrites the schema of ${it}, so the model is not told ${listOf(args)}.`,
    "give each parameter a type, say its limits and default in its description, and keep the schema small and flat",
  ],

  "bad-result/text-hidden": ({ text, got }, { it, host }) => [
    `${it} answered ${quoted([text])}, but ${host.label} passes on only its structuredContent, so the model got: ${got}`,
    "put the whole answer into structuredContent too, or leave structuredContent out",
  ],
  "bad-result/data-hidden": ({ data }, { it, host }) => [
    `${host.label} does not pass on the structuredContent of ${it}, and its text does not say the same: ${data}`,
    "put what the model needs of it into a text part too",
  ],
  "bad-result/media-hidden": ({ hasData }, { it, host }) => [
    `${it} returned an image or other media, which ${host.label} does not pass on as such.`,
    hasData ? "leave structuredContent out of a result that has media" : "add a text part that says what it holds",
  ],
};

function listOf({ cuts, more }: { cuts: Cut[]; more: number }): string {
  const named = groupBy(cuts, ({ path }) => path).map((same) => {
    const [{ path }] = same;
    const keywords = same.flatMap(({ keyword }) => keyword ?? []).join(", ");
    if (path.endsWith("*") && !keywords)
      return `keys of its own choice${path === "*" ? "" : ` in ${quoted([path.slice(0, -2)])}`}`;
    return keywords ? `the ${keywords} of ${quoted([path])}` : quoted([path]);
  });
  return `${named.join("; ")}${more > 0 ? ` and ${more} more` : ""}`;
}
