import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { execa } from "execa";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { openDatabase } from "../../src/audit/database.ts";
import { startEmbedded } from "../../src/audit/embedded.ts";
import { withSslModesOfPsql } from "../../src/audit/server.ts";
import { Secrets } from "../../src/evidence/secrets.ts";
import recorder from "../../src/hosts/openclaw/recorder/index.ts";
import { Recording } from "../../src/hosts/openclaw/recorder/recording.ts";
import { loadEnvironment } from "../../src/settings/environment.ts";
import { KitError } from "../../src/system/errors.ts";
import { freePort } from "../../src/system/free-port.ts";
import { ownNewFolder } from "../../src/system/ownership.ts";
import { startPostgres } from "../postgres.ts";

const scratch = ownNewFolder(join(tmpdir(), "audit-test-"));
const { DISPATCH_PROBE_DATABASE_URL, DISPATCH_PROBE_CACHE } = loadEnvironment(scratch.path);
const own = DISPATCH_PROBE_DATABASE_URL ? undefined : await startPostgres();
const serverUrl = DISPATCH_PROBE_DATABASE_URL ?? own.url;
const admin = new pg.Client(serverUrl);
await admin.connect();
afterAll(async () => {
  await admin.end();
  await own?.stop();
  scratch.discard();
});

// Each test gets an empty schema. A real server takes it from the URL; PGlite has one session for all.
let url;
beforeEach(async () => {
  const schema = `test_${randomBytes(6).toString("hex")}`;
  await admin.query(`CREATE SCHEMA ${schema}; SET search_path = ${schema}`);
  url = `${serverUrl}${serverUrl.includes("?") ? "&" : "?"}options=-csearch_path%3D${schema}`;
  return () => admin.query(`DROP SCHEMA ${schema} CASCADE`);
});

const SECRET = "hunter2-of-the-run";
const known = [{ value: SECRET, source: "env.KEY" }];
const connectDatabase = (address) =>
  openDatabase({ DISPATCH_PROBE_DATABASE_URL: address, DISPATCH_PROBE_CACHE }, scratch.path);

const entryOf = ({ runId, callId, eventType, ...ending }) => ({
  runId,
  callId,
  tool: eventType.slice("tool.".length),
  hook: "after",
  ending,
});

async function open() {
  const database = await connectDatabase(url);
  onTestFinished(() => database.stop());
  return { ...database.log, append: (given, secrets = []) => database.log.append(entryOf(given), Secrets.of(secrets)) };
}

const row = (changes = {}) => ({
  runId: "ours",
  turnId: "turn",
  callId: "call",
  agent: "smithers",
  plugin: "crm",
  eventType: "tool.crm_find",
  outcome: "success",
  durationMs: 12,
  arguments: { name: "Acme" },
  error: null,
  ...changes,
});

test("a call has one row, even if its hook fires twice", async () => {
  const log = await open();
  const hook = { runId: "ours", callId: "call", tool: "crm_find", hook: "after" };
  for (const outcome of ["failure", "success"]) await log.append(row({ outcome }));
  expect(await log.rows("ours")).toEqual([{ id: expect.any(Number), ...row({ outcome: "failure" }) }]);
  expect(await log.hooks("ours")).toMatchObject([hook, hook]);
});

test("rows of other runs are never returned", async () => {
  const log = await open();
  for (const runId of ["theirs", "ours", "ours2"]) await log.append(row({ runId }));
  expect(await log.rows("ours")).toMatchObject([{ runId: "ours" }]);
  expect(await log.hooks("ours")).toMatchObject([{ runId: "ours" }]);
  expect(await log.rows("' OR ''='")).toEqual([]);
});

test("runs that write and read at once each get all their own rows", async () => {
  const callIds = Array.from({ length: 20 }, (_, index) => `call${index}`);
  const run = async (runId) => {
    const log = await open();
    const seen = [];
    for (const callId of callIds) {
      await log.append(row({ runId, callId }));
      seen.push(...(await log.rows(runId, seen.at(-1)?.id)));
    }
    expect(seen).toMatchObject(callIds.map((callId) => ({ runId, callId })));
  };
  await Promise.all(["one", "two", "three"].map(run));
});

test("a reader goes on from its last row, in the order of writing", async () => {
  const log = await open();
  const callIds = Array.from({ length: 12 }, (_, index) => `call${index}`);
  for (const callId of callIds) await log.append(row({ callId }));
  const rest = await log.rows("ours", (await log.rows("ours"))[7].id);
  expect(rest.map(({ callId }) => callId)).toEqual(callIds.slice(8));
});

test.each(["UPDATE audit_log SET outcome = 'failure'", "DELETE FROM audit_log", "TRUNCATE audit_log"])(
  "%s is refused",
  async (sql) => {
    const log = await open();
    await log.append(row());
    await expect(admin.query(sql)).rejects.toThrow("append-only");
    expect(await log.rows("ours")).toMatchObject([row()]);
  },
);

