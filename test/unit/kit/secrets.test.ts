import { inspect } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { isSecretSetting, namedSecretsIn } from "../../../src/evidence/secret-names.ts";
import { redactArguments, redactRecord, redactText, Secrets } from "../../../src/evidence/secrets.ts";
import { readReport } from "../../../src/report/read.ts";
import { reportSchema } from "../../../src/report/schema.ts";
import { shorten, unique } from "../../../src/system/values.ts";
import { seeded } from "../seeded.ts";

const REDACTED = "[redacted]";
const released = readReport("test/released/0.1.0/report.json");
const NAMED = "[redacted: env.X]";

function known(...values) {
  const secrets = new Secrets();
  for (const value of values) secrets.add("env.X", value);
  return secrets;
}

const hidden = (text, values) => redactText(text, known(...values), false);

const anySecret = fc
  .string({ unit: "grapheme", minLength: 3 })
  .chain((start) => fc.string().map((end) => `k3y${start}${end}x`));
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
  (secret) => secret.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;"),
  (secret) => secret.replaceAll(/\s+/g, " "),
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
  .array(
    fc.string({ unit: pieces, minLength: 6, maxLength: 8 }).map((inner) => `[${inner}.`),
    { minLength: 1, maxLength: 4 },
  )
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
      expect(redactArguments(holding(spell(secret)), known(secret))).toEqual(holding(REDACTED));
      expect(redactRecord({ args: holding(spell(secret)) }, known(secret))).toEqual({ args: holding(NAMED) });
    }),
    seeded(200),
  );
});

test("none of several tangled secrets survives, in whatever order they are known", () => {
  fc.assert(
    fc.property(tangle, ([text, secrets]) => {
      const redacted = hidden(text, secrets);
      const rests = redacted.split(REDACTED);
      expect(secrets.filter((secret) => rests.some((rest) => rest.includes(secret)))).toEqual([]);
      expect(hidden(text, secrets.toReversed())).toBe(redacted);
    }),
    seeded(500),
  );
});

test("redacting twice changes nothing", () => {
  fc.assert(
    fc.property(tangle, ([text, secrets]) => {
      const redacted = redactText(text, known(...secrets));
      expect(redactText(redacted, known(...secrets))).toBe(redacted);
    }),
    seeded(500),
  );
});

test("other data survives", () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: "binary" }), anySecret, (value, secret) => {
      const json = JSON.stringify(value);
      expect(JSON.stringify(redactArguments(value, known(secret)))).toBe(json);
      expect(JSON.stringify(redactRecord(value, known(secret)))).toBe(json);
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
  [
    "a key that something else has cut",
    "key sk-0123456789abcdef, it said",
    ["sk-0123456789abcdefghij"],
    `key ${REDACTED}, it said`,
  ],
  ["a secret at the end of a long text", `${"x ".repeat(100)}open ses`, ["open sesame"], "x ".repeat(100) + REDACTED],
  ["a key that the host has masked", "key sk-012…cdef.", ["sk-0123456789abcdef"], `key ${REDACTED}.`],
  ["a word after an escape", "a\\nletmein%20letmein", ["letmein"], `a\\n${REDACTED}%20${REDACTED}`],
  ["a secret in a forged marker", "[redacted: hunter22]", ["hunter22"], `[redacted: ${REDACTED}]`],
  ["a bearer token in lower case", "bearer 0123456789abcdef", [], `bearer ${REDACTED}`],
  ["the password of a mail address", "smtp://me@acme.test:pw@host", [], `smtp://me@acme.test:${REDACTED}@host`],
  ["a URL's password", "postgres://me:p@ss@db/x", [], `postgres://me:${REDACTED}@db/x`],
])("nothing is left of %s", (_what, text, secrets, wanted) => {
  expect(hidden(text, secrets)).toBe(wanted);
});

test.each([
  '{"url":"http://localhost:3000","from":"ann@example.com"}',
  '{"url":"http://localhost","from":"ann@example.com"}',
  "Bearer of bad news",
  "required: 1000000",
  "a test of sk-012 and sk-0123X",
])("%s holds no secret", (text) => {
  expect(hidden(text, ["test", "", "sk-0123456789", "require", 100_000])).toBe(text);
});

