import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { readDescription } from "../../../src/api/description.ts";
import { operationsOf } from "../../../src/api/operations.ts";
import { misfitsOfAnswer, misfitsOfRequest } from "../../../src/api/requests.ts";
import { UsageError } from "../../../src/system/errors.ts";
import { scratchFolder } from "../scratch.ts";

const [TEXT, INTEGER] = [{ type: "string" }, { type: "integer" }];
const object = (properties, required = []) => ({ type: "object", properties, required });
const taking = (schema, media = "application/json") => ({
  requestBody: { required: true, content: { [media]: { schema } } },
});
const apiOf = (paths, rest = {}) => ({
  openapi: "3.0.3",
  servers: [{ url: "https://api.crm.dev/v1" }],
  paths,
  ...rest,
});
const AROUND = { addresses: [], isOnlyPlugin: true, isGiven: (value) => String(value).includes("probe"), paths: [] };

function requestOf(line, { body = "", headers = "", media = "application/json", answer } = {}) {
  const [method, path] = line.split(" ");
  return {
    method,
    url: path.startsWith("/") ? `https://api.crm.dev/v1${path}` : path,
    headers: `host: a\ncontent-type: ${media}\n${headers}`,
    body: typeof body === "string" ? body : JSON.stringify(body),
    answer,
  };
}

/** The misfits in a few words, "fits" if there are none, and "unjudged" if the description says nothing of it. */
function held(api, line, { around, ...rest } = {}) {
  const misfits = misfitsOfRequest(operationsOf(api), requestOf(line, rest), { ...AROUND, ...around });
  return misfits ? misfits.map(({ kind, at }) => `${kind} ${at}`.trim()).join(", ") || "fits" : "unjudged";
}

