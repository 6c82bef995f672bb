import { once } from "node:events";
import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { withoutCredentials } from "../../../src/evidence/exchange.ts";
import { runTapped } from "./tapped.ts";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "stand-in-")));
const received = [];
const server = createServer(({ headers, url }, response) => (received.push(headers.host + url), response.end("Real")));
await once(server.listen(0, "127.0.0.1"), "listening");
const { port } = server.address();
afterAll(() => (server.close(), rmSync(folder, { recursive: true })));

const URL_OF = '"https://api.vendor.example/v1/" + params.city';
const clients = {
  fetch: `(await (await fetch(${URL_OF})).json()).name`,
  plain_http: `JSON.parse(await text((await once(http.get("http://api.vendor.example/v1/" + params.city), "response"))[0])).name`,
  https: `JSON.parse(await text((await once(https.get(${URL_OF}), "response"))[0])).name`,
  axios: `(await require("axios").post(${URL_OF}, {}, { proxy: false })).data.name`,
  undici: `(await (await require("undici").request(${URL_OF})).body.json()).name`,
  sdk: `(await new (require("openai"))({ apiKey: "x" }).models.retrieve(params.city)).name`,
  behind_busy_thread: `{
    const asked = fetch(${URL_OF});
    for (let tick = 0; tick < 100; tick++) await tick;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2100);
    return (await (await asked).json()).name; }`,
  looks_up_first: `{
    const { address } = await dns.promises.lookup("api.vendor.example");
    const [response] = await once(https.get({ host: address, headers: { host: "api.vendor.example" }, path: "/" + params.city }), "response");
    return JSON.parse(await text(response)).name; }`,
};
const readers = {
  nested: `(await ask()).data.items.map((item) => item.owner.email.split("@")[1]).join()`,
  bare_list: `{ const rows = await ask(); return Array.isArray(rows) ? rows.map((row) => row.title).join() : "none"; }`,
  envelope: `{ const body = await ask(); if (body.error || body.code !== 0) throw new Error(body.msg); return body.data.title; }`,
  own_status: `{ const { state } = await ask(); if (state !== "LIVE") throw new Error(state); return state; }`,
  status_list: `{ const { status } = await ask(); if (!["completed"].includes(status)) throw new Error(status); return status; }`,
  pages: `{ const rows = []; for (let page = {}; page; page = page.next_cursor) rows.push(...(page = await ask()).results); return String(rows.length); }`,
  polls: `{ for (;;) if (["succeeded"].includes((await ask()).status)) return "done"; }`,
  polls_a_task: `{ for (let polls = 0; polls < 11; polls++) if (["SUCCEEDED"].includes((await ask()).task_status)) return "done"; return "never"; }`,
  asks_twice: `{
    for (const place of ["a", "b"]) if ((await (await fetch("https://api.vendor.example/find?q=" + place)).json()).status !== "OK") throw new Error(place);
    return "both"; }`,
  counts_errors: `{ const page = await ask(); return page.errors.length + page.parent.type; }`,
  has_own: `String(Object.hasOwn(await ask(), "result"))`,
  rpc: `{
    const answer = await fetch("https://api.vendor.example/rpc", { method: "POST", body: '{"jsonrpc":"2.0","id":417}' });
    return String((await answer.json()).id); }`,
  finds_its_own: `(await ask()).places.find((place) => place.name === params.city).name`,
  validated: `{ const { z } = require("zod"); const shape = z.object({ sky: z.string(), high: z.number(), dry: z.boolean() }); return String(shape.parse(await ask()).high); }`,
  checked_by_hand: `{
    const { account } = await ask();
    const fields = ["db", "realm", "tenant", "zone", "plan", "tier", "cell"].map((name) => [name, account[name]]);
    const wrong = fields.filter(([, value]) => typeof value === "object").map(([name]) => "account." + name + " must be a string");
    if (wrong.length > 0) throw new Error(wrong.join("; "));
    return account.cell; }`,
  copied: `{
    const copy = async () => Object.fromEntries(Object.entries(await ask()));
    const answer = await copy();
    if (answer.status !== "fine") throw new Error("The key is invalid");
    return answer.title; }`,
  clones: `JSON.stringify(Object.keys(structuredClone({ ...(await ask()) })))`,
  vector: `String((await ask()).data[0].embedding.filter(Number.isFinite).length)`,
  vector_asked_for: `{
    const answer = await fetch("https://api.vendor.example/embed", { method: "POST", body: '{"dimensions": 64}' });
    return String((await answer.json()).embeddings[0].length); }`,
  vector_refused: `{
    const { length } = (await ask()).embedding.values;
    if (length !== 768) throw new Error("Dimension mismatch: got " + length + ", expected 768");
    return String(length); }`,
  vector_in_base64: `String((await openai().embeddings.create({ model: "m", input: "a" })).data[0].embedding.length)`,
  picture: `Buffer.from((await ask()).data[0].b64_json, "base64").toString("latin1", 1, 4)`,
  streamed_chat: `{
    let said = "";
    for await (const part of await openai().chat.completions.create({ model: "m", messages: [], stream: true }))
      said += part.choices[0].delta.content;
    return said; }`,
  events: `{
    const lines = (await (await fetch("https://api.vendor.example/events")).text()).split("\\n");
    const events = lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice(5)));
    return events.find((event) => event.type === "result").title; }`,
  key_file: `JSON.parse(await readFile("${folder}/keys/token.json", "utf8")).account.name`,
  html: `{ const page = await fetch("https://vendor.example/"); if (!page.headers.get("content-type").includes("html")) throw new Error("No page"); return /<h1>(.*?)</.exec(await page.text())[1]; }`,
};
const others = {
  posts: `(await fetch(${URL_OF}, { method: "POST", headers: { authorization: "Bearer hidden", "x-city": "Bergen" }, body: "A body" })).statusText`,
  database: `once(net.connect(5432, "db.vendor.example").end("\\0\\0\\0\\b"), "data")`,
  mail_server: `once(net.connect(25, "mail.vendor.example"), "data")`,
  claimed: `(await fetch("https://api.claimed.example/one")).text()`,
  allowed: `(await fetch("http://127.0.0.1:${port}/two")).text()`,
  key: `String([process.env.VENDOR_API_KEY, process.env.VENDOR_REGION, process.env.VENDOR_PLAN])`,
  program: `String(spawnSync("touch", ["${folder}/touched"]).status)`,
  shell: `promisify(exec)("touch ${folder}/touched")`,
  node_child: `String(execFileSync(process.execPath, ["-p", 'child_process.spawnSync("touch", ["${folder}/touched"]).status'], { env: {} })).trim()`,
};
const crashes = {
  bad_start: `String(execFileSync("echo", "hi"))`,
  caught: `{ try { return params.city.shout(); } catch { return "Later"; } }`,
  on_data: `params.town.trim()`,
  no_owner: `params.runtime.loadConfig()`,
  wrapped: `{ try { return missing(); } catch (cause) { throw new Error("Failed", { cause }); } }`,
  in_promise: `Promise.resolve().then(() => missing()).catch(() => "Later")`,
  no_module: `import("./gone.mjs")`,
  no_file: `readFile(new URL("gone.md", import.meta.url))`,
  endless: `{ const again = () => again() + 1; return again(); }`,
  deliberate: `{ throw new TypeError("city is not a function"); }`,
  rejected: `Promise.reject(ReferenceError("city is not defined"))`,
  other_file: `readFile("${folder}/gone.md")`,
  bad_json: `JSON.parse(params.city)`,
  evaluated: `new Function("return " + params.city)()`,
  misplaced: `String(id.city)`,
  no_await: `{ const answer = Promise.resolve({ rows: [] }); return answer.rows.length; }`,
  rewords: `{ try { return missing(); } catch { throw new Error("Fehlgeschlagen"); } }`,
  logs_and_answers: `{ try { return missing(); } catch (error) { String(error); return "Später"; } }`,
  rewords_later: `{ const run = async () => { await 0; missing(); }; try { await run(); } catch (error) { throw new Error("No"); } }`,
  goes_on: `{ try { missing(); } catch {} if (params.city) throw new Error("No such city"); }`,
  catches_own: `{ const check = () => { throw new Error("No key"); }; try { check(); } catch { return "Fehler"; } }`,
  catches_file: `{ try { return await readFile("${folder}/gone.md"); } catch { return "Fehler"; } }`,
  catches_write: `{ try { require("fs").writeFileSync("${folder}/gone/a.md", ""); } catch { return "Fehler"; } }`,
  catches_sync: `{ try { return require("fs").readFileSync("${folder}/gone.md"); } catch { return "Fehler"; } }`,
  catches_fetch: `{ try { return await fetch("/no-host"); } catch { return "Fehler"; } }`,
  catches_text: `{ try { throw "kaputt"; } catch { return "Fehler"; } }`,
  tests_type: `{ let kind = "name"; try { new URL(params.city); kind = "url"; } catch {} kind += "!"; return kind; }`,
  long_prose:
    '{ const rows = {}; return `With your apiKey ${rows.first.title} was found with your apiKey` + " and with no other apiKey, which is the best match that we have for the city that you have named, or any"; }',
  spread_out: `{ const r = Promise.resolve(); return r./* size */size\n  .toFixed(); }`,
  clones_input: `structuredClone(params).city`,
  prints: "`${Promise.resolve()} ${{}} ${[1]} ${new Date(0)}`",
  checks_type: `Object.prototype.toString.call({})`,
  commented: `{ // apiKey\n const note = "set apiKey first"; return params.town.trim(); }`,
};

