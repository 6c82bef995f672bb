import { inspect } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { REDACTED, redactArguments, redactText, redactTexts, secretsIn } from "../../../src/evidence/secrets.ts";
import { shorten } from "../../../src/system/values.ts";
import { seeded } from "../seeded.ts";

const anySecret = fc
  .string({ unit: "grapheme", minLength: 3 })
  .chain((start) => fc.string().map((end) => `k3y${start}${end}`));
const spellings = [
  (secret) => secret,
  (secret) => JSON.stringify(secret).slice(1, -1),
  (secret) => JSON.stringify(JSON.stringify(secret)).slice(3, -3),
  encodeURIComponent,
  encodeURI,
  (secret) => encodeURIComponent(encodeURIComponent(secret)),
  (secret) => encodeURIComponent(secret).replaceAll(/%../g, (escape) => escape.toLowerCase()),
  (secret) => inspect(secret, { breakLength: Infinity }).slice(1, -1),
  (secret) => JSON.stringify(inspect(secret, { breakLength: Infinity }).slice(1, -1)).slice(1, -1),
  (secret) => new URLSearchParams({ q: secret }).toString().slice(2),
];

/** Few and awkward pieces, so that secrets overlap each other, the marker and the patterns of unnamed secrets. */
const pieces = fc.constantFrom(
  ..."ab.*$\\([]/:@ …".split(""),
  "abab",
  "$&",
  "redact",
  "ed]",
  REDACTED,
  "://",
  "Bearer ",
);
const tangle = fc
  .array(fc.string({ unit: pieces, minLength: 6, maxLength: 8 }), { minLength: 1, maxLength: 4 })
  .chain((secrets) => {
    const part = fc.tuple(fc.constantFrom(...secrets), fc.nat(5)).map(([secret, start]) => secret.slice(start));
    return fc.tuple(fc.string({ unit: fc.oneof(pieces, fc.constantFrom(...secrets), part) }), fc.constant(secrets));
  });

/** Puts a text at some place in some data, as a value or as a key. */
const anyNesting = fc
  .array(fc.constantFrom("list", "value", "key"), { maxLength: 6 })
  .map(
    (layers) => (text) =>
      layers.reduce(
        (inner, layer) =>
          ({ list: [1, inner], value: { note: inner, size: 2 }, key: { [`for ${text}`]: inner } })[layer],
        `before ${text} after`,
      ),
  );

test("no known secret survives, however it is spelt and wherever it stands", () => {
  fc.assert(
    fc.property(anySecret, fc.constantFrom(...spellings), anyNesting, (secret, spell, holding) => {
      expect(redactArguments(holding(spell(secret)), [secret])).toEqual(holding(REDACTED));
      expect(redactTexts(holding(spell(secret)), [secret])).toEqual(holding(REDACTED));
    }),
    seeded(200),
  );
});

test("none of several tangled secrets survives, in whatever order they are known", () => {
  fc.assert(
    fc.property(tangle, ([text, secrets]) => {
      const redacted = redactText(text, secrets);
      const rests = redacted.split(REDACTED);
      expect(secrets.filter((secret) => rests.some((rest) => rest.includes(secret)))).toEqual([]);
      expect(redactText(text, secrets.toReversed())).toBe(redacted);
    }),
    seeded(500),
  );
});

test("redacting twice changes nothing", () => {
  fc.assert(
    fc.property(tangle, ([text, secrets]) => {
      const redacted = redactText(text, secrets);
      expect(redactText(redacted, secrets)).toBe(redacted);
    }),
    seeded(500),
  );
});

test("other data survives", () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: "binary" }), anySecret, (value, secret) => {
      const json = JSON.stringify(value);
      expect(JSON.stringify(redactArguments(value, [secret]))).toBe(json);
      expect(JSON.stringify(redactTexts(value, [secret]))).toBe(json);
    }),
    seeded(200),
  );
});

test.each([
  ["secrets that overlap", "abcdef123456", ["abcdef12", "ef123456"], REDACTED],
  ["a secret inside a bearer token", "Bearer 0123hunter2456789abc", ["hunter2"], `Bearer ${REDACTED}`],
  ["a secret that is part of the marker", "hunter2-long", ["hunter2-long", "redact"], REDACTED],
  ["a secret cut short", shorten("key sk-0123456789", 14), ["sk-0123456789"], `key ${REDACTED}… (17 characters)`],
  ["a secret that was read with its line end", "key sk-0123456789.", ["sk-0123456789\r\n"], `key ${REDACTED}.`],
  ["a bearer token in lower case", "bearer 0123456789abcdef", [], `bearer ${REDACTED}`],
  ["the password of a mail address", "smtp://me@acme.test:pw@host", [], `smtp://me@acme.test:${REDACTED}@host`],
  ["a URL's password", "postgres://me:p@ss@db/x", [], `postgres://me:${REDACTED}@db/x`],
])("nothing is left of %s", (_what, text, secrets, wanted) => {
  expect(redactText(text, secrets)).toBe(wanted);
});

