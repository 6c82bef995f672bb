import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { outlineOf, withoutCredentials } from "../../../src/evidence/exchange.ts";
import { messageIn } from "../../../src/tap/node/wire.ts";
import { sent } from "../diagnosis/evidence.ts";
import { seeded } from "../seeded.ts";

describe("a message on the wire", () => {
  const CODINGS = {
    identity: (bytes) => bytes,
    gzip: gzipSync,
    deflate: deflateSync,
    br: brotliCompressSync,
    BR: brotliCompressSync,
  };
  const message = fc.record({
    body: fc.string({
      unit: fc.constantFrom("a", "0", "é", "天", "😀", "\r\n", "\r\n\r\n"),
      maxLength: 60,
      size: "max",
    }),
    coding: fc.constantFrom(...Object.keys(CODINGS)),
    sizes: fc.option(fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 })),
    extension: fc.constantFrom("", ";a=1"),
    before: fc.constantFrom("", "HTTP/1.1 100 Continue\r\n\r\n", "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"),
  });

  function bytesOf({ body, coding, sizes, extension, before }) {
    const head = `${before}HTTP/1.1 200 OK\r\nContent-Encoding: ${coding}\r\n${sizes ? "Transfer-Encoding: chunked\r\n" : ""}\r\n`;
    const parts = [head];
    let rest = CODINGS[coding](Buffer.from(body));
    for (let index = 0; sizes && rest.length > 0; index++) {
      const chunk = rest.subarray(0, sizes[index % sizes.length]);
      parts.push(`${chunk.length.toString(16)}${extension}\r\n`, chunk, "\r\n");
      rest = rest.subarray(chunk.length);
    }
    return Buffer.concat([...parts, sizes ? "0\r\nExpires: 0\r\n\r\n" : rest].map((part) => Buffer.from(part)));
  }

  test("has the same body in any chunks and any coding", () => {
    fc.assert(
      fc.property(message, (given) => {
        expect(messageIn(bytesOf(given))).toMatchObject({ firstLine: "HTTP/1.1 200 OK", body: given.body });
      }),
      seeded(300),
    );
  });

  test("has the start of its body, wherever it is cut", () => {
    fc.assert(
      fc.property(message, fc.nat(60), (given, lost) => {
        const bytes = bytesOf(given);
        return given.body.startsWith(messageIn(bytes.subarray(0, bytes.length - lost)).body.replace(/\uFFFD$/, ""));
      }),
      seeded(300),
    );
  });

  test("is not inflated without bound", () => {
    expect(messageIn(bytesOf({ body: "a".repeat(5e6), coding: "gzip", before: "" })).body).toHaveLength(0);
  });
});