test("a value is known by its source, under any name and at any depth", () => {
  const secrets = new Secrets();
  secrets.add("pluginConfig", {
    crm: { room: "ordinary", seats: [{ pin: 33_333_333 }], users: { xoxb9Yk2Lq77Zr0Pw: "administrator" } },
  });
  expect(redactText("ordinary 33333333 xoxb9Yk2Lq77Zr0Pw administrator", secrets)).toBe(
    "[redacted: pluginConfig.crm.room] [redacted: pluginConfig.crm.seats.0.pin] [redacted: a key of pluginConfig.crm.users] [redacted: pluginConfig.crm.users.*]",
  );
  expect(redactArguments({ pin: 33_333_333, limit: 12_345, ordinary: 1 }, secrets)).toEqual({
    pin: REDACTED,
    limit: 12_345,
    [REDACTED]: 1,
  });
});

test.each([
  ["https://chat.example/hooks/T01/my-alerts", "POST chat.example /hooks/T01/my-alerts", "POST chat.example *"],
  ["https://chat.example/hooks/T01/Zk29fLq0", "no hook Zk29fLq0", "no hook *"],
  ["https://bot.example/bot7700123:AAHxkQpzRwTTbbnmqwerty/", "token AAHxkQpzRwTTbbnmqwerty", "token *"],
  ["https://api.example/v1?code=A-b_c.d&format=metric", "code A-b_c.d in metric", "code * in metric"],
  ["https://eo1x9z7k.hooks.example", "eo1x9z7k.hooks.example", "*.hooks.example"],
  ["postgres://reporting:in%2Furl@db.example/crm", "reporting in/url db.example", "* * db.example"],
  ["Server=db;User Id=sa;Password=letmein;", "login failed: letmein", "login failed: *"],
  ['{"private_key":"-----BEGIN\\nMIIEv/QIBADAN+Bgkq\\n-----END"}', "MIIEv/QIBADAN+Bgkq", "*"],
  ["--pin=open-sesame", "bad open-sesame", "bad *"],
])("the telling part of %s is a secret by itself", (value, text, wanted) => {
  expect(hidden(text, [value]).replaceAll(REDACTED, "*")).toBe(wanted);
});

test.each([
  ["ada:Sommer2024!", "bad Sommer2024!.", "bad *."],
  ["ada:Sommer#2024!", "?p=Sommer%232024!", "?p=*"],
  ["ada:correcthorse", "bad correcthorse", "bad *"],
  ["alphaSecret1,betaSecret2", "tried x,betaSecret2", "tried x,*"],
  ["sid=hunterHunter!", "bad hunterHunter!", "bad *"],
  ['{"pin":"Winter2025!"}', '{"got":"Winter2025!"}', '{"got":"*"}'],
  ["https://eoZk29fLq0AbC7x.hooks.example/in", "eozk29flq0abc7x.hooks.example", "*.hooks.example"],
  ["open-sesame", "İ OPEN-SESAME", "İ *"],
])("what a text shares with %s is a secret, here and in another process", (value, text, wanted) => {
  for (const secrets of [known(value), Secrets.of(known(value).list())])
    expect(redactText(text, secrets, false).replaceAll(REDACTED, "*")).toBe(wanted);
});

test("no twelve characters of a key survive, in any case and whatever stands around the key", () => {
  const key = fc.stringMatching(/^[a-zA-Z\d]{16,40}$/);
  const around = fc.string({ unit: fc.constantFrom(...`ab:,;="{ |`.split("")) });
  const recase = fc.constantFrom("toString", "toLowerCase", "toUpperCase");
  fc.assert(
    fc.property(around, key, around, fc.nat(), fc.nat(), recase, (before, inner, after, from, more, how) => {
      const start = from % (inner.length - 11);
      const part = inner.slice(start, start + 12 + (more % 20))[how]();
      expect(hidden(`(${part})`, [before + inner + after])).toBe(`(${REDACTED})`);
    }),
    seeded(300),
  );
});

test("words, times, hosts and published names stay, though a value has them too", () => {
  const secrets = known(
    "Check the configuration of the plugin",
    "Password1,myConnectionSecret",
    "https://eu2west.storage.example/a",
    "postgres://me:pw@eu2west.storage.example",
    "2027-01-02T17:00:00Z",
    "getContacts,Sommer2024!",
  );
  secrets.publish(["crm_getContact"]);
  const text =
    "crm_getContact: the configuration, password or connections of eu2west.storage.example, 2027-01-02T18:00:00Z";
  for (const each of [secrets, Secrets.of(secrets.list())])
    expect(redactText(`${text} Sommer2024!`, each)).toBe(`${text} ${NAMED}`);
});

