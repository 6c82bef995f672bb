// Holds requests, and the answers of mocks, against the descriptions of their APIs.
import { unescape } from "node:querystring";
import type { Misfit, SentRequest } from "../evidence/call.ts";
import { fieldsIn, headersOf, mediaOf } from "../evidence/exchange.ts";
import { STAND_IN_HOST } from "../evidence/stand-in.ts";
import { branches, typesOf } from "../system/schema/branches.ts";
import { attempt, type JsonObject, jsonIn, patternOf, unique } from "../system/values.ts";
import {
  contentOf,
  fixedText,
  type Located,
  type Operation,
  operationsAt,
  partOf,
  partsOf,
  responseOf,
  schemaOf,
} from "./operations.ts";
import { misfitsIn } from "./values.ts";

/** A tap keeps only the start of a long body, but never less than this. */
const SURELY_WHOLE = 10_000;

export interface Surroundings {
  /** The addresses among the settings, given or made up. Any may be that of a server. */
  addresses: URL[];
  /** No other plugin could be the one that the description is for. */
  isOnlyPlugin: boolean;
  /** Whether a value was made up by the kit, or by a test. */
  isGiven(value: unknown): boolean;
  /** The given values that have a slash in them. */
  paths: string[];
}

/** A server that each user runs has such an address in its description. */
const ANY_HOST = /^$|^localhost$|^127\.|^0\.0\.0\.0$|(^|\.)(example(\.\w+)?|invalid|local|test)$|your|[{%]/;

/** Absent for a request to another API, and for one whose address the kit has made up. */
export function misfitsOfRequest(all: Operation[], request: SentRequest, around: Surroundings): Misfit[] | undefined {
  const found = locate(all, request, around);
  if (!found || Array.isArray(found)) return found;
  const { operation, values } = found;
  const { api, definition, parameters } = operation;
  const url = new URL(request.url);
  const sent: Record<string, Record<string, unknown>> = {
    path: values,
    query: fieldsIn(url.search),
    header: Object.fromEntries(headersOf(request)),
  };
  const keys = partsOf(api, definition.security ?? api.security).map((needed) =>
    Object.keys(needed).map((name) => {
      const {
        type,
        in: place,
        name: key,
      } = partOf(api, partOf(api, partOf(api, api.components).securitySchemes)[name]);
      if (type === "apiKey" && place === "query") return ["query", String(key)];
      const header = type === "apiKey" ? (place === "cookie" ? place : String(key)) : "authorization";
      return type && type !== "mutualTLS" ? ["header", header.toLowerCase()] : [];
    }),
  );
  const isAuthorised =
    keys.length === 0 ||
    keys.some((needed) => needed.every(([place, key = ""]) => !place || key in (sent[place] ?? {})));
  const isSpread = (parameter: JsonObject): boolean => {
    const schema = schemaOf(api, parameter);
    return schema !== undefined && branches([schema.root], schema).some((parts) => typesOf(parts).join() === "object");
  };
  const ofParameters = parameters.flatMap((parameter, index): Misfit[] => {
    const { name, in: place, required } = parameter as { name?: string; in?: string; required?: boolean };
    const isOverridden = parameters.findIndex((other) => other.name === name && other.in === place) < index;
    const isIgnored =
      (place === "header" && /^(accept|content-type|authorization)$/i.test(String(name))) ||
      /matrix|label/.test(String(parameter.style)) ||
      isSpread(parameter);
    if (typeof name !== "string" || !place || !sent[place] || isOverridden || isIgnored) return [];
    const [at, value] = [`${place}.${name}`, sent[place][place === "header" ? name.toLowerCase() : name]];
    if (value === "" && parameter.allowEmptyValue) return [];
    if (value !== undefined)
      return misfitsIn(value, schemaOf(api, parameter), at, { spares: "readOnly", isText: true });
    const isSpeltOut = place === "path" || Object.keys(sent[place]).some((key) => key.startsWith(`${name}[`));
    return required && !isSpeltOut ? [{ kind: "missing", at, expected: "" }] : [];
  });
  const known = [...parameters.map(({ name }) => name), ...keys.flat(2)];
  const takesAny = parameters.some((each) => each.in === "query" && isSpread(each));
  const unknown = Object.entries(takesAny ? {} : (sent.query ?? {}))
    .filter(([name]) => !known.includes(name) && !known.includes(name.replace(/\[.*/, "")))
    .map(([name, value]): Misfit => ({ kind: "unknown", at: `query.${name}`, expected: "", value }));
  const expected = keys.map((needed) => needed.map((each) => each.join(" ")).join(" and ")).join(", or ");
  return [
    ...(isAuthorised ? [] : [{ kind: "credentials" as const, at: "", expected }]),
    ...ofParameters,
    ...ofBody(operation, request),
    ...unknown,
  ];
}

/** Only a success is held to the description, which seldom has all the ways to fail. */
export function misfitsOfAnswer(all: Operation[], request: SentRequest, around: Surroundings): Misfit[] {
  const [found, { answer }] = [locate(all, request, around), request];
  if (!found || Array.isArray(found) || !answer || answer.status >= 300) return [];
  const [[, entry] = []] = (responseOf(found.operation, answer.status) ?? responseOf(found.operation))?.content ?? [];
  const value = mediaOf(answer.contentType).endsWith("json") ? jsonIn(answer.body) : undefined;
  return value === undefined
    ? []
    : misfitsIn(value, schemaOf(found.operation.api, entry), "answer", { spares: "writeOnly" });
}

function ofBody({ api, definition }: Operation, request: SentRequest): Misfit[] {
  const content = contentOf(api, definition.requestBody);
  const media = mediaOf(headersOf(request).get("content-type"));
  if (request.body === "")
    return partOf(api, definition.requestBody).required ? [{ kind: "missing", at: "body", expected: "" }] : [];
  if (content.length === 0)
    return request.body === "{}" || definition.requestBody ? [] : [{ kind: "unknown", at: "body", expected: "" }];
  const [, entry] =
    content.find(([each]) => each === media) ??
    content.find(
      ([each]) => each === media.replace(/\/.*\+/, "/") || media.startsWith(each.replace(/(\*\/)?\*$/, "")),
    ) ??
    [];
  if (!entry) return [{ kind: "media", at: "", expected: content.map(([each]) => each).join(" or "), value: media }];
  const isText = media.endsWith("urlencoded") && !request.body.includes("%5B") && !request.body.includes("[");
  const value = isText ? fieldsIn(request.body) : media.endsWith("json") ? jsonIn(request.body) : undefined;
  if (value !== undefined) return misfitsIn(value, schemaOf(api, entry), "body", { spares: "readOnly", isText });
  const isWhole = request.body.length < SURELY_WHOLE && !headersOf(request).has("content-encoding");
  return /[/+]json$/.test(media) && isWhole
    ? [{ kind: "type", at: "body", expected: "JSON", value: request.body }]
    : [];
}

function locate(
  all: Operation[],
  { method, url: address, headers }: SentRequest,
  around: Surroundings,
): Located | Misfit[] | undefined {
  const url = new URL(address);
  // With no headers, it was never written. Descriptions leave out the rest.
  if (!headers || url.pathname.endsWith("/graphql")) return undefined;
  const own = around.addresses
    .filter(({ host }) => host === url.host)
    .map(({ pathname }) => pathname.replace(/\/$/, ""));
  if (url.hostname === STAND_IN_HOST) own.push("");
  const hostsOf = ({ servers }: Operation): string[] =>
    servers.map((each) => attempt(() => new URL(each).hostname) ?? "");
  const isNamed = (operation: Operation): boolean => hostsOf(operation).includes(url.hostname);
  const possible = all.filter(
    (each) => own.length > 0 || isNamed(each) || hostsOf(each).every((host) => ANY_HOST.test(host)),
  );
  // An address in the settings may end with the server's own path, or before it.
  const basesOf = ({ servers }: Operation): string[] => {
    const paths = servers.map((each) => each.replace(/^(\w+:)?\/\/[^/]*|^[^/]+|\/$/g, ""));
    return [...paths, ...own.flatMap((start) => [start, ...paths.map((path) => start + path)])];
  };
  const path = around.paths.reduce((rest, value) => rest.replace(value, encodeURIComponent(value)), url.pathname);
  const at = (each: string): Located[] =>
    operationsAt(possible, each, (start, operation) =>
      operation.servers.length === 0 || operation.servers.some((server) => server.includes("{"))
        ? start === "" || /\/\w/.test(operation.template)
        : basesOf(operation).includes(start),
    );
  const hasMethod = ({ operation }: Located): boolean => operation.method === method;
  const there = at(path);
  const [found, twin] = there.filter(hasMethod);
  const steps = path.split("/").filter(Boolean);
  const isGiven = (step: string): boolean => around.isGiven(unescape(step));
  // A made-up step may stand for two, such as an owner and a repository, or where a model would name a resource.
  const doubled = steps.flatMap((step, index) =>
    isGiven(step) ? `/${steps.toSpliced(index, 0, step).join("/")}` : [],
  );
  const isLikelier = ({ operation }: Located): boolean =>
    !found || fixedText(operation).length > fixedText(found.operation).length;
  if ([...doubled, ...(found ? [] : [`${path}/`])].flatMap(at).filter(hasMethod).some(isLikelier)) return undefined;
  // Some descriptions tell operations apart by a query or a fragment.
  if (found) return twin?.operation.template === found.operation.template ? undefined : found;
  if (["HEAD", "OPTIONS"].includes(method) && there.length > 0) return undefined;

  const meant = new RegExp(`^${steps.map((each) => `/${isGiven(each) ? "[^/]+" : patternOf(each)}`).join("")}$`);
  const pathsOf = (operation: Operation): string[] =>
    [...basesOf(operation), ...(operation.servers.length > 0 ? [] : [""])].map((base) => base + operation.template);
  const mayBeMeant = possible.some(
    (each) => each.method === method && pathsOf(each).some((known) => meant.test(known)),
  );
  const schemes = unique(all.map(({ api }) => api)).map((api) => partOf(api, api.components).securitySchemes);
  const isForToken = steps.length > 0 && JSON.stringify(schemes).includes(`${url.pathname}"`);
  if (mayBeMeant || isForToken || around.paths.some((given) => given.includes("://") && address.startsWith(given)))
    return undefined;
  if (there.length > 0)
    return [{ kind: "method", at: "", expected: unique(there.map(({ operation }) => operation.method)).join(", ") }];

  const shared = (operation: Operation): number =>
    unique(steps).filter((step) => pathsOf(operation)[0]?.split("/").includes(step)).length;
  const pairsIn = (text: string): string[] => unique(text.split("").map((_, index) => text.slice(index, index + 2)));
  const ours = pairsIn(`/${steps.filter((step) => !isGiven(step)).join("/")}`);
  const likeness = (each: Operation): number => {
    const theirs = pairsIn((basesOf(each)[0] ?? "") + fixedText(each));
    const apart =
      Number(each.method !== method) + Math.abs((pathsOf(each)[0] ?? "").split("/").length - 1 - steps.length);
    return (ours.length + theirs.length) / unique([...ours, ...theirs]).length - apart / 20;
  };
  const scores = possible.map(likeness);
  const nearest = possible[scores.indexOf(Math.max(...scores))];
  const isItsApi =
    nearest &&
    (possible.some(
      (each) => isNamed(each) && basesOf(each).some((base) => path.startsWith(base.replace(/\{.*/, ""))),
    ) ||
      possible.some((each) => shared(each) > Number(own.length === 0 && !isNamed(each))) ||
      (own.length > 0 && around.isOnlyPlugin));
  return isItsApi ? [{ kind: "route", at: "", expected: `${nearest.method} ${pathsOf(nearest)[0]}` }] : undefined;
}
