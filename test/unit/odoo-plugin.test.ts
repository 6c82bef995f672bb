import { Ajv } from "ajv";
import { startMock } from "dispatch-probe/mocks";
import { Hono } from "hono";
import { afterEach, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { connectOdooMock } from "../../e2e/odoo/mock/client.ts";
import { DATABASE, LOGIN, odooMock } from "../../e2e/odoo/mock/definition.ts";
import plugin from "../../plugins/pinchy-odoo/index.ts";
import manifest from "../../plugins/pinchy-odoo/openclaw.plugin.json" with { type: "json" };
import { losses, lossyProxy } from "./lossy-proxy.ts";
import { hostOf } from "./reference-plugins.ts";

const API_KEY = "right-key";
const ajv = new Ajv({ allowUnionTypes: true });
const model = "res.partner";
let server, odoo, config;

beforeEach(async () => {
  server = await startMock(odooMock(API_KEY), {});
  odoo = connectOdooMock(server.url);
  config = { baseUrl: server.url, database: DATABASE, login: LOGIN, apiKey: API_KEY };
});
afterEach(async () => {
  const requests = await odoo.requests();
  await server.stop();
  expect(requests.filter(({ unknown }) => unknown)).toEqual([]);
});

const { register, call, readingAll, testUnknownParameter } = hostOf(plugin, () => config);

async function restartAs(release, preferences?) {
  await server.stop();
  server = await startMock(odooMock(API_KEY, release, preferences), {});
  odoo = connectOdooMock(server.url);
  config.baseUrl = server.url;
}

/** Validates and executes as the host does, and holds every success to the rules that the kit checks. */
async function run(name, args, { agent, signal } = {}) {
  expect(ajv.validate(manifest.configSchema, config)).toBe(true);
  const tool = register(config, agent).tools.find((candidate) => candidate.name === name);
  expect(ajv.validate(tool.parameters, args)).toBe(true);
  return readingAll(tool, args, (tracked) => call(name, tracked, { agent, signal }));
}

/** Points the plugin at a server that gives answers which the mock does not have. */
async function answerWith(answer) {
  const api = new Hono().post("/jsonrpc", async (c) => answer((await c.req.json()).params));
  const stub = await startMock({ name: "stub", api }, {});
  onTestFinished(() => stub.stop());
  config.baseUrl = stub.url;
}

describe("registration", () => {
  test("offers the manifest's tools without settings, and names the unset ones when called", async () => {
    const { names, tools } = register(undefined);
    expect(names).toEqual(manifest.contracts.tools);
    expect(tools.map(({ name }) => name)).toEqual(names);
    config = { database: DATABASE, login: LOGIN };
    await expect(run("odoo_count", { model })).rejects.toThrow("not configured: set baseUrl, apiKey in");
  });

  test("an agent's own credentials override the shared ones", async () => {
    config.agents = { stranger: { apiKey: "wrong-key" }, nobody: { login: "nobody" } };
    for (const agent of ["stranger", "nobody"]) {
      await expect(run("odoo_count", { model }, { agent })).rejects.toThrow("rejected the login or API key");
    }
    expect(await run("odoo_count", { model })).toEqual({ count: 0 });
  });

  test("tools made together log in once", async () => {
    for (const tool of register(config).tools.slice(0, 3)) await tool.execute("call", { model });
    expect(await odoo.requests({ matching: "authenticate" })).toHaveLength(1);
    expect(await odoo.requests({ matching: "context_get" })).toHaveLength(1);
  });

  testUnknownParameter();

  test("every part of a schema names its types, and none is a union of schemas", () => {
    const partsOf = (schema) => [
      schema,
      ...[...Object.values(schema.properties ?? {}), schema.items ?? []].flat().flatMap(partsOf),
    ];
    const parts = register(config).tools.flatMap(({ parameters }) => partsOf(parameters));
    expect(parts.filter(({ type, anyOf, oneOf }) => !type || anyOf || oneOf)).toEqual([]);
  });

  test("the schema admits every kind of value in a domain, and domains inside it", () => {
    const { parameters } = register(config).tools.find(({ name }) => name === "odoo_count");
    const values = ["007", 1.5, false, null, [1, "a", false]].map((value) => ["ref", "=", value]);
    const within = (domain) => ["!", ["child_ids", "any", domain]];
    expect(ajv.validate(parameters, { model, domain: [...values, ...within(within(values))] })).toBe(true);
  });
});

describe("the user's preferences", () => {
  test.each([
    [18, "Europe/Vienna", ["März 2026", "April 2026"]],
    [18, false, ["März 2026"]],
    [
      19,
      "Europe/Vienna",
      [
        ["2026-02-28 23:00:00", "März 2026"],
        ["2026-03-31 22:00:00", "April 2026"],
      ],
    ],
  ])("on Odoo %i, months begin in the time zone %s", async (release, tz, months) => {
    await restartAs(release, { lang: "de_DE", tz });
    for (const start of ["2026-03-31 21:30:00", "2026-03-31 22:30:00"])
      await odoo.seed("calendar.event", { name: "Call", start });
    const { groups } = await run("odoo_aggregate", { model: "calendar.event", groupBy: ["start"] });
    expect(groups.map(({ start }) => start)).toEqual(months);
  });

  test("a translated field is written, found and read in the user's language", async () => {
    await restartAs(18, { lang: "de_DE", tz: false });
    const id = await odoo.seed("crm.tag", { name: "Training" });
    await run("odoo_write", { model: "crm.tag", ids: [id], values: { name: "Schulung" } });

    expect(await odoo.records("crm.tag")).toMatchObject([{ name: "Training" }]);
    expect(await run("odoo_read", { model: "crm.tag", domain: [["name", "=", "Schulung"]] })).toEqual({
      records: [{ id, display_name: "Schulung" }],
    });
  });
});

describe("reading", () => {
  test("odoo_schema describes every field, or the known ones of those named", async () => {
    expect((await run("odoo_schema", { model })).fields.child_ids).toMatchObject({ type: "one2many" });
    expect((await run("odoo_schema", { model: "crm.lead", fields: ["name", "unheard_of"] })).fields).toEqual({
      name: { string: "Opportunity", type: "char", required: true, readonly: false },
    });
  });

  test("odoo_read pages to the end", async () => {
    const company = await odoo.seed(model, { name: "Acme" });
    for (const name of ["Cleo", "Ada", "Dora"]) await odoo.seed(model, { name, parent_id: company });
    const query = { model, domain: [["parent_id", "=", company]], fields: ["name", "email", "parent_id"] };
    const page = (offset) => run("odoo_read", { ...query, order: "name desc", limit: 1, offset });

    expect(await page(1)).toEqual({
      records: [{ id: 2, name: "Cleo", email: false, parent_id: [company, "Acme"] }],
      nextOffset: 2,
    });
    expect(await page(2)).toEqual({ records: [expect.objectContaining({ name: "Ada" })] });
    expect(await page(3)).toEqual({ records: [] });
  });

  test.each([undefined, " ", "city", "city desc, name"])(
    "pages in the order %j give each record once",
    async (order) => {
      const ids = [];
      while (ids.length < 6) ids.push(await odoo.seed(model, { name: "Acme", city: "Graz" }));
      const pages = await Promise.all([0, 2, 4].map((offset) => run("odoo_read", { model, order, limit: 2, offset })));
      expect(pages.flatMap(({ records }) => records.map(({ id }) => id))).toEqual(ids);
    },
  );

  test.each([undefined, []])("odoo_read with the fields %j gives only names", async (fields) => {
    const id = await odoo.seed(model, { name: "Acme" });
    expect(await run("odoo_read", { model, fields })).toEqual({ records: [{ id, display_name: "Acme" }] });
  });

  test.each([
    [[], 3],
    [[["name", "=", "Acme"], "|", ["city", "=", "Graz"], ["city", "=", "Wien"]], 2],
    [["!", "&", ["city", "ilike", "GR"], ["id", "<=", 1]], 2],
    [[["active", "=", false]], 1],
  ])("odoo_count of %j is %i", async (domain, count) => {
    for (const city of ["Graz", "Linz", "Wien"]) await odoo.seed(model, { name: "Acme", city });
    await odoo.seed(model, { name: "Acme", city: "Graz", active: false });
    expect(await run("odoo_count", { model, domain })).toEqual({ count });
  });
});

describe("odoo_aggregate", () => {
  const [sum, max] = ["expected_revenue:sum", "expected_revenue:max"];

  test("gives two totals of one field for each group", async () => {
    for (const [city, expected_revenue] of [
      ["Wien", 40],
      ["Graz", 100],
      ["Graz", 250],
      ["Linz", 9],
    ]) {
      await odoo.seed("crm.lead", { name: "Deal", city, expected_revenue });
    }
    const query = { model: "crm.lead", domain: [["city", "!=", "Linz"]], groupBy: ["city"], aggregates: [sum, max] };
    expect((await run("odoo_aggregate", query)).groups).toEqual([
      { city: "Graz", [sum]: 350, [max]: 250, __count: 2 },
      { city: "Wien", [sum]: 40, [max]: 40, __count: 1 },
    ]);
  });

  test("of no records gives one empty total, or no groups", async () => {
    expect(await run("odoo_aggregate", { model })).toEqual({ groups: [{ __count: 0 }] });
    expect(await run("odoo_aggregate", { model, groupBy: ["city"] })).toEqual({ groups: [] });
  });

  test("says when groups were left out", async () => {
    const child_ids = Array.from({ length: 200 }, (_, index) => [0, 0, { name: `Contact ${index}` }]);
    await odoo.seed(model, { name: "Acme", child_ids });
    const { groups, truncated } = await run("odoo_aggregate", { model, groupBy: ["name"] });
    expect([groups.length, truncated]).toEqual([200, true]);
  });

  test.each([
    [18, "date_deadline", ["March 2026", "April 2026"]],
    [
      19,
      "date_deadline",
      [
        ["2026-03-01", "March 2026"],
        ["2026-04-01", "April 2026"],
      ],
    ],
    [
      19,
      "date_deadline:month",
      [
        ["2026-03-01", "March 2026"],
        ["2026-04-01", "April 2026"],
      ],
    ],
  ])("on Odoo %i groups by the months of %s", async (release, date, [march, april]) => {
    await restartAs(release);
    for (const date_deadline of ["2026-03-02", "2026-03-31", "2026-04-01"])
      await odoo.seed("crm.lead", { name: "Deal", city: "Graz", date_deadline, expected_revenue: 5 });
    const query = { model: "crm.lead", groupBy: ["city", date], aggregates: [sum] };
    expect((await run("odoo_aggregate", query)).groups).toEqual([
      { city: "Graz", [date]: march, [sum]: 10, __count: 2 },
      { city: "Graz", [date]: april, [sum]: 5, __count: 1 },
    ]);
  });

  test("uses formatted_read_group from Odoo 19 on", async () => {
    let sent;
    await answerWith(({ method, args }) => {
      sent = args.slice(4, 6);
      const groups = [{ city: "Graz", [sum]: 5, __count: 1, __extra_domain: [] }];
      return Response.json({ result: { authenticate: 2, version: { server_serie: "saas~19.1" } }[method] ?? groups });
    });
    const answer = await run("odoo_aggregate", { model: "crm.lead", groupBy: ["city"], aggregates: [sum] });
    expect(sent).toEqual(["formatted_read_group", [[], ["city"], [sum, "__count"]]]);
    expect(answer).toEqual({ groups: [{ city: "Graz", [sum]: 5, __count: 1 }] });
  });
});

describe("writing", () => {
  test("odoo_create and odoo_write unquote keys at every depth, and no value", async () => {
    const branch = { "'name'": '"Branch"', '\\"city\\"': "Graz" };
    const { id } = await run("odoo_create", { model, values: { '""name""': "Acme", '"child_ids"': [[0, 0, branch]] } });
    const change = { '"email"': null, '"child_ids"': [[0, 0, { '"name"': "Desk" }]] };
    const values = { '"city"': "Wien", '"child_ids"': [[1, id + 1, change]] };

    expect(await run("odoo_write", { model, ids: [id], values })).toEqual({ updated: [id] });
    expect(await odoo.records(model)).toMatchObject([
      { id, name: "Acme", city: "Wien" },
      { name: '"Branch"', city: "Graz", email: false, parent_id: [id, "Acme"] },
      { name: "Desk", city: false, parent_id: [id + 1, '"Branch"'] },
    ]);
  });

  test("odoo_delete removes only the named record, even an archived one", async () => {
    const doomed = await odoo.seed(model, { name: "Old", active: false });
    await odoo.seed(model, { name: "Kept" });
    expect(await run("odoo_delete", { model, ids: [doomed] })).toEqual({ deleted: [doomed] });
    expect(await odoo.records(model)).toMatchObject([{ name: "Kept" }]);
  });

  test.each([
    [{ content: "AP/+\ngAo=", encoding: "base64" }, Buffer.from([0x00, 0xff, 0xfe, 0x80, 0x0a])],
    [{ content: "Grüße" }, Buffer.from("Grüße")],
  ])("odoo_attach_file stores the bytes of %j", async (file, bytes) => {
    const id = await odoo.seed(model, { name: "Acme" });
    const answer = await run("odoo_attach_file", { model, id, filename: "a.bin", ...file });
    expect(answer).toEqual({ attachmentId: 2, bytes: bytes.length });
    expect(await odoo.records("ir.attachment")).toMatchObject([
      { id: 2, name: "a.bin", res_model: model, res_id: id, datas: bytes.toString("base64") },
    ]);
  });

  test("odoo_attach_file sends raw to an Odoo that has no datas field", async () => {
    let sent;
    await answerWith(({ args }) => {
      sent = args[5];
      return Response.json({ result: { search_read: [{ id: 1 }], fields_get: {} }[args[4]] ?? 2 });
    });
    await run("odoo_attach_file", { model, id: 1, filename: "a.txt", content: "hi" });
    expect(sent).toEqual([{ name: "a.txt", res_model: model, res_id: 1, raw: "aGk=" }]);
  });
});

describe("failures", () => {
  const file = { model, id: 1, filename: "a.txt", content: "hi" };

  test.each([
    ["odoo_schema", { model: "res.nothing" }, "UserError: Object res.nothing doesn't exist"],
    ["odoo_read", { model, fields: ["colour"] }, "Invalid field 'colour'"],
    ["odoo_count", { model, domain: ["|", ["id", "=", 1]] }, "syntactically not correct"],
    ["odoo_count", { model, domain: ["name", "=", "Acme"] }, "Invalid leaf"],
    ["odoo_aggregate", { model, aggregates: ["sum(id)"] }, "field:function"],
    ["odoo_create", { model: "crm.lead", values: {} }, "mandatory field"],
    ["odoo_create", { model, values: { name: "A", '"name"': "B" } }, "name is given twice"],
    ["odoo_create", { model, values: { name: "A", child_ids: [[0, 0, { colour: 1 }]] } }, "Invalid field 'colour'"],
    ["odoo_write", { model, ids: [1, 99], values: { name: "B" } }, "record with id 99"],
    ["odoo_delete", { model, ids: [1, 99] }, "record with id 99"],
    ["odoo_attach_file", { ...file, id: 99 }, "record with id 99"],
    ["odoo_attach_file", { ...file, content: "hello, world", encoding: "base64" }, "not valid base64"],
  ])("%s refuses %j and changes nothing", async (name, args, message) => {
    await odoo.seed(model, { name: "Acme" });
    await expect(run(name, args)).rejects.toThrow(message);
    expect(await odoo.records(model)).toMatchObject([{ name: "Acme" }]);
    expect(await odoo.records("ir.attachment")).toEqual([]);
  });

  test.each([
    ["bad-key", "AccessDenied"],
    ["throttled", "HTTP 429"],
    ["hang", "timed out after 2000 ms. The change may still have been applied"],
  ])("the fault %s is an error", async (fault, message) => {
    config.timeoutMs = 2000;
    await odoo.failNext(fault, { matching: "Acme" });
    await expect(run("odoo_create", { model, values: { name: "Acme" } })).rejects.toThrow(message);
    expect(await odoo.records(model)).toEqual([]);
  });

  test.each(losses)("after %s, a change warns that it may have been made, and a read does not", async (_what, lose) => {
    config.baseUrl = await lossyProxy(server.url, "Acme", lose);
    await expect(run("odoo_create", { model, values: { name: "Acme" } })).rejects.toThrow(
      "may still have been applied",
    );
    expect(await odoo.records(model)).toMatchObject([{ name: "Acme" }]);
    await expect(run("odoo_count", { model, domain: [["name", "=", "Acme"]] })).rejects.toThrow(/^(?!.*applied)/);
  });

  test.each(["bad-key", "throttled"])("a change that is refused as %s does not warn", async (fault) => {
    await odoo.failNext(fault, { matching: "Acme" });
    await expect(run("odoo_create", { model, values: { name: "Acme" } })).rejects.toThrow(/^(?!.*applied)/);
  });

  test("the host's abort ends a request under way", async () => {
    const controller = new AbortController();
    await answerWith(() => new Promise(() => controller.abort(new Error("Stopped by the user"))));
    await expect(run("odoo_count", { model }, { signal: controller.signal })).rejects.toThrow("Stopped by the user");
  });

  test.each([
    ["a web page", () => new Response("<html>"), "not Odoo's JSON-RPC"],
    ["other JSON", () => Response.json(null), "not Odoo's JSON-RPC"],
    ["a redirect", () => Response.redirect(`${server.url}/jsonrpc`, 307), "redirects are not followed"],
    ["an echo of the key", () => Response.json({ error: { message: `Bad ${API_KEY}.` } }), "Bad [redacted]."],
  ])("%s is an error", async (_what, answer, message) => {
    await answerWith(answer);
    await expect(run("odoo_count", { model })).rejects.toThrow(message);
    expect(await odoo.requests()).toEqual([]);
  });

  test("a password in the URL is not quoted", async () => {
    config.baseUrl = server.url.replace("//", "//user:secret@");
    await expect(run("odoo_count", { model })).rejects.toThrow(/^The request to Odoo failed \([\w ]+\)\.$/);
  });
});