test("what is published is no secret, even if it was added before, and nor is a place on this machine", () => {
  const secrets = known("celsius", "weather", "http://127.0.0.1:4000/", import.meta.filename, "/tmp/not/there.db");
  expect(redactText("celsius", secrets)).toBe(NAMED);
  secrets.publish(["celsius", "weather_today", "http://127.0.0.1:4000"]);
  expect(secrets.list()).toEqual([]);
  expect(redactText("celsius", secrets)).toBe("celsius");
});

test("a report keeps its structure and its names, whichever of its own texts the settings hold", () => {
  const identity = ({ ok, runs }) =>
    runs.flatMap(({ host, forms, plugins }) =>
      plugins.map(({ id, tools, findings }) => [
        [ok, host, forms, id],
        tools.map(({ name, verdict, calls }) => [name, verdict, calls?.map(({ agent, stages }) => [agent, stages])]),
        findings.map(({ code, tool, location, parameters }) => [code, tool, location, parameters]),
      ]),
    );
  const texts = unique(JSON.stringify(released).match(/(?<=")[^"\\]{6,40}(?=")/g));
  fc.assert(
    fc.property(fc.subarray(texts), (values) => {
      expect(identity(reportSchema.parse(redactRecord(released, known(...values))))).toEqual(identity(released));
    }),
    seeded(20),
  );
});

test("the time for a large report hardly depends on the number of secrets", () => {
  const large = Array.from({ length: 2000 }, (_, index) => ({
    result: `{"row":${index},"text":"some words"} `.repeat(30),
  }));
  const keys = fc.sample(fc.base64String({ minLength: 32, maxLength: 32 }), { seed: 1, numRuns: 500 });
  const cpuMs = (secrets) => {
    redactText("compiled", secrets);
    const before = process.cpuUsage();
    redactRecord(large, secrets);
    return process.cpuUsage(before).user / 1000;
  };
  expect(cpuMs(known(...keys))).toBeLessThan(20 * cpuMs(known(keys[0])) + 500);
});

test("among settings, a page's token is named as a credential and a count of tokens is not", () => {
  const named = { FB_PAGE_TOKEN: "a", agents: { 0: { apiKey: "b" } }, credentials: { pin: "c" } };
  expect(namedSecretsIn({ ...named, MAX_TOKENS: "100000", keyboard: "k" })).toEqual(named);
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
  expect(hidden(`sent ${spelled}.`, [AWKWARD])).toBe(`sent ${REDACTED}.`);
});

test("no line of a key survives util.inspect, which prints each on its own", () => {
  const lines = ["A", "B", "C"].map((letter) => `${letter}1x`.repeat(20));
  const key = lines.join("\n");
  expect(hidden(inspect({ key }), [key])).not.toContain("1x");
});

test("a secret that is cut short within an escape leaves no start", () => {
  expect(hidden("sk-0123%2… (40 characters)", ["sk-0123/456"])).toBe(`${REDACTED}… (40 characters)`);
});

test("the token of a known header is a secret without its scheme", () => {
  expect(hidden("bad key t0ps3cret", ["Token t0ps3cret"])).toBe(`bad key ${REDACTED}`);
});

test("a Basic header is a secret even if its password is unknown, and the word alone is none", () => {
  expect(hidden(`{ authorization: 'Basic ${base64("a:b")}' }`, [])).toBe(`{ authorization: 'Basic ${REDACTED}' }`);
  expect(hidden("Basic information", [])).toBe("Basic information");
});

test.each(["pass", "DB_PASS", "smtpPass", "db-pass", "pwd", "MYSQL_PWD", "PGPASS", "KEY"])(
  "%s names a secret",
  (name) => {
    expect(isSecretSetting(name)).toBe(true);
  },
);

test.each(["bypass", "PROXY_BYPASS", "compass", "passes", "PWD", "OLDPWD"])("%s names no secret", (name) => {
  expect(isSecretSetting(name)).toBe(false);
});

test.each(["https", "wss"])("a key in the query of an %s address is taken out of any text of a report", (scheme) => {
  const note = `It caught a failure (GET ${scheme}://api.example/w?api_key=Zq81xYv0&zone=north failed), and answered`;
  expect(redactRecord({ note }, new Secrets()).note).toBe(note.replace("Zq81xYv0", "[redacted]"));
});
