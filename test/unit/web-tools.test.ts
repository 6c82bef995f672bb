import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { startMock } from "dispatch-probe/mocks";
import { afterAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { braveMock } from "../../e2e/web/mock/brave.ts";
import { connectBraveMock } from "../../e2e/web/mock/client.ts";
import plugin from "../../plugins/pinchy-web/index.ts";
import manifest from "../../plugins/pinchy-web/openclaw.plugin.json" with { type: "json" };
import { hostOf } from "./reference-plugins.ts";

const apiKey = "BSA-right-key";
const server = await startMock(braveMock(apiKey), {});
const brave = connectBraveMock(server.url);
afterAll(() => server.stop());

let unique;
beforeEach(() => {
  unique = randomUUID().replaceAll("-", "");
});

const settings = { baseUrl: server.url, apiKey, allowedPrivateHosts: [new URL(server.url).host] };
const { call, testManifest, testParameters, testUnknownParameter } = hostOf(plugin, () => settings);
const search = (params, options) => call("pinchy_web_search", params, options);
const fetchPage = (params, options) => call("pinchy_web_fetch", params, options);

async function loopbackServer(handler = (_, response) => response.end("For staff only")) {
  const own = createServer(handler);
  const connected = vi.fn();
  await once(own.on("connection", connected).listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => own.close().closeAllConnections());
  const { port } = own.address();
  return { port, url: `http://127.0.0.1:${port}/`, connected };
}

testManifest(manifest);
testUnknownParameter();
testParameters(async () => ({ query: unique, url: server.url + (await brave.seedPage(unique, {})) }));

describe("pinchy_web_search", () => {
  const entry = (title, description, ageDays = 0) => ({ title, url: "https://example.com/", description, ageDays });

  test("gives the wanted page of fresh results, undecorated", async () => {
    const query = `crème & brûlée ${unique}`;
    await brave.seedResults([entry("Stale", query, 90), ...["First", "Second", "Third"].map((t) => entry(t, query))]);
    expect(await search({ query, count: 1, page: 2, freshness: "week" })).toMatchObject({
      results: [{ title: "Second", description: query, date: expect.any(String) }],
      nextPage: 3,
    });
    expect(await brave.requests({ matching: unique })).toMatchObject([
      { query: { q: [query], count: ["1"], offset: ["1"], freshness: ["pw"] } },
    ]);
  });

  test("offers no page past the results, or past the last that Brave serves", async () => {
    await brave.seedResults(Array.from({ length: 11 }, () => entry("Many", unique)));
    expect(await search({ query: unique, page: 2 })).toEqual({ results: [expect.anything()] });
    expect(await search({ query: unique, count: 1, page: 10 })).toEqual({ results: [expect.anything()] });
  });

  test("no match is an empty list", async () => expect(await search({ query: unique })).toEqual({ results: [] }));

  test("says why Brave rejects a query", async () => {
    await expect(search({ query: "a ".repeat(51) })).rejects.toThrow(/422 VALIDATION.*50 words/);
  });

  test("without a key names the setting, and asks nothing", async () => {
    await expect(search({ query: unique }, { config: { apiKey: undefined } })).rejects.toThrow("set apiKey");
    expect(await brave.requests({ matching: unique })).toEqual([]);
  });

  test("uses an agent's own key instead of the shared one", async () => {
    const config = { agents: { stranger: { apiKey: "wrong-key" } } };
    await expect(search({ query: unique }, { config, agent: "stranger" })).rejects.toThrow(
      "422 SUBSCRIPTION_TOKEN_INVALID",
    );
    await search({ query: unique }, { config });
  });

  test.each([
    ["throttled", "429 RATE_LIMITED", 30_000],
    ["bad-key", "422 SUBSCRIPTION_TOKEN_INVALID", 30_000],
    ["hang", "pinchy_web_search timed out after 200 ms", 200],
  ])("the fault %s is an error", async (fault, reason, timeoutMs) => {
    await brave.failNext(fault, { matching: unique });
    await expect(search({ query: unique }, { config: { timeoutMs } })).rejects.toThrow(reason);
  });

  test("does not quote a key that fetch rejects", async () => {
    const error = await search({ query: unique }, { config: { apiKey: "top\nsecret" } }).catch((thrown) => thrown);
    expect(error.message).toContain("Brave Search failed");
    expect(error.stack).not.toContain("secret");
  });

  test("does not carry the key along a redirect", async () => {
    const elsewhere = await loopbackServer();
    const moved = await loopbackServer((_, response) => response.writeHead(302, { location: elsewhere.url }).end());
    await expect(search({ query: unique }, { config: { baseUrl: moved.url } })).rejects.toThrow("redirect");
    expect(elsewhere.connected).not.toHaveBeenCalled();
  });
});

describe("pinchy_web_fetch", () => {
  const anyPort = { allowedPrivateHosts: ["127.0.0.1"] };

  test("follows a redirect and reads from an offset, with no key sent", async () => {
    const page = await brave.seedPage(unique, { body: "<h1>Menu</h1><p>Crème brûlée</p>" });
    const moved = await brave.seedRedirect(`${unique}-moved`, page);
    expect(await fetchPage({ url: server.url + moved, offset: 13 })).toEqual({
      url: server.url + page,
      contentType: "text/html; charset=utf-8",
      text: "<p>Crème brûlée</p>",
      truncated: false,
    });
    const requests = await brave.requests({ matching: unique });
    expect(requests).toMatchObject([{ path: moved }, { path: page }]);
    expect(JSON.stringify(requests)).not.toContain(apiKey);
  });

  const meta = '<meta charset="iso-8859-1">';
  const pragma = '<meta http-equiv="Content-Type" content="text/html; charset=windows-1251">';
  test.each([
    ["its header", "text/html; charset=ISO-8859-1", "latin1", "Größe £", "Größe £"],
    ["a quoted label", 'text/plain;charset="windows-1252"', "latin1", "\x80 \x93a\x94", "€ “a”"],
    ["a charset of several bytes", "text/plain; charset=Shift_JIS", "latin1", "\x93\x8c\x8b\x9e", "東京"],
    ["a meta tag", "text/html", "latin1", `${meta}Größe`, "Größe"],
    ["a late meta tag", "text/html", "latin1", `<!--${" ".repeat(2000)}-->${pragma}\xc4\xe0`, "Да"],
    ["an XML declaration", "application/rss+xml", "latin1", '<?xml version="1.0" encoding="ISO-8859-15"?>\xa4', "€"],
    ["a byte order mark", "text/plain", "utf16le", "\ufeffGröße", "Größe"],
    ["its header before a meta tag", "text/html; charset=utf-8", "utf8", `${meta}Größe`, "Größe"],
    ["no meta tag that plain text quotes", "text/plain", "utf8", `${meta}Größe`, "Größe"],
    ["no meta tag that a feed quotes", "text/xml", "utf8", `<?xml version="1.0"?><a>${meta}Größe`, "Größe"],
    ["UTF-8 for an unknown label", "text/html; charset=none", "utf8", "Größe", "Größe"],
    ["UTF-8 for a malformed type", "text/html, text/html", "utf8", "Größe", "Größe"],
  ])("decodes a page by %s", async (_what, type, encoding, body, ending) => {
    const path = await brave.seedPage(unique, { body, encoding, headers: { "content-type": type } });
    expect((await fetchPage({ url: server.url + path })).text.slice(-ending.length)).toBe(ending);
  });

  test("gives a long page in pieces, and needs no key", async () => {
    const url = server.url + (await brave.seedPage(unique, { body: `${"é".repeat(20_000)}end` }));
    const { nextOffset } = await fetchPage({ url }, { config: { apiKey: undefined } });
    expect(await fetchPage({ url, offset: nextOffset })).toMatchObject({ text: "end" });
  });

  test("stops downloading at the size limit", async () => {
    const { url } = await loopbackServer((_, response) => response.write("x".repeat(3_000_000)));
    const page = await fetchPage({ url, offset: 1_999_999 }, { config: anyPort });
    expect(page).toMatchObject({ text: "x", truncated: true });
  });

  test.each([true, false])("times out on a body that stalls (chunked: %s)", async (chunked) => {
    const { url } = await loopbackServer((_, response) => {
      if (!chunked) response.removeHeader("transfer-encoding");
      response.write("The start");
    });
    await expect(fetchPage({ url }, { config: { ...anyPort, timeoutMs: 300 } })).rejects.toThrow("timed out");
  });

  test("fails when the server switches protocols", async () => {
    const upgrade = { connection: "upgrade", upgrade: "websocket" };
    const { url } = await loopbackServer((_, response) => response.writeHead(101, upgrade).end());
    await expect(fetchPage({ url }, { config: anyPort })).rejects.toThrow("without a page");
  });

  test("ends when the host aborts", async () => {
    const host = new AbortController();
    const { url } = await loopbackServer(() => host.abort(new Error("turn cancelled")));
    await expect(fetchPage({ url }, { config: anyPort, signal: host.signal })).rejects.toThrow("turn cancelled");
  });

  test.each(["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])(
    "refuses the private host %s, directly and through a redirect",
    async (host) => {
      const { port, connected } = await loopbackServer();
      const url = `http://${host}:${port}/`;
      await expect(fetchPage({ url })).rejects.toThrow("private address");
      await expect(fetchPage({ url: url.replace("http", "https") })).rejects.toThrow("private address");
      await expect(fetchPage({ url: server.url + (await brave.seedRedirect(unique, url)) })).rejects.toThrow(
        "private address",
      );
      expect(connected).not.toHaveBeenCalled();
    },
  );

  test.each([
    [{ status: 404 }, "answered 404"],
    [{ headers: { "content-type": "image/png" } }, "is image/png, not text"],
    [{ headers: { "content-encoding": "gzip" } }, "compressed with gzip"],
    [{ status: 302, headers: { location: "?again" } }, "redirects more than 5 times"],
    [{ status: 302, headers: { location: "data:,hello" } }, "Only http and https"],
  ])("refuses the page %j", async (page, reason) => {
    await expect(fetchPage({ url: server.url + (await brave.seedPage(unique, page)) })).rejects.toThrow(reason);
  });

  test.each([
    ["not a url", "is not a URL"],
    [server.url.replace("//", "//ada:secret@"), /^A URL with a user name or password is not fetched\.$/],
  ])("refuses a malformed or credentialed URL (%#)", (url, reason) =>
    expect(fetchPage({ url })).rejects.toThrow(reason),
  );
});