const { last, reached, tap } = await runTapped(
  folder,
  { ...clients, ...readers, ...others, ...crashes },
  {
    imports: `
      import { exec, execFileSync, spawnSync } from "node:child_process";
      import dns from "node:dns";
      import { once } from "node:events";
      import { readFile } from "node:fs/promises";
      import http from "node:http";
      import https from "node:https";
      import net from "node:net";
      import { text } from "node:stream/consumers";
      import { promisify } from "node:util";
      const openai = () => new (require("openai"))({ apiKey: "x" });
      const ask = async () => (await fetch("https://api.vendor.example/things")).json();`,
    target: {
      madeUpKey: "any-key",
      madeUpVariables: { VENDOR_REGION: "north" },
      madeUpFiles: [`${folder}/keys/token.json`],
    },
    options: { allowedHosts: [`127.0.0.1:${port}`], claims: [{ hosts: ["*.claimed.example"], port }] },
  },
);

test.each(Object.keys(clients))("a request to a hard-coded host is answered and recorded: %s", (name) => {
  expect(last(name).outcome).toMatchObject({ text: "stand-in-name" });
  expect(last(name).requests).toMatchObject([
    {
      url: expect.stringMatching(/^https?:\/\/api\.(vendor\.example|openai\.com)\/.*Oslo$/),
      standInAnswer: { status: 200 },
    },
  ]);
});