test.each([
  '{"url":"http://localhost:3000","from":"ann@example.com"}',
  '{"url":"http://localhost","from":"ann@example.com"}',
  "Bearer of bad news",
  "a test of sk-012 and sk-0123X",
])("%s holds no secret", (text) => {
  expect(redactText(text, ["test", "", "sk-0123456789"])).toBe(text);
});

test("an argument is hidden by its name, but a cursor or a count is not", () => {
  const harmless = { pageToken: "p2", max_tokens: 5, key: "PROJ-1" };
  expect(redactArguments({ ...harmless, login: { password: 1234 }, "X-Api-Key": "k" }, [])).toEqual({
    ...harmless,
    login: { password: REDACTED },
    "X-Api-Key": REDACTED,
  });
});

test("secrets are found in settings at any depth", () => {
  const settings = { url: "u", keyboard: "k", odoo_key: "a", agents: [{ apiKey: "b" }], credentials: { pin: "c" } };
  expect(secretsIn(settings)).toEqual(["a", "b", "c"]);
});

test("among settings, a page's token is a credential and a count of tokens is not", () => {
  expect(secretsIn({ FB_PAGE_TOKEN: "a", syncToken: "b", MAX_TOKENS: "100000" })).toEqual(["a", "b"]);
});

test("a secret of digits or letters alone is found as a number and as a key", () => {
  expect(redactArguments({ pin: 123456, limit: 12345 }, ["123456"])).toEqual({ pin: REDACTED, limit: 12345 });
  expect(redactTexts({ XkQpzRwTT: 1 }, ["XkQpzRwTT"])).toEqual({ [REDACTED]: 1 });
});

test("a secret that is also a field's name leaves the structure alone", () => {
  expect(redactTexts({ message: "message" }, ["message"])).toEqual({ message: REDACTED });
  expect(redactTexts(undefined, ["message"])).toBeUndefined();
});

const AWKWARD = `p@ss w/rd'"\`+é=1&x`;
const base64 = (text, encoding = "base64") => Buffer.from(text).toString(encoding);

test.each([
  ["a URL's path", new URL(`http://api.test/${AWKWARD}`).pathname.slice(1)],
  ["a URL's query", new URL(`http://api.test/?${AWKWARD}`).search.slice(1)],
  ["Python's quote", "p%40ss%20w/rd%27%22%60%2B%C3%A9%3D1%26x"],
  ["Python's json.dumps", "p@ss w/rd'\\\"`+\\u00e9=1&x"],
  ["util.inspect", inspect(AWKWARD).slice(1, -1)],
  ...["", "a", "ab", "abc"].map((user) => [`a Basic header for "${user}"`, base64(`${user}:${AWKWARD}`)]),
  ["a Basic header whose user it is", base64(`${AWKWARD}:`)],
  ["base64url", base64(AWKWARD, "base64url")],
])("a known secret is found as %s spells it", (_how, spelled) => {
  expect(redactText(`sent ${spelled}.`, [AWKWARD])).toBe(`sent ${REDACTED}.`);
});

test("no line of a key survives util.inspect, which prints each on its own", () => {
  const lines = ["A", "B", "C"].map((letter) => `${letter}1x`.repeat(20));
  const key = lines.join("\n");
  expect(redactText(inspect({ key }), [key])).not.toContain("1x");
});

test("a secret that is cut short within an escape leaves no start", () => {
  expect(redactText("sk-0123%2… (40 characters)", ["sk-0123/456"])).toBe(`${REDACTED}… (40 characters)`);
});

test("the token of a known header is a secret without its scheme", () => {
  expect(redactText("bad token t0ps3cret", ["Token t0ps3cret"])).toBe(`bad token ${REDACTED}`);
});

test("a Basic header is a secret even if its password is unknown, and the word alone is none", () => {
  expect(redactText(`{ authorization: 'Basic ${base64("a:b")}' }`, [])).toBe(`{ authorization: 'Basic ${REDACTED}' }`);
  expect(redactText("Basic information", [])).toBe("Basic information");
});

test.each(["pass", "DB_PASS", "smtpPass", "db-pass", "pwd", "MYSQL_PWD", "PGPASS", "KEY"])(
  "%s names a secret",
  (name) => {
    expect(secretsIn({ [name]: "a" })).toEqual(["a"]);
  },
);

test.each(["bypass", "PROXY_BYPASS", "compass", "passes", "PWD", "OLDPWD"])("%s names no secret", (name) => {
  expect(secretsIn({ [name]: "a" })).toEqual([]);
});
