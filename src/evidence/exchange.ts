// A request and its answer, as reports, snapshots and probes get them.
import { unescape } from "node:querystring";
import { groupBy } from "../system/group-by.ts";
import { jsonIn, leavesOf } from "../system/values.ts";
import type { SentRequest } from "./call.ts";
import { isSecretInQuery, isSecretName, namedSecretsIn } from "./secret-names.ts";
import { REDACTED } from "./secrets.ts";

/** What a plugin decides about a request. */
export interface RequestOutline {
  method: string;
  /** With no query. */
  url: string;
  query?: Record<string, unknown>;
  /** Their names, and for two of them the scheme or the media type, as in `authorization: Bearer`. A missing value shows. */
  headers?: string[];
  /** JSON and forms are parsed. */
  body?: unknown;
}

/** Those that an HTTP client adds by itself, and that change with the client and its version. */
const TRANSPORT =
  /^(host|connection|keep-alive|content-length|transfer-encoding|accept-(encoding|language)|user-agent|sec-fetch-.*)$/;
/** A name and its value: in JSON, in JSON within a text of JSON, in a form, in a form's part, and in XML. */
const NAMED_VALUES = [
  /"([^"\\]{1,80})"\s*:\s*\[?\s*"((?:[^"\\]|\\.)+)/g,
  /\\"([^"\\]{1,80})\\"\s*:\s*\\"((?:[^"\\]|\\\\\\?.)+)/g,
  /%22([\w.-]{1,80})%22%3A(?:\+|%20)*%22((?:%5C%..|(?!%22)[^&])+)/gi,
  /(?<=^|[&?])([\w.%[\]-]{1,80})=([^&"\\\s]+)/g,
  /; name="([^"]{1,80})"\r\n(?:.+\r\n)*\r\n([^\r]+)/g,
  /<([\w:.-]{1,80})(?: [^<>]{0,300})?>([^<\s][^<]*)/g,
];
/** A text, or a number that is long enough to be a PIN. */
const LONG_JSON_VALUE = /"(?:[^"\\]|\\.)*"|(?<![\d.-])\d{4,}(?![\d.])/g;
const JWT = /\beyJ[\w-]{8,}\.eyJ[\w.-]+/g;
/** These show a fault, or were made up. */
const NO_SECRET = /^(undefined|null|)$|\[object \w+\]|^stand-in-/;

/** A credential that a plugin has brought or fetched itself shows only by the name that it stands under. */
export function withoutCredentials(request: SentRequest, args: unknown): SentRequest {
  const given = new Set(leavesOf(args).map(String));
  const hidden = (value: string): string => (NO_SECRET.test(value) || given.has(unescape(value)) ? value : REDACTED);
  // All that stands under such a name in JSON, as in `{ token: { value } }`. The text keeps its layout.
  const inJson = (body: string): string => {
    const named = new Set(leavesOf(namedSecretsIn(jsonIn(body), isSecretName)).map((value) => JSON.stringify(value)));
    if (named.size === 0) return body;
    return body.replaceAll(LONG_JSON_VALUE, (value) =>
      named.has(value) && hidden(String(JSON.parse(value))) === REDACTED ? JSON.stringify(REDACTED) : value,
    );
  };
  const inBody = (body: string, isSecret = isSecretInQuery): string =>
    NAMED_VALUES.reduce(
      (rest, pattern) =>
        rest.replaceAll(pattern, (pair, name: string, value: string) =>
          isSecret(unescape(name).replaceAll("[", "_").replaceAll("]", ""))
            ? pair.slice(0, -value.length) + hidden(value)
            : pair,
        ),
      inJson(body).replaceAll(JWT, hidden),
    );
  // A credential is supplied, fetched or made up, so a plugin does not answer for its form.
  const misfits = request.misfits?.flatMap((misfit) => {
    const [value] = Object.values(
      jsonIn(inBody(JSON.stringify({ [misfit.at.replace(/.*\./, "")]: misfit.value }))) ?? {},
    );
    return value === REDACTED && misfit.kind === "value" ? [] : { ...misfit, value };
  });
  const headers = request.headers
    .replaceAll(JWT, hidden)
    .replaceAll(
      /^([^:\n]+)(: *(?:(?:Bearer|Basic|Token|Bot|Digest|OAuth) +)?)(.*)/gim,
      (line, name: string, scheme: string, value: string) =>
        isSecretInQuery(name) ? name + scheme + hidden(value) : line,
    );
  const answer = request.answer && { ...request.answer, body: inBody(request.answer.body, isSecretName) };
  return { ...request, headers, body: inBody(request.body), answer, misfits };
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
      if (/^(\w+ )?(undefined|null)$/.test(value)) return `${name}: ${value}`;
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