describe("a credential that the plugin has brought", () => {
  const hidden = (request, args = {}) => withoutCredentials(sent("https://crm.example/a", request), args);
  const secret = fc.string({ unit: fc.constantFrom(...'a7+/=&"\\ é-'.split("")) }).map((middle) => `Zq1${middle}Zq2`);
  const name = fc.constantFrom("password", "client_secret", "apiKey", "access_token", "refreshToken");
  const neighbour = fc.constantFrom("", "plain", 'a "b', "c:\\", ["https://a.example/?b=1&c=2"], { key: 1 });
  const form = (fields) => new URLSearchParams(fields).toString();
  const BODIES = {
    JSON: (key, value, other) => JSON.stringify({ other, [key]: value, last: other }),
    "laid-out JSON": (key, value, other) => JSON.stringify([{ other, user: { [key]: value } }], null, 2),
    "JSON that is cut": (key, value) => JSON.stringify({ [key]: value }).slice(0, -3),
    "a list in JSON": (key, value) => JSON.stringify({ [key]: [value] }),
    "an object in JSON": (key, value, other) => JSON.stringify({ other, [key]: { type: 1, value } }),
    "the end of a list in JSON": (key, value) => JSON.stringify({ [key]: ["first", value] }),
    "JSON in JSON": (key, value, other) => JSON.stringify({ variables: JSON.stringify({ other, [key]: value }) }),
    "a form": (key, value, other) => form({ other, [key]: value, last: "1" }),
    "a nested form": (key, value) => form({ [`user[${key}]`]: value }),
    "JSON in a form": (key, value) => form({ payload: JSON.stringify({ [key]: value }) }),
    "an address in JSON": (key, value) => JSON.stringify({ next: `https://crm.example/a?${form({ [key]: value })}` }),
    "a form's part": (key, value) => `--b\r\nContent-Disposition: form-data; name="${key}"\r\n\r\n${value}\r\n--b--`,
    XML: (key, value) => `<login><user>a</user><n:${key} type="text">${value}</n:${key}></login>`,
  };

  test.each(Object.entries(BODIES))("does not survive in %s, sent or received", (_, bodyOf) => {
    fc.assert(
      fc.property(name, secret, neighbour, (...parts) => {
        const body = bodyOf(...parts);
        expect(JSON.stringify(hidden({ body, answer: { body } }))).not.toContain("Zq");
      }),
      seeded(100),
    );
  });

  test("leaves the JSON around it as it was", () => {
    fc.assert(
      fc.property(name, secret, neighbour, (key, value, other) => {
        expect(hidden({ body: BODIES.JSON(key, value, other) }).body).toBe(BODIES.JSON(key, "[redacted]", other));
      }),
      seeded(100),
    );
  });

  test("does not survive as a number, while a count does", () => {
    const body = '{"password": 48151623, "budget_tokens": 1024}';
    expect(hidden({ body }).body).toBe('{"password": "[redacted]", "budget_tokens": 1024}');
  });

  test("does not survive in a header", () => {
    const header = fc.constantFrom(
      "Authorization",
      "proxy-authorization",
      "Cookie",
      "X-API-Key",
      "Ocp-Apim-Subscription-Key",
      "PRIVATE-TOKEN",
      "x-auth",
      "X-Transmission-Session-Id",
    );
    fc.assert(
      fc.property(header, fc.constantFrom("", "Bearer ", "basic ", "Custom "), secret, (key, scheme, value) => {
        const { headers } = hidden({ headers: `host: a\n${key}: ${scheme}${value}\naccept: b` });
        expect(headers).toBe(`host: a\n${key}: ${scheme === "Custom " ? "" : scheme}[redacted]\naccept: b`);
      }),
      seeded(100),
    );
  });

  test("does not survive under any name if it is a JSON web token", () => {
    const token = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhIn0.Zq1";
    const request = {
      headers: `x-session: ${token}`,
      body: `assertion=${token}`,
      answer: { body: `{"jwt":"${token}"}` },
    };
    expect(JSON.stringify(hidden(request))).not.toMatch(/eyJ|Zq/);
  });

  test("does not survive in what departs from the API's description", () => {
    const misfits = [
      { kind: "value", at: "header.X-Api-Key", value: "Zq1" },
      { kind: "type", at: "body", value: { password: "Zq1" } },
      { kind: "value", at: "query.limit", value: "500" },
    ];
    expect(hidden({ misfits }).misfits).toEqual([{ ...misfits[1], value: { password: "[redacted]" } }, misfits[2]]);
  });

  test.each(["undefined", "null", "[object Promise]", "stand-in-token", "probe-token"])("is not %s", (value) => {
    const request = { headers: `authorization: Bearer ${value}`, body: JSON.stringify({ token: value }) };
    expect(hidden(request, { token: "probe-token" })).toMatchObject(request);
  });
});

test("the outline of a request has what its plugin decides, and nothing that its client adds", () => {
  const headers =
    "Host: a\nUser-Agent: node\nAccept: */*\nX-Team: 7\nAuthorization: Bearer b\nContent-Type: application/x-www-form-urlencoded;charset=UTF-8";
  expect(outlineOf({ method: "POST", url: "https://crm.example/a?b=1&b=2&c=?", headers, body: "d=e+f" })).toEqual({
    method: "POST",
    url: "https://crm.example/a",
    query: { b: ["1", "2"], c: "?" },
    headers: ["authorization: Bearer", "content-type: application/x-www-form-urlencoded", "x-team"],
    body: { d: "e f" },
  });
});