describe("a description's file", () => {
  const NOTE = object({ title: TEXT }, ["title"]);
  const api = apiOf({ "/notes": { post: taking(NOTE) } });
  const read = (files) => readDescription(scratchFolder(files), Object.keys(files)[0]);
  const [json, yaml] = [JSON.stringify(api, null, 2), stringify(api)];

  test.each([
    ["JSON", { "api.json": json }],
    ["JSON with a byte-order mark and CRLF", { "api.json": `\uFEFF${json.replaceAll("\n", "\r\n")}` }],
    ["YAML", { "api.yaml": yaml }],
    ["YAML with a byte-order mark and CRLF", { "api.yml": `\uFEFF${yaml.replaceAll("\n", "\r\n")}` }],
    ["YAML with no ending", { api: yaml }],
    ["YAML whose version is a number", { "api.yaml": yaml.replace("3.0.3", "3.1") }],
    [
      "YAML with a merge key",
      {
        "api.yaml": `x-paths: &paths ${JSON.stringify(api.paths)}\n${stringify({ ...api, paths: undefined })}paths:\n  <<: *paths\n`,
      },
    ],
    [
      "two files, of which one refers to itself",
      {
        "my api/api #1.json": apiOf({ "/notes": { post: taking({ $ref: "parts/note.yaml#/Note" }) } }),
        "my api/parts/note.yaml": stringify({ Note: object({ title: TEXT, parent: { $ref: "#/Note" } }, ["title"]) }),
      },
    ],
  ])("may be %s", async (_, files) => {
    const loaded = await read(files);
    expect([{ title: "a" }, {}].map((body) => held(loaded, "POST /notes", { body }))).toEqual([
      "fits",
      "missing body.title",
    ]);
  });

  test.each([
    ["Swagger 2", { swagger: "2.0", paths: {} }, "it is Swagger 2"],
    ["other JSON", { name: "crm" }, 'it lacks "openapi"'],
    ["empty", "", "is not a valid"],
    ["in UTF-16", Buffer.from(`\uFEFF${json}`, "utf16le"), "it is not saved as UTF-8"],
    ["in need of a file that is not there", apiOf({ "/a": { $ref: "gone.json" } }), "gone.json"],
  ])("is refused if it is %s", async (_, content, cause) => {
    const error = await read({ "api.json": content }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toContain("api.json cannot be used as an OpenAPI 3 description");
    expect(error.message).toContain(cause);
  });
});

describe("a route", () => {
  const spanning = { parameters: [{ name: "ref", in: "path", "x-multi-segment": true }] };
  const api = apiOf({
    "/notes/{id}": { parameters: [{ name: "id", in: "path", schema: INTEGER }], get: {}, delete: {} },
    "/notes/search": { get: { parameters: [{ name: "q", in: "query", required: true }] } },
    "/notes/{id}.pdf": { get: { parameters: [{ name: "id", in: "path", schema: INTEGER }] } },
    "/repos/{owner}/{repo}": { get: {} },
    "/repos/{owner}/{repo}/issues": { get: { parameters: [{ name: "state", in: "query" }] } },
    "/repos/{owner}/{repo}/branches/{branch}": { get: {} },
    "/repos/{owner}/{repo}/refs/{ref}": { get: spanning },
    "/rpc#list": { post: taking(object({ page: INTEGER }, ["page"])) },
    "/rpc#add": { post: taking(object({ title: TEXT }, ["title"])) },
  });

  test.each([
    ["GET /notes/7", "fits"],
    ["GET /notes/7/", "fits"],
    ["GET /notes/7.pdf", "fits"],
    ["GET /notes/search?q=a", "fits"],
    ["GET /repos/a/b/refs/heads/main", "fits"],
    ["GET /repos/a/b/refs/", "fits"],
    ["GET /notes/search", "missing query.q"],
    ["GET /notes/undefined", "type path.id"],
    ["PUT /notes/7", "method"],
    ["GET /note/7", "route"],
    ["GET https://api.crm.dev/v2/notes/7", "route"],
    ["GET /repos/probe-owner/probe-repo/isues", "route"],
    ["GET https://other.dev/v1/notes/a", "unjudged"],
    ["HEAD /notes/7", "unjudged"],
    ["POST /graphql", "unjudged"],
    ["POST /rpc", "unjudged"],
    ["GET /probe-kind/search", "unjudged"],
    ["GET /repos/probe-repo/issues?state=open", "unjudged"],
    ["GET /repos/probe-repo/branches/main", "unjudged"],
  ])("%s: %s", (line, expected) => {
    expect(held(api, line)).toBe(expected);
  });

  test.each([
    ["GET /repos/probe-owner/probe-repo/isues", "GET /v1/repos/{owner}/{repo}/issues"],
    ["GET /repo/probe-owner/probe-repo", "GET /v1/repos/{owner}/{repo}"],
    ["DELETE /note/7", "DELETE /v1/notes/{id}"],
  ])("%s is nearest to %s", (line, expected) => {
    expect(misfitsOfRequest(operationsOf(api), requestOf(line), AROUND)).toMatchObject([{ expected }]);
  });

  test("of a request that was never written is not judged", () => {
    expect(misfitsOfRequest(operationsOf(api), { ...requestOf("GET /notes/a"), headers: "" }, AROUND)).toBeUndefined();
  });

  const variables = { region: { default: "us" }, version: { default: "v1", enum: ["v1", "v2"] } };
  test.each([
    ["https://{region}.crm.dev/api", "https://us.crm.dev/api/notes", "fits"],
    ["https://{region}.crm.dev/api", "https://us.crm.dev/notes", "route"],
    ["https://api.crm.dev/{version}", "https://api.crm.dev/v2/notes", "fits"],
    ["https://api.crm.dev/{version}", "https://api.crm.dev/v2/note", "route"],
    ["/api/", "https://mine.dev/crm/api/notes", "fits"],
    ["/api", "https://mine.dev/crm/api/api/notes", "route"],
    ["http://localhost:8080/api", "https://stand-in.invalid/api/notes", "fits"],
    ["http://localhost:8080/api", "https://weather.dev/today", "unjudged"],
    [undefined, "https://mine.dev/any/notes", "fits"],
  ])("on the server %s, %s: %s", (url, address, expected) => {
    const served = apiOf({ "/notes": { get: {} } }, { servers: url && [{ url, variables }] });
    expect(held(served, `GET ${address}`, { around: { addresses: [new URL("https://mine.dev/crm")] } })).toBe(expected);
  });
});

describe("a parameter", () => {
  const STATES = { type: "array", items: { enum: ["open", "shut"] } };
  const RANGE = object({ min: INTEGER });
  test.each([
    [{ schema: { ...INTEGER, maximum: 9 } }, ["a=9", "a=09"], { "a=10": "value", "a=x": "type", "": "missing" }],
    [{ schema: { type: "boolean" }, allowEmptyValue: true }, ["a=true", "a=False", "a=1", "a"], { "a=maybe": "type" }],
    [{ schema: { ...TEXT, enum: [1, 2] } }, ["a=1"], { "a=3": "value" }],
    [
      { schema: STATES },
      ["a=open", "a=open&a=shut", "a=open,shut", "a=open|shut", "a=open+shut", "a[]=open"],
      { "a=open,ajar": "value" },
    ],
    [{ schema: RANGE, style: "deepObject" }, ["a[min]=1"], {}],
    [{ schema: { $ref: "#/components/schemas/Range" } }, ["min=1", "a=min,1"], {}],
  ])("%j", (parameter, right, wrong) => {
    const parameters = [{ name: "a", in: "query", required: true, ...parameter }];
    const api = apiOf({ "/notes": { get: { parameters } } }, { components: { schemas: { Range: RANGE } } });
    for (const query of right) expect(held(api, `GET /notes?${query}`), query).toBe("fits");
    for (const [query, kind] of Object.entries(wrong))
      expect(held(api, `GET /notes?${query}`)).toContain(`${kind} query.a`);
  });

  test("of the operation replaces that of its path, and one that neither has is unknown", () => {
    const a = { name: "a", in: "query" };
    const api = apiOf({ "/notes": { parameters: [{ ...a, required: true }], get: { parameters: [a] } } });
    expect(held(api, "GET /notes?b=1")).toBe("unknown query.b");
  });

  test("in a header has any case, and those that OpenAPI ignores are ignored", () => {
    const parameters = ["X-Team", "Accept", "Authorization"].map((name) => ({ name, in: "header", required: true }));
    const api = apiOf({ "/notes": { get: { parameters } } });
    expect(["x-TEAM: 1", ""].map((headers) => held(api, "GET /notes", { headers }))).toEqual([
      "fits",
      "missing header.X-Team",
    ]);
  });
});

describe("credentials", () => {
  const securitySchemes = {
    oauth: { type: "oauth2", flows: { clientCredentials: { tokenUrl: "https://api.crm.dev/v1/token" } } },
    key: { type: "apiKey", in: "query", name: "key" },
    team: { type: "apiKey", in: "header", name: "X-Team" },
  };
  const api = apiOf(
    {
      "/notes": { get: {} },
      "/open": { get: { security: [] } },
      "/either": { get: { security: [{ oauth: [] }, {}] } },
    },
    { components: { securitySchemes }, security: [{ oauth: [] }, { key: [], team: [] }] },
  );
  test.each([
    ["GET /notes", "Authorization: Bearer a", "fits"],
    ["GET /notes?key=a", "x-team: b", "fits"],
    ["GET /notes?key=a", "", "credentials"],
    ["GET /notes", "", "credentials"],
    ["GET /open", "", "fits"],
    ["GET /either", "", "fits"],
    ["POST /token", "", "unjudged"],
  ])("%s with %j: %s", (line, headers, expected) => {
    expect(held(api, line, { headers })).toBe(expected);
  });
});

describe("a body", () => {
  const schemas = { Tree: object({ name: TEXT, parent: { $ref: "#/components/schemas/Tree" } }) };
  const TREE = { $ref: "#/components/schemas/Tree" };
  const bodyHeld = (operation, body, media) =>
    held(apiOf({ "/notes": { post: operation } }, { components: { schemas } }), "POST /notes", { body, media });
  const pet = (kind, field) => object({ kind: { const: kind }, [field]: TEXT }, ["kind", field]);

  test.each([
    ["nullable in 3.0", { ...TEXT, nullable: true }, null, 1, "type body.a"],
    ["nullable in 3.1", { type: ["string", "null"] }, null, 1, "type body.a"],
    ["a nullable reference", { allOf: [TREE], nullable: true }, null, "x", "type body.a"],
    ["a nullable enum", { ...TEXT, enum: ["x"], nullable: true }, null, "y", "value body.a"],
    ["null in an enum of texts", { ...TEXT, enum: ["x", null] }, null, "y", "value body.a"],
    ["an exclusive bound in 3.0", { ...INTEGER, minimum: 0, exclusiveMinimum: true }, 1, 0, "value body.a"],
    ["a price", { type: "number", multipleOf: 0.01 }, 19.99, "19.99", "type body.a"],
    ["a date", { ...TEXT, format: "date" }, "2026-01-15", "15.1.2026", "value body.a"],
    [
      "a circle",
      TREE,
      { parent: { parent: {} } },
      { parent: { parent: { name: 1 } } },
      "type body.a.parent.parent.name",
    ],
    ["readOnly", object({ id: { ...TEXT, readOnly: true }, b: TEXT }, ["id", "b"]), { b: "x" }, {}, "missing body.a.b"],
    ["allOf", { allOf: [TREE, object({ b: TEXT })] }, { name: "x", b: "x" }, { c: 1 }, "unknown body.a.c"],
    ["oneOf that two fit", { oneOf: [INTEGER, { type: "number" }] }, 1, "x", "type body.a"],
    [
      "the likest of a union",
      { oneOf: [pet("cat", "b"), pet("dog", "c")] },
      { kind: "dog", c: "x" },
      { kind: "dog" },
      "missing body.a.c",
    ],
    ["a tuple", { type: "array", prefixItems: [TEXT], items: INTEGER }, ["x", 1], ["x", "y"], "type body.a[]"],
  ])("with %s", (_, a, right, wrong, expected) => {
    expect([right, wrong].map((value) => bodyHeld(taking(object({ a })), { a: value }))).toEqual(["fits", expected]);
  });

  test.each([
    ["a broken reference", { $ref: "#/components/schemas/Gone" }],
    ["parts that exclude each other", { allOf: [TEXT, INTEGER] }],
    ["a type that there is not", { type: "file" }],
    ["a pattern that does not compile", object({ b: { ...TEXT, pattern: "(?i)[", format: "odd" } })],
    ["a required field that it does not have", object({ b: TEXT }, ["bb"])],
    ["a field that it only requires", object({ bb: TEXT }, ["b"])],
  ])("is not to blame for %s", (_, schema) => {
    expect(bodyHeld(taking(schema), { b: "x" })).toBe("fits");
  });

  const FORM = "application/x-www-form-urlencoded";
  test.each([
    [FORM, `${FORM}; charset=UTF-8`, "n=1", "fits"],
    [FORM, FORM, "n=x", "type body.n"],
    [FORM, FORM, "n%5Bgt%5D=1", "fits"],
    [FORM, "application/json", '{"n":1}', "media"],
    ["application/json", "text/plain", '{"n":1}', "media"],
    ["application/json", "application/vnd.crm+json", '{"n":"x"}', "type body.n"],
    ["application/json", "application/json", "", "missing body"],
    ["image/*", "image/png", "PNG", "fits"],
    ["*/*", "text/plain", "a", "fits"],
  ])("for %s, sent as %s, %j: %s", (described, media, body, expected) => {
    expect(bodyHeld(taking(object({ n: INTEGER }, ["n"]), described), body, media)).toBe(expected);
  });
});

test("a description with nonsense in each place accuses nobody", () => {
  const parameters = [null, { $ref: "#/gone" }, { in: "header", name: 7, required: true }];
  const api = apiOf({
    "/a": null,
    "/notes": { parameters, post: { requestBody: 7, security: [{ gone: [] }], responses: [] } },
  });
  expect(held(api, "POST /notes", { body: { a: 1 } })).toBe("fits");
});

test.each([
  [200, { id: 1 }, []],
  [200, { id: "1", name: "a" }, ["type answer.id", "unknown answer.name"]],
  [201, {}, ["missing answer.id"]],
  [404, { error: "gone" }, []],
])("a mock's answer %i with %j has the misfits %j", (status, body, expected) => {
  const schema = object({ id: { ...INTEGER, minimum: 100 }, password: { ...TEXT, writeOnly: true } }, [
    "id",
    "password",
  ]);
  const api = apiOf({ "/me": { get: { responses: { 200: { content: { "application/json": { schema } } } } } } });
  const request = requestOf("GET /me", {
    answer: { status, contentType: "application/json", body: JSON.stringify(body) },
  });
  expect(misfitsOfAnswer(operationsOf(api), request, AROUND).map(({ kind, at }) => `${kind} ${at}`)).toEqual(expected);
});

test.each([
  ["title=a", "", "type body"],
  ["x".repeat(64_000), "", "fits"],
  ["\u001F\u008B", "content-encoding: gzip", "fits"],
])("a body that is said to be JSON must parse, if it is all there (%#)", (body, headers, expected) => {
  expect(held(apiOf({ "/notes": { post: taking(object({ title: TEXT })) } }), "POST /notes", { body, headers })).toBe(
    expected,
  );
});