test("NUL and half a surrogate pair lose no row, and leave it open to queries", async () => {
  const log = await open();
  const kept = { name: "Grüße 日本語 🎉", spelled: "\\u0000" };
  const args = { ...kept, "k\0ey": "a\\\0b", half: "\uD83D" };
  await log.append(row({ arguments: args, error: "bad\0byte 🎉", eventType: "tool.größe" }));
  expect((await admin.query("SELECT arguments->>'name' AS name FROM audit_log")).rows).toEqual([{ name: kept.name }]);
  expect(await log.rows("ours")).toMatchObject([
    {
      arguments: { ...kept, "k\uFFFDey": "a\\\uFFFDb", half: "\uFFFD" },
      error: "bad\uFFFDbyte 🎉",
      eventType: "tool.größe",
    },
  ]);
});

test("an error is cut only after its secrets are gone", async () => {
  const log = await open();
  await log.append(row({ error: "x".repeat(1990) + SECRET + "x".repeat(100) }), known);
  const [{ error }] = await log.rows("ours");
  expect(error).toHaveLength(2000);
  expect(error).not.toContain("hunter2");
});

test("a row that was lost fails the next read", async () => {
  const log = await open();
  await expect(log.append(row({ outcome: "perhaps" }))).rejects.toThrow("outcome");
  await expect(log.rows("ours")).rejects.toThrow(/DISPATCH_PROBE_DATABASE_URL.*outcome/);
});

test("clients that meet an empty database at once migrate it once", async () => {
  const [first, second] = await Promise.all([open(), open(), open(), open()]);
  await first.append(row());
  expect(await second.rows("ours")).toMatchObject([row()]);
  expect((await admin.query("SELECT version FROM audit_schema")).rows).toEqual([{ version: 1 }]);
});

const FOREIGN = {
  audit_log: "CREATE TABLE audit_log (note text)",
  audit_hooks: "CREATE TABLE audit_hooks (note text)",
  audit_schema: "CREATE TABLE audit_schema (version integer)",
  "audit_log, audit_schema": `CREATE TABLE audit_schema AS SELECT 1 AS version; CREATE TABLE audit_log (note text)`,
  "audit_log, audit_hooks, audit_schema": `CREATE TABLE audit_schema AS SELECT 1 AS version;
    CREATE TABLE audit_log (note text); CREATE TABLE audit_hooks (run_id text, call_id text, tool text, hook text)`,
};

async function contents() {
  const { rows } = await admin.query("SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema()");
  const tables = {};
  for (const { name } of rows) tables[name] = (await admin.query(`TABLE ${name}`)).rows;
  return tables;
}

test.each(Object.entries(FOREIGN))("the kit and the recorder leave another program's %s alone", async (names, sql) => {
  await admin.query(sql);
  const before = await contents();
  const refusal = new RegExp(`belong to another program.*: ${names}$`);

  await expect(open()).rejects.toThrow(refusal);
  const [recording, runId] = [new Recording(url), "0123456789ab"];
  recording.begin(runId, { owners: {}, secrets: [] });
  for (const toolCallId of [`dp${runId}c1`, `dp${runId}c2`]) {
    recording.hook("after", { toolName: "crm_find", toolCallId }, {}, { logger: { error() {} } });
    expect((await recording.flush(runId)).error).toMatch(refusal);
  }

  expect(await contents()).toEqual(before);
});

test("a URL whose schema Postgres would ignore is refused", async () => {
  await expect(connectDatabase(`${url}&schema=audit`)).rejects.toThrow(/no parameter schema.*search_path/);
  expect(await contents()).toEqual({});
});

test.each([
  ["require", { rejectUnauthorized: false }],
  ["no-verify", { rejectUnauthorized: false }],
  ["verify-full", {}],
])("sslmode=%s gives pg the TLS options %j", (mode, ssl) => {
  expect(new pg.Client(withSslModesOfPsql(`postgres://127.0.0.1/audit?sslmode=${mode}`)).ssl).toEqual(ssl);
});

test("a schema from a newer kit is refused", async () => {
  await open();
  await admin.query("INSERT INTO audit_schema VALUES (99)");
  await expect(open()).rejects.toThrow(/DISPATCH_PROBE_DATABASE_URL.*version 99/);
});

test.each([
  "postgres://me:hunter2@HOST/audit",
  "postgres://me:hunter2@hunter2@HOST/audit",
  "postgres://me:hunter2/hunter2@HOST/audit",
  "postgres://me:hunter2?hunter2@HOST/audit",
  "postgres://HOST/audit?user=me&password=hunter2@hunter2",
])("the unusable %s is named without its password", async (pattern) => {
  const host = `127.0.0.1:${await freePort()}`;
  const error = await connectDatabase(pattern.replace("HOST", host)).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(KitError);
  expect(error.message).toContain(`DISPATCH_PROBE_DATABASE_URL (postgres://${host}/audit)`);
  expect(error.message).not.toContain("hunter2");
});

