// A request and its answer, as reports, snapshots and probes get them.
import { unescape } from "node:querystring";
import { groupBy } from "../system/group-by.ts";
import { jsonIn, leavesOf } from "../system/values.ts";
import type { SentRequest } from "./call.ts";
import { isSecretInQuery, isSecretName, isSecretSetting } from "./secret-names.ts";
import { REDACTED } from "./secrets.ts";

/** What a plugin decides about a request. */
export interface RequestOutline {
  method: string;
  /** With no query. */
  url: string;
  query?: Record<string, unknown>;
  /** Their names, and for two of them the scheme or the media type, as in `authorization: Bearer`. */
  headers?: string[];
  /** JSON and forms are parsed. */
  body?: unknown;
}

/** Those that an HTTP client adds by itself, and that change with the client and its version. */
const TRANSPORT =
  /^(host|connection|keep-alive|content-length|transfer-encoding|accept-(encoding|language)|user-agent|sec-fetch-.*)$/;
const NAMED_VALUE = /"([^"\\]{1,80})"\s*:\s*"((?:[^"\\]|\\.)+)|(?<=^|&)([\w.%-]{1,80})=([^&]+)/g;
/** These show a fault, or were made up. */
const NO_SECRET = /^(undefined|null|)$|\[object \w+\]|^stand-in-/;

/** A credential that a plugin has brought or fetched itself shows only by the name that it stands under. */
export function withoutCredentials(request: SentRequest, args: unknown): SentRequest {
  const given = new Set(leavesOf(args).map(String));
  const hidden = (value: string): string => (NO_SECRET.test(value) || given.has(unescape(value)) ? value : REDACTED);
  const inBody = (body: string, isSecret: (name: string) => boolean): string =>
    body.replaceAll(NAMED_VALUE, (pair, key?: string, text?: string, field = "", value = "") =>
      isSecret(key ?? field) ? pair.slice(0, -(text ?? value).length) + hidden(text ?? value) : pair,
    );
  const headers = request.headers.replaceAll(
    /^([^:\n]+)(: *(?:(?:Bearer|Basic|Token|Bot|Digest|OAuth) +)?)(.*)/gim,
    (line, name: string, scheme: string, value: string) =>
      isSecretInQuery(name) ? name + scheme + hidden(value) : line,
  );
  const answer = request.answer && { ...request.answer, body: inBody(request.answer.body, isSecretName) };
  return { ...request, headers, body: inBody(request.body, isSecretSetting), answer };
}

export function headersOf({ headers }: Pick<SentRequest, "headers">): Map<string, string> {
  return new Map(
    [...headers.matchAll(/^([^:\n]+): *(.*)/gm)].map(([, name = "", value = ""]) => [name.toLowerCase(), value]),
  );
}

export function routeOf({ method, url }: Pick<SentRequest, "method" | "url">): string {
  return `${method} ${url.split("?")[0]}`;
}

export function mediaOf(contentType = ""): string {
  return contentType.replace(/;.*/, "").trim().toLowerCase();
}

export function outlineOf(request: Pick<SentRequest, "method" | "url" | "headers" | "body">): RequestOutline {
  const [url = "", query] = request.url.split(/\?(.*)/s);
  const sent = headersOf(request);
  const media = mediaOf(sent.get("content-type"));
  const headers = [...sent]
    .filter(([name, value]) => !TRANSPORT.test(name) && !(name === "accept" && value.endsWith("*/*")))
    .map(([name, value]) => {
      const kind = name === "content-type" ? media : name === "authorization" && /^[a-z]+(?= )/i.exec(value)?.[0];
      return kind ? `${name}: ${kind}` : name;
    });
  const parsed = media.endsWith("urlencoded") ? fieldsIn(request.body) : jsonIn(request.body);
  return {
    method: request.method,
    url,
    ...(query && { query: fieldsIn(query) }),
    ...(headers.length > 0 && { headers: headers.toSorted() }),
    ...(request.body && { body: parsed ?? request.body }),
  };
}

/** A name that is repeated gets a list. */
export function fieldsIn(text: string): Record<string, unknown> {
  return Object.fromEntries(
    groupBy([...new URLSearchParams(text)], ([name]) => name).map((same) => [
      same[0][0],
      same.length > 1 ? same.map(([, value]) => value) : same[0][1],
    ]),
  );
}
