import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { connectDatabase, startEmbeddedDatabase } from "../../src/audit/database.ts";
import { loadEnvironment } from "../../src/settings/environment.ts";
import { KitError } from "../../src/system/errors.ts";
import { freePort } from "../../src/system/free-port.ts";
import { ownNewFolder } from "../../src/system/ownership.ts";

const scratch = ownNewFolder(join(tmpdir(), "audit-test-"));
const { DATABASE_URL, DISPATCH_PROBE_CACHE } = loadEnvironment(scratch.path);
const embedded = DATABASE_URL ? undefined : await startEmbeddedDatabase(DISPATCH_PROBE_CACHE, scratch.path);
await embedded?.ready;
const serverUrl = DATABASE_URL ?? embedded.url;
const admin = new pg.Client(serverUrl);
await admin.connect();
afterAll(async () => {
  await admin.end();
  await embedded?.stop();
  scratch.discard();
});

// Each test gets an empty schema. A real server takes it from the URL; the embedded one has one session for all.
let url;
beforeEach(async () => {
  const schema = `test_${randomBytes(6).toString("hex")}`;
  await admin.query(`CREATE SCHEMA ${schema}; SET search_path = ${schema}`);
  url = `${serverUrl}${serverUrl.includes("?") ? "&" : "?"}options=-csearch_path%3D${schema}`;
  return () => admin.query(`DROP SCHEMA ${schema} CASCADE`);
});

async function open() {
  const database = await connectDatabase(url);
  onTestFinished(() => database.stop());
  return database.log;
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
  for (const outcome of ["failure", "success"]) {
    await log.append(row({ outcome }));
    await log.appendHook(hook);
  }
  expect(await log.rows("ours")).toEqual([{ id: expect.any(Number), ...row({ outcome: "failure" }) }]);
  expect(await log.hooks("ours")).toMatchObject([hook, hook]);
});

test("rows of other runs are never returned", async () => {
  const log = await open();
  for (const runId of ["theirs", "ours", "ours2"]) {
    await log.append(row({ runId }));
    await log.appendHook({ runId, callId: "call", tool: "crm_find", hook: "before" });
  }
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

test("NUL, half a surrogate pair and non-ASCII text lose no row", async () => {
  const log = await open();
  const args = { "k\0ey": "a\0b", half: "\uD83D", text: "Grüße 日本語 🎉" };
  await log.append(row({ arguments: args, error: "bad\0byte 🎉", eventType: "tool.größe" }));
  expect(await log.rows("ours")).toMatchObject([
    { arguments: args, error: "bad\uFFFDbyte 🎉", eventType: "tool.größe" },
  ]);
});

test("a row that is refused does not spoil the next", async () => {
  const log = await open();
  await expect(log.append(row({ outcome: "perhaps" }))).rejects.toThrow("outcome");
  await log.append(row());
  expect(await log.rows("ours")).toMatchObject([row()]);
});

test("clients that meet an empty database at once migrate it once", async () => {
  const [first, second] = await Promise.all([open(), open(), open(), open()]);
  await first.append(row());
  expect(await second.rows("ours")).toMatchObject([row()]);
  expect((await admin.query("SELECT version FROM audit_schema")).rows).toEqual([{ version: 1 }]);
});

test("another program's audit_log is left as it is", async () => {
  await admin.query("CREATE TABLE audit_log (note text); INSERT INTO audit_log VALUES ('theirs')");
  await expect(open()).rejects.toThrow(/DATABASE_URL.*audit_log that belongs to another program/);
  const { rows } = await admin.query("SELECT note, to_regclass('audit_schema') AS added FROM audit_log");
  expect(rows).toEqual([{ note: "theirs", added: null }]);
});

test("a schema from a newer kit is refused", async () => {
  await open();
  await admin.query("INSERT INTO audit_schema VALUES (99)");
  await expect(open()).rejects.toThrow(/DATABASE_URL.*version 99/);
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
  expect(error.message).toContain(`DATABASE_URL (postgres://${host}/audit)`);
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
