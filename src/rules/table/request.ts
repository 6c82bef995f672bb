import { unescape } from "node:querystring";
import type { Misfit, SentRequest } from "../../evidence/call.ts";
import { routeOf } from "../../evidence/exchange.ts";
import { parametersOf } from "../../evidence/parameters.ts";
import { isGivenIn } from "../../evidence/proof.ts";
import { redactQuery } from "../../evidence/secrets.ts";
import { isSelector } from "../../evidence/selectors.ts";
import { registeredTool } from "../../evidence/subject.ts";
import { isObject, jsonIn, leavesOf, shorten, unique } from "../../system/values.ts";
import { lackedSettings } from "../answer.ts";
import type { RanCall } from "../facts.ts";
import type { Doubt } from "../finding.ts";
import { doubtIf, rulesOver } from "../rule.ts";

const { error, warning } = rulesOver<RanCall>();
const PRINTED = /\[object[ +](Object|Promise)\]/;
const MAX_NAMES = 8;

/** For the requests of a call that ran to its end. */
export const requestRules = {
  // A later request may have the object from an answer of the stand-in's.
  "bad-request/misprint": error(({ call: { requests, args }, execution }) => {
    const [request] = requests;
    const { url = "", headers = "", body = "" } = request ?? {};
    const line = [unescape(redactQuery(url)), ...headers.split("\n"), unescape(body)].find((each) =>
      PRINTED.test(each),
    );
    if (!request || !line || PRINTED.test(JSON.stringify(args))) return undefined;
    const isSeen = execution?.printed?.some((print) => PRINTED.test(print));
    return { request: shown(request), line: shorten(line, 200), doubt: doubtIf({ "own-words": !isSeen }) };
  }),
  "bad-request/misfit": error((ran) =>
    misfitsOf(ran).flatMap(({ request, misfit }) => {
      const doubt = misfit.kind === "unknown" ? "excused" : doubtAbout(misfit, ran);
      const { kind, at, expected, value } = misfit;
      const sent = kind === "missing" ? undefined : shorten(JSON.stringify(value) ?? "", 100);
      return doubt === "excused" ? [] : { request: shown(request), kind, at, expected, sent, doubt };
    }),
  ),
  "bad-request/unknown-field": warning((ran) => {
    const given = JSON.stringify([
      Object.values(ran.call.args),
      ran.call.requests.map(({ standInAnswer }) => standInAnswer?.body),
    ]);
    const unknown = misfitsOf(ran).filter(
      ({ misfit: { kind, at } }) =>
        kind === "unknown" &&
        !given.replaceAll("\\", "").includes(`"${at.split(".").at(-1)}":`) &&
        !/probe|stand-in/.test(at),
    );
    const names = unknown.filter(({ request }) => request === unknown[0]?.request).map(({ misfit }) => misfit.at);
    return unknown[0] && { request: shown(unknown[0].request), names: unique(names).slice(0, MAX_NAMES) };
  }),
  "bad-request/unsent": warning(({ call }) => {
    // With no `misfits`, it was for another API that has the same path.
    const request = call.requests.find(({ standInAnswer, misfits }) => misfits && standInAnswer?.unsent?.length);
    return request && { request: shown(request), names: request.standInAnswer?.unsent?.slice(0, MAX_NAMES) ?? [] };
  }),
};

function misfitsOf({ call }: RanCall): { request: SentRequest; misfit: Misfit }[] {
  return call.requests.flatMap((request) => (request.misfits ?? []).map((misfit) => ({ request, misfit })));
}

/** Nothing that the kit or a test made up may accuse a plugin. A value from the tool's own list is the plugin's. */
function doubtAbout({ kind, at, value }: Misfit, { call, plugin }: RanCall): Doubt | "excused" | undefined {
  const { declared } = parametersOf(registeredTool(plugin, call.tool)?.schema);
  const sent = Object.values(call.args);
  const settings = leavesOf(plugin.madeUp);
  const isOffered = [...declared].some(
    ([name, schema]) => call.args[name] === value && /"(enum|const)"/.test(JSON.stringify(schema)),
  );
  const isGiven = !isOffered && (isGivenIn(call)(value) || settings.includes(value));
  const passesObject = sent.some((each) => [each, jsonIn(String(each))].flat().some(isObject));
  if (isGiven && (kind === "value" || (kind === "type" && !at.startsWith("body")))) return "excused";
  // The tool's schema asks for one type, and the API for another.
  const isDeclared = [...declared].some(
    ([name, schema]) => call.args[name] === value && isObject(schema) && schema.type,
  );
  return doubtIf({
    "made-up-setting":
      ["route", "method"].includes(kind) && settings.filter((each) => String(each).includes("://")).length > 1,
    "missing-setting": kind === "credentials" && lackedSettings(plugin).length > 0,
    "made-up-input":
      (kind === "type" && (isGiven || passesObject) && !isDeclared) ||
      (kind === "missing" && passesObject) ||
      (kind === "media" && isGiven) ||
      (kind === "value" && typeof value === "number" && sent.some((each) => typeof each === "number")),
    "other-action": kind === "missing" && [...declared.keys()].some(isSelector) && declared.size > sent.length,
  });
}

function shown(request: SentRequest): string {
  return shorten(routeOf(request), 200);
}
