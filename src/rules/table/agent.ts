// What an agent loses between an MCP server and its model. Each rule compares the two sides.
import { weightOf } from "../../evidence/call.ts";
import { argumentsIn } from "../../evidence/proof.ts";
import { isObject, jsonIn, leavesOf, shorten } from "../../system/values.ts";
import { isAmong } from "../delivery.ts";
import type { RanCall } from "../facts.ts";
import { doubtIf, rulesOver } from "../rule.ts";
import { type Cut, cutsBetween } from "../schema-cuts.ts";
import type { RegisteredUse } from "./tool.ts";

const MAX_CUTS = 6;
const offer = rulesOver<RegisteredUse>();
const call = rulesOver<RanCall>();

export const offerRules = {
  "schema-cut/parameter": offer.error((facts) => some(cutsOf(facts).filter(isParameter))),
  "schema-cut/detail": offer.warning((facts) => some(cutsOf(facts).filter((cut) => !isParameter(cut)))),
};

export const answerRules = {
  "bad-result/text-hidden": call.error((ran) => {
    const { text, data, whole } = partsOf(ran) ?? {};
    if (!text || !data || !whole || isAmong(text, whole) || !isAmong(data, whole)) return undefined;
    const values = leavesOf(jsonIn(data)).map(String);
    // A text is often only a summary of the data. This one answers the call, and the data has nothing of it.
    const isAnswer =
      !ran.plugin.server?.withOutputSchema?.includes(ran.call.tool) &&
      argumentsIn(text, ran.call.args).length > 0 &&
      argumentsIn(data, ran.call.args).length === 0 &&
      weightOf(text) > weightOf(values.join("")) &&
      !values.some((value) => text.includes(value));
    return { text: shorten(text, 120), got: shorten(whole, 120), doubt: doubtIf({ intended: !isAnswer }) };
  }),
  "bad-result/data-hidden": call.warning((ran) => {
    const { data, whole } = partsOf(ran) ?? {};
    return data && whole !== undefined && !isAmong(data, whole) ? { data: shorten(data, 120) } : undefined;
  }),
  "bad-result/media-hidden": call.warning((ran) => {
    const parts = partsOf(ran);
    // Beside a text alone it may be a file, which no agent passes on and the text can stand for.
    const isNeeded = parts?.hasMedia && (parts.data !== "" || parts.text === "");
    return isNeeded && !ran.call.model.result?.hasMedia ? { hasData: parts.data !== "" } : undefined;
  }),
};

function cutsOf({ registered: { schema, providerSchema }, use, host }: RegisteredUse): Cut[] {
  const offered = providerSchema ?? use.offeredSchema;
  return host.isAgent && schema && isObject(offered) ? cutsBetween(schema, offered) : [];
}

function isParameter({ path, keyword }: Cut): boolean {
  return !keyword && !/[.[]/.test(path);
}

function some(cuts: Cut[]): { cuts: Cut[]; more: number } | undefined {
  return cuts.length > 0 ? { cuts: cuts.slice(0, MAX_CUTS), more: Math.max(cuts.length - MAX_CUTS, 0) } : undefined;
}

/** What a server answered on an agent, and all that the model got, unless other rules speak of that. */
function partsOf({
  host,
  execution,
  call: { model },
  hasFailed,
}: RanCall): { text: string; data: string; hasMedia: boolean; whole: string } | undefined {
  const [outcome, { result }] = [execution?.outcome, model];
  const isCompared = host.isAgent && result && outcome?.kind === "returned" && !outcome.loss && !hasFailed;
  return isCompared ? { ...outcome, whole: result.whole } : undefined;
}