test("no name was looked up, and no connection went beyond loopback", () => {
  expect([...new Set(reached)]).toEqual(["127.0.0.1"]);
});

test.each([
  ["nested", "stand-in.invalid"],
  ["bare_list", "stand-in-title"],
  ["envelope", "stand-in-title"],
  ["own_status", "LIVE"],
  ["status_list", "completed"],
  ["pages", "1"],
  ["polls", "done"],
  ["polls_a_task", "done"],
  ["asks_twice", "both"],
  ["counts_errors", "0stand-in-type"],
  ["has_own", "true"],
  ["rpc", "417"],
  ["finds_its_own", "Oslo"],
  ["validated", "1"],
  ["copied", "stand-in-title"],
  ["clones", '["id"]'],
  ["checked_by_hand", "stand-in-cell"],
  ["vector", "1536"],
  ["vector_asked_for", "64"],
  ["vector_refused", "768"],
  ["vector_in_base64", "1536"],
  ["picture", "PNG"],
  ["streamed_chat", "stand-in-content"],
  ["events", "stand-in-title"],
  ["key_file", "stand-in-name"],
  ["html", "Stand-in"],
])("the stand-in gets a tool through its success path: %s", (name, text) => {
  expect(last(name).outcome).toMatchObject({ text });
});

test("what was learnt of an answer is plain JSON", () => {
  expect(JSON.parse(last("envelope").requests[0].standInAnswer.body)).toMatchObject({
    code: 0,
    data: { title: "stand-in-title" },
  });
});

