import { readFileSync } from "node:fs";
import { globSync } from "tinyglobby";
import { afterAll, expect, test, vi } from "vitest";
import { startPostgres } from "../../postgres.ts";

export function describeOwnDatabase(check) {
  let postgres, config;
  afterAll(() => postgres.stop());
  check.prepare(async () => {
    postgres = await startPostgres();
    const options = { cwd: check.project.temp, absolute: true };
    const read = () =>
      globSync("*/session-*/home/.openclaw/openclaw.json", options).map((file) => readFileSync(file, "utf8"))[0];
    // It is gone once the run has ended.
    config = vi.waitUntil(read, { timeout: 900_000, interval: 1000 });
    return { env: { DISPATCH_PROBE_DATABASE_URL: postgres.url } };
  });

  test("the user's own database gets the audit rows, and the gateway is told nothing of it", async () => {
    const { rows } = await postgres.db.query("SELECT event_type FROM audit_log");
    expect(rows).toEqual(
      expect.arrayContaining(
        ["dispatch_probe_control", "named_factory"].map((tool) => ({ event_type: `tool.${tool}` })),
      ),
    );
    expect(await config).toContain("isOwned");
    expect(await config).not.toContain(`:${postgres.port}`);
  });
}
