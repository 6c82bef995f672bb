import { unescape } from "node:querystring";
import { isObject } from "../system/values.ts";
import { MIN_SECRET_LENGTH, type Span, spansOf } from "./spellings.ts";

export const REDACTED = "[redacted]";

const MAX_DEPTH = 100;

const SECRET_NAME =
  /(password|passwd|passphrase|secret|token|credential|authorization|cookie|(api|access|private|secret|signing|license)key)s?$/;
// Too short to be looked for within a word, such as "bypass". `PWD` alone is the shell's folder.
const PASSWORD_WORD = /(^|[^A-Za-z])([Pp]ass|PASS|[Pp]wd)$|[a-z\d](Pass|Pwd)$|[_-]PWD$|^(PG|DB)PASS$/;
// Vendors also call counts and cursors tokens.
const COUNT_NAME = /(max|input|output|total)tokens?$/;
const CURSOR_NAME = /(page|next|sync|continuation)tokens?$/;
const SECRET_IN_QUERY = /(^|[_-])(sig|signature|auth|jwt|pass|pwd|app_?id|app_?key)$/i;
const FIELD_NAME = /^[a-z]+([A-Z][a-z]+)*$/;
const MARKER = /\[redacted\]/g;
// It ends at a quote, or a URL and a mail address in one line of JSON would look like one.
const URL_PASSWORD = /(?<=:\/\/[^\s/:"]{0,200}:)[^\s/"]{1,500}(?=@)/g;
const SECRET_IN_TEXT = [
  /(?<=\bBearer )[\w.~+/=-]{16,}/gi,
  /(?<=authorization\W{1,12}Basic )[a-z\d+/]+=*/gi,
  URL_PASSWORD,
];

export function isSecretName(name: string): boolean {
  return soundsSecret(name) && !CURSOR_NAME.test(lettersOf(name));
}

/** Among settings, any "key" or "page token" is a credential; among a tool's arguments it seldom is. */
export function isSecretSetting(name: string): boolean {
  return soundsSecret(name) || /([a-z]Key|(^|[_-])(key|KEY))$/.test(name);
}

/** Worth making a key up for. Redaction errs towards secrecy, but "tokens" are nearly always a count. */
export function isKeyName(name: string): boolean {
  return isSecretSetting(name) && !/tokens$/i.test(name);
}

function soundsSecret(name: string): boolean {
  return PASSWORD_WORD.test(name) || (SECRET_NAME.test(lettersOf(name)) && !COUNT_NAME.test(lettersOf(name)));
}

function lettersOf(name: string): string {
  return name.toLowerCase().replaceAll(/[^a-z]/g, "");
}

/** The strings in some data that stand under a secret's name, such as `apiKey` or `password`. */
export function secretsIn(data: unknown, isSecret = isSecretSetting): string[] {
  if (typeof data !== "object" || data === null) return [];
  return Object.entries(data).flatMap(([name, value]: [string, unknown]) => {
    if (!isSecret(name)) return secretsIn(value, isSecret);
    return typeof value === "string" ? value : secretsIn(value, () => true);
  });
}

/** The passwords of the URLs in some data, as they are written and as they are sent. */
export function urlPasswordsIn(data: unknown): string[] {
  return secretsIn([data], () => true)
    .flatMap((text) => text.match(URL_PASSWORD) ?? [])
    .flatMap((password) => [password, unescape(password)]);
}

/** Redacting the result again changes nothing, and arguments do pass through here twice. */
export function redactText(text: string, secrets: string[]): string {
  // A replacement can complete another match, such as a URL whose user was a secret with a space.
  for (let current = text; ;) {
    const next = replaceOnce(current, secrets);
    if (next === current) return next;
    current = next;
  }
}

/** A URL without its password, and without the values that its query or fragment has under a secret's name. */
export function redactUrl(url: string): string {
  const redacted = url.replaceAll(/(?<=[?&#;])([^=&#;?]+)=[^&#]*/g, (pair, spelled: string) => {
    const name = unescape(spelled);
    return isSecretSetting(name) || SECRET_IN_QUERY.test(name) ? `${spelled}=${REDACTED}` : pair;
  });
  return redactText(redacted, []);
}

/** Every secret is found before any is replaced, so that one which overlaps another, or a marker, leaves no rest. */
function replaceOnce(text: string, secrets: string[]): string {
  const spans = [
    ...secrets.flatMap((secret) => spansOf(secret, text)),
    ...[MARKER, ...SECRET_IN_TEXT].flatMap((pattern) =>
      [...text.matchAll(pattern)].map(({ index, 0: found }): Span => [index, index + found.length]),
    ),
  ];
  let redacted = "";
  let position = 0;
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    if (start >= position) redacted += text.slice(position, start) + REDACTED;
    position = Math.max(position, end);
  }
  return redacted + text.slice(position);
}

/** A copy of tool arguments without the known secrets, and without any value whose name says that it is one. */
export function redactArguments(value: unknown, secrets: string[], depth = 0): unknown {
  if (typeof value === "string") return redactText(value, secrets);
  if (typeof value === "number" && secrets.includes(String(value)) && String(value).length >= MIN_SECRET_LENGTH)
    return REDACTED;
  if (depth > MAX_DEPTH) return REDACTED;
  if (Array.isArray(value)) return value.map((item) => redactArguments(item, secrets, depth + 1));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [
      redactText(name, secrets),
      isSecretName(name) ? REDACTED : redactArguments(item, secrets, depth + 1),
    ]),
  );
}

/** A copy of plain data with the known secrets taken out of its texts. Keys that could be field names stay. */
export function redactTexts<Data>(data: Data, secrets: string[]): Data {
  const redactKey = (key: string): string => (FIELD_NAME.test(key) ? key : redactText(key, secrets));
  const json = JSON.stringify({ data }, (_name, value: unknown) => {
    if (typeof value === "string") return redactText(value, secrets);
    return isObject(value)
      ? Object.fromEntries(Object.entries(value).map(([key, item]) => [redactKey(key), item]))
      : value;
  });
  return (JSON.parse(json) as { data: Data }).data;
}