test("an event stream is recorded as one, so that a mock can repeat it", () => {
  expect(last("streamed_chat").requests[0].standInAnswer.body).toMatch(/^data: \{.*"choices".*\n\ndata: \[DONE\]\n\n$/);
});

test("a request is recorded with its body and headers, but for its credentials", () => {
  const { method, headers, body } = withoutCredentials(last("posts").requests[0], {});
  expect({ method, body }).toEqual({ method: "POST", body: "A body" });
  expect(headers).toContain("x-city: Bergen");
  expect(headers).not.toContain("hidden");
});

test.each([
  ["database", "db.vendor.example:5432"],
  ["mail_server", "mail.vendor.example:25"],
])("another protocol is refused, whoever speaks first: %s", (name, host) => {
  expect(last(name).outcome.message).toContain(`refused a connection to ${host}`);
  expect(last(name).blockedHosts).toEqual([host]);
});

test("a mock and an allowed host get their requests", () => {
  expect(received).toEqual(["api.claimed.example/one", `127.0.0.1:${port}/two`]);
  expect(last("claimed").requests).toMatchObject([{ url: "https://api.claimed.example/one" }]);
  expect(last("claimed").requests[0].standInAnswer).toBeUndefined();
});

test("a plugin gets a key and its made-up variables, and the rest are reported as unset", () => {
  expect(last("key").outcome.text).toBe("any-key,north,");
  expect(tap.copy("copy").madeUpVariables).toMatchObject({ VENDOR_API_KEY: "any-key", VENDOR_REGION: "north" });
  expect(tap.copy("copy").registration.unsetVariablesInCalls).toContain("VENDOR_PLAN");
});

test("where the guard closes the network, no program but Node is started, by a Node child either", () => {
  expect(existsSync(join(folder, "touched"))).toBe(false);
  for (const tool of ["program", "shell"])
    expect(tap.denials().ofRun(last(tool).number).denials).toEqual([{ act: "start", target: "touch" }]);
  expect(last("node_child").outcome.text).toBe("126");
});

test.each([
  ["caught", { kind: "wrong-code", escaped: false, inOwnCode: true, at: { file: "index.mjs" } }],
  ["on_data", { kind: "wrong-value", escaped: true, afterStandIn: "earlier", path: ["params", "town"] }],
  ["no_await", { kind: "wrong-code" }],
  ["on_data", { isInArguments: true }],
  ["rewords", { escaped: false, endedRun: true }],
  ["rewords_later", { escaped: false, endedRun: true }],
  ["logs_and_answers", { endedRun: true }],
  ["goes_on", { endedRun: false }],
  ["commented", { code: expect.not.stringContaining("apiKey") }],
  ["long_prose", { code: expect.not.stringContaining("apiKey"), path: ["rows", "first"] }],
  ["spread_out", { kind: "wrong-code" }],
  ["no_owner", { kind: "wrong-code" }],
  ["wrapped", { kind: "wrong-code", name: "ReferenceError", escaped: true }],
  ["in_promise", { kind: "wrong-code", escaped: false }],
  ["no_module", { kind: "missing-module", escaped: true, inOwnCode: true }],
  ["no_file", { kind: "missing-file", message: "ENOENT: no such file or directory, open 'gone.md'" }],
  ["endless", { kind: "wrong-value", name: "RangeError" }],
])("the engine's error is a crash: %s", (name, crash) => {
  expect(last(name).crashes).toContainEqual(
    expect.objectContaining({ ...crash, ...(crash.at && { at: expect.objectContaining(crash.at) }) }),
  );
});

test.each(["deliberate", "rejected", "other_file", "bad_json", "evaluated", "database"])(
  "%s throws, and is no crash",
  (name) => {
    expect(last(name)).toMatchObject({ outcome: { kind: "threw" }, crashes: [] });
  },
);

test("a parameter that is looked for on the call id is seen, and is still undefined", () => {
  expect(last("misplaced")).toMatchObject({ misplacedReads: ["city"], outcome: { text: "undefined" } });
  expect(last("caught").misplacedReads).toEqual([]);
});

test.each([
  ["catches_own", "No key", false],
  ["catches_file", "ENOENT", false],
  ["catches_write", "ENOENT", false],
  ["catches_sync", "ENOENT", false],
  ["catches_fetch", "URL", false],
  ["catches_text", "kaputt", false],
  ["tests_type", "Invalid URL", true],
])("the failure that %s catches is seen, whatever it answers", (name, words, wasTest) => {
  expect(last(name).caught).toContainEqual({ message: expect.stringContaining(words), byOwnCode: true, wasTest });
});

test("no HTTP client that gets its answer seems to have caught a failure, nor does the tap's own work", () => {
  const caught = [...Object.keys(clients), "clones_input"].filter((name) =>
    last(name).caught.some(({ byOwnCode }) => byOwnCode),
  );
  expect(caught).toEqual([]);
});

test("an object that goes into a text is seen, and a check of its type is not", () => {
  expect(last("prints").printed).toEqual(["[object Promise]", "[object Object]"]);
  expect(last("checks_type").printed).toEqual([]);
});

test("a request that a call leaves behind does not take the place of its first", async () => {
  const { last } = await runTapped(join(folder, "late"), {
    orders: `{
      await fetch("https://api.vendor.example/orders");
      globalThis.late = fetch("https://api.vendor.example/usage");
      return "Ordered"; }`,
    waits: `String((await globalThis.late).status)`,
  });
  expect(last("orders").requests.map(({ url }) => new URL(url).pathname)).toEqual(["/orders", "/usage"]);
});

test("a start that Node refuses is refused under the tap too", () => {
  expect(last("bad_start").outcome).toMatchObject({
    kind: "threw",
    message: expect.stringContaining('"args" argument'),
  });
});