test("a database written by 0.1.0 opens with every row, and takes more", async () => {
  await admin.query(readFileSync("test/released/0.1.0/audit.sql", "utf8"));
  const stored = (await admin.query("SELECT * FROM audit_log ORDER BY id")).rows;
  const runId = stored[0].run_id;

  const log = await open();

  expect(stored).toHaveLength(13);
  expect(await log.rows(runId)).toEqual(
    stored.map((each) => ({
      id: Number(each.id),
      runId,
      turnId: each.turn_id,
      callId: each.call_id,
      agent: each.agent,
      plugin: each.plugin,
      eventType: each.event_type,
      outcome: each.outcome,
      durationMs: each.duration_ms,
      arguments: each.arguments,
      error: each.error,
    })),
  );
  expect(await log.hooks(runId)).toHaveLength(26);
  await log.append(row({ runId }));
  expect(await log.rows(runId, 13)).toMatchObject([row({ runId })]);
});

test("rows that 0.1.0 wrote with a NUL, or for no run, open whole, and the manual's statements remove them", async () => {
  await admin.query(readFileSync("test/released/0.1.0/audit.sql", "utf8"));
  await admin.query(
    `INSERT INTO audit_log (run_id, turn_id, call_id, event_type, outcome, arguments)
     VALUES ('none', 't', 'c', 'tool.a', 'success', $1)`,
    [JSON.stringify({ name: "a\0b" })],
  );
  const log = await open();
  expect(await log.rows("none")).toMatchObject([{ arguments: { name: "a\0b" } }]);

  await admin.query(/```sql\n(.*?)```/s.exec(readFileSync("docs/attach.md", "utf8"))[1]);

  expect((await admin.query("SELECT arguments->>'name' FROM audit_log")).rows).toHaveLength(13);
  await expect(admin.query("DELETE FROM audit_log")).rejects.toThrow("append-only");
});

describe("an attached recorder", () => {
  test("stores the calls of a run that has made itself known, and nobody else's", async () => {
    const runId = "0123456789ab";
    const recording = new Recording(url);
    recording.begin(runId, { owners: {}, secrets: known });
    const calls = {
      "agent:main:telegram:direct:42": "call_1",
      "agent:main:slack:dpffffffffffff": "call_2",
      [`agent:main:dp${runId}t1`]: "ollama_call_3",
      "agent:main:app:dpffffffffffff": `dp${runId}t2c000`,
    };
    for (const [sessionKey, toolCallId] of Object.entries(calls))
      for (const hook of ["before", "after"])
        recording.hook(
          hook,
          { toolName: "crm_find", toolCallId, params: { name: SECRET } },
          { sessionKey },
          { config: {} },
        );

    expect(await recording.flush(runId)).toEqual({ entries: [] });
    const { audit_log: rows, audit_hooks: hooks } = await contents();
    expect(rows.map((each) => each.call_id)).toEqual(["ollama_call_3", `dp${runId}t2c000`]);
    expect(hooks.map((each) => each.run_id)).toEqual([runId, runId, runId, runId]);
    expect(JSON.stringify(rows)).not.toContain(SECRET);
  });

  test("does not take the gateway's DATABASE_URL", () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv("DATABASE_URL", url).stubEnv("DISPATCH_PROBE_DATABASE_URL", undefined);
    expect(() => recorder.register({})).toThrow("needs its databaseUrl setting, or DISPATCH_PROBE_DATABASE_URL");
  });
});

describe("the embedded Postgres", () => {
  test("gets what the recorder of the kit's own gateway has held, once and without secrets", async () => {
    const database = await connectDatabase(undefined);
    onTestFinished(() => database.stop());
    const [recording, runId] = [new Recording(undefined), "0123456789ab"];
    const params = { name: `\u2028${SECRET}` };
    recording.hook("after", { toolName: "crm_find", toolCallId: `dp${runId}c1`, params }, {}, {});

    const { entries } = await recording.flush(runId);
    const added = await database.log.append(entries[0], Secrets.of(known));

    expect(added).toMatchObject([{ arguments: { name: expect.stringMatching(/^\u2028\[.+\]$/) } }]);
    expect(await database.log.rows(runId)).toEqual(added);
    expect(JSON.stringify(added)).not.toContain(SECRET);
    expect(await recording.flush(runId)).toEqual({ entries: [] });
  });

  test("is named when it is frozen", async () => {
    const folder = join(scratch.path, "frozen");
    const postgres = await startEmbedded(DISPATCH_PROBE_CACHE, folder, 200);
    onTestFinished(() => postgres.close());
    await postgres.query("SELECT 1");
    const { stdout } = await execa("ps", ["axww", "-o", "pid,command"]);
    process.kill(parseInt(stdout.split("\n").find((line) => line.includes(`${folder}/postgres`))), "SIGSTOP");

    const error = await postgres.query("SELECT 1").catch((thrown) => postgres.explain(thrown));

    expect(error.message).toMatch(/^The embedded Postgres failed \(no answer came within 0.2 s\)/);
  });
});
