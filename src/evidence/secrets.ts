import { existsSync } from "node:fs";
import { basename, isAbsolute } from "node:path";
import { unescape } from "node:querystring";
import { expandHome, isLocalPath } from "../system/paths.ts";
import { isObject } from "../system/values.ts";
import { isSecretInQuery } from "./secret-names.ts";
import { isRandom, keysIn, partsOf, URL_PASSWORD } from "./secret-parts.ts";
import { cutter, piecesOf, type Span } from "./shared-runs.ts";
import { MIN_SECRET_LENGTH, type Secret, spanFinder } from "./spellings.ts";

/** Stands for a secret with no known source, and for any among the audit log's arguments. */
export const REDACTED = "[redacted]";
const MARKER = /\[redacted(?:: ([^\]]*))?\]/g;
const MAX_DEPTH = 100;
/** Credentials that a plugin has brought or fetched itself show only by where they stand. */
const BY_POSITION = [/(?<=\bBearer )[\w.~+/=-]{16,}/gi, /(?<=authorization\W{1,12}Basic )[a-z\d+/]+=*/gi, URL_PASSWORD];
const URL_IN_TEXT = /\b(?:http|ws)s?:\/\/(?:\[redacted[^\]]*\]|[^\s"'<>])+/g;
const MAY_HAVE_POSITION = /Bearer |Basic |@/i;

/** What the user has supplied, each value with the name of its source. Any of it may be a secret. */
export class Secrets {
  readonly #known = new Map<string, Secret>();
  readonly #values = new Map<string, string | number>();
  readonly #published = new Set<string>();
  readonly #root: string;
  #compiled: { find: (text: string) => Span[]; sources: Set<string> } | undefined;

  /** `root` is the folder that relative paths start from. */
  constructor(root = ".") {
    this.#root = root;
  }

  /** Takes over what another process has listed. */
  static of(list: Secret[]): Secrets {
    const secrets = new Secrets();
    for (const secret of list) secrets.#known.set(secret.value, secret);
    return secrets;
  }

  /** Adds every text and number in `data`, under its path from `source`. A value keeps the first source that has it. */
  add(source: string, data: unknown, parts: (value: string) => string[] = partsOf): void {
    if (typeof data === "object" && data !== null) {
      for (const [name, item] of Object.entries(data)) {
        // A table may have tokens for its keys.
        const isKey = /\d/.test(name) && name.length >= 16 && keysIn(name).length > 0;
        if (isKey) this.add(`a key of ${source}`, name, keysIn);
        this.add([source, isKey ? "*" : name].filter(Boolean).join("."), item, parts);
      }
    } else if (typeof data === "string" || typeof data === "number") {
      this.#values.set(nameOf(source), data);
      for (const part of this.#partsOf(String(data).trim(), parts)) {
        const text = part.includes("://") || part.startsWith("/") ? part.replace(/\/$/, "") : part;
        this.withhold(source, text, piecesOf(text));
      }
    }
  }

  /** Adds one text as it is. Without `pieces`, it is not found in part. */
  withhold(source: string, text: string, pieces: string[] = []): void {
    if (text.length < MIN_SECRET_LENGTH || this.#known.has(text)) return;
    this.#known.set(text, { value: text, source: nameOf(source), pieces });
    this.#compiled = undefined;
  }

  /** Each value as it was supplied, by its source, in the order in which they were added. */
  values(): Record<string, string | number> {
    return Object.fromEntries(this.#values);
  }

  /** These texts are the kit's own or a plugin's to show, so a value that is one, or a part of one, is no secret. */
  publish(texts: string[]): void {
    const { size } = this.#published;
    for (const text of texts) this.#published.add(text);
    if (this.#published.size > size) this.#compiled = undefined;
  }

  list(): Secret[] {
    const published = [...this.#published].join("\0");
    const cut = cutter(published);
    return [...this.#known.values()]
      .filter(({ value }) => !published.includes(value))
      .map(({ value, source, pieces = [] }) => ({ value, source, pieces: pieces.flatMap(cut) }));
  }

  /** Where a text has a secret, or the marker of one. */
  spansIn(text: string): Span[] {
    const { find, sources } = (this.#compiled ??= {
      find: spanFinder(this.list()),
      sources: new Set([...this.#known.values()].map(({ source }) => source)),
    });
    const markers = text.includes("[redacted") ? [...text.matchAll(MARKER)] : [];
    const placed = MAY_HAVE_POSITION.test(text) ? BY_POSITION.flatMap((pattern) => [...text.matchAll(pattern)]) : [];
    const spanOf = ({ index, 0: found, 1: source }: RegExpExecArray): Span => [index, index + found.length, source];
    const own = markers.filter(([, source]) => source === undefined || sources.has(source));
    return [...own.map(spanOf), ...find(text), ...placed.map(spanOf)];
  }

  /** A place on this machine is no secret, and messages must be able to name it. */
  #partsOf(value: string, parts: (value: string) => string[]): string[] {
    const path = expandHome(value);
    if (value.length < MIN_SECRET_LENGTH || existsSync(isAbsolute(path) ? path : `${this.#root}/${path}`)) return [];
    return isLocalPath(path) ? keysIn(basename(path)).filter(isRandom) : parts(value);
  }
}

/** A source stands in JSON, markup and code, so it has no character that any of those would escape. */
function nameOf(source: string): string {
  return source.replaceAll(/[^\w $*./@-]/g, "_");
}

/** The text with each secret's source in its place. Redacting the result again changes nothing. */
export function redactText(text: string, secrets: Secrets, isNamed = true): string {
  // A replacement can complete another match, such as a URL whose user was a secret with a space.
  for (let current = text; ;) {
    const next = replaceOnce(current, secrets.spansIn(current), isNamed);
    if (next === current) return next;
    current = next;
  }
}

/** Every secret is found before any is replaced, so that one which overlaps another, or a marker, leaves no rest. */
function replaceOnce(text: string, spans: Span[], isNamed: boolean): string {
  let redacted = "";
  let position = 0;
  for (const [start, end, source] of spans.toSorted((a, b) => a[0] - b[0] || b[1] - a[1])) {
    if (start >= position)
      redacted += text.slice(position, start) + (isNamed && source ? `[redacted: ${source}]` : REDACTED);
    position = Math.max(position, end);
  }
  return redacted + text.slice(position);
}

/** A URL without the keys that a plugin has brought or fetched itself, which show only by their names in the query. */
export function redactQuery(url: string): string {
  return url.replaceAll(/(?<=[?&#;])([^=&#;?]+)=(?!\[redacted)[^&#]*/g, (pair, name: string) =>
    isSecretInQuery(unescape(name)) ? `${name}=${REDACTED}` : pair,
  );
}

/** Arguments as the audit log stores them. Suites compare that column, so it has the same marker for every source. */
export function redactArguments(args: unknown, secrets: Secrets): unknown {
  return redactValue(args, (text) => redactText(text, secrets, false));
}

/** The fields of reports and evidence by which things are matched and judged. No value of the user's flows into them. */
const IDENTITY = new Set(
  `id name offeredAs plugin tool agent kind code severity verdict form forms dispatchedIn missingForms callId runId
  turnId eventType file version method parameters unread carries label coreTools hiddenBy enforced commit project projects`.split(
    /\s+/,
  ),
);
/** The fields whose keys and numbers are the user's or a plugin's too. */
const FREE_FORM = new Set(["arguments", "args", "schema", "offeredSchema", "hints", "shape", "value"]);

/** A copy of a report, of evidence or of a text, with its structure and its names intact, and with no secret. */
export function redactRecord<Data>(data: Data, secrets: Secrets): Data {
  const redact = (text: string): string => redactText(text, secrets).replaceAll(URL_IN_TEXT, redactQuery);
  const visit = (value: unknown, field: string): unknown => {
    if (FREE_FORM.has(field)) return redactValue(value, redact);
    if (typeof value === "string" && field === "url") return redactQuery(redact(value));
    if (typeof value === "string") return IDENTITY.has(field) ? value : redact(value);
    if (Array.isArray(value)) return value.map((item) => visit(item, field));
    if (!isObject(value) || field === "madeUp") return value;
    // A route's path may be built from a setting, and a crash's `code` is source text.
    const isText = (name: string): boolean =>
      name === "name" ? value.kind === "route" : name === "code" && "escaped" in value;
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [name, visit(item, isText(name) ? "" : name)]),
    );
  };
  return visit(data, "") as Data;
}

/** Data of any shape, with its keys and numbers redacted like its texts. */
export function redactValue(value: unknown, redact: (text: string) => string, depth = 0): unknown {
  if (typeof value === "string") return redact(value);
  if (typeof value === "number") return redact(String(value)) === String(value) ? value : redact(String(value));
  if (depth > MAX_DEPTH) return REDACTED;
  if (Array.isArray(value)) return value.map((item) => redactValue(item, redact, depth + 1));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [redact(name), redactValue(item, redact, depth + 1)]),
  );
}
