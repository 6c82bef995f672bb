import { afterAll, beforeAll, expect, test } from "vitest";
import { copyOfRepository, judgementOf, pluginIn } from "../test/gateway/project.ts";
import { type ComposeStack, startStack } from "./stack.ts";

// One long-lived stack, to which each test attaches runs of its own.

let stack: ComposeStack;
let configAtStart;

beforeAll(async () => {
  stack = await startStack();
  configAtStart = await gatewayConfig();
});
afterAll(() => stack?.remove());

const attach = (project, args, env = {}) => project.playwright(args, { ...stack.attachment, ...env });
const inGateway = (...command) => stack.compose("exec", "-T", "gateway", ...command);

async function gatewayConfig() {
  // The host stamps each write, and with the first one stores a policy that it had derived from the models.
  const { meta: _stamp, ...config } = JSON.parse(await inGateway("cat", ".openclaw/openclaw.json"));
  delete config.agents.defaults.modelPolicy;
  return config;
}

test("the gateway runs as a user who owns its state, and every port is published on loopback", async () => {
  expect(await inGateway("id", "-un")).toBe("node");
  expect(await inGateway("find", "/home/node", "!", "-user", "node")).toBe("");
  const containers = (await stack.compose("ps", "--format", "json")).split("\n").map((line) => JSON.parse(line));
  const states = containers.map(({ Health, Publishers }) => [Health, Publishers.map(({ URL }) => URL).filter(Boolean)]);
  expect(states).toEqual(Array.from({ length: 6 }, () => ["healthy", ["127.0.0.1"]]));
});

test("a restart during the window starts it again, the run passes, and the config is as it was", async () => {
  const run = attach(copyOfRepository(), ["--project=integration"], { DISPATCH_PROBE_STABLE_SECONDS: "10" });
  const windowBegins = new Promise((resolve) =>
    run.stderr.on("data", (chunk) => String(chunk).includes("stay connected") && resolve(undefined)),
  );
  await Promise.race([windowBegins, run]);
  await stack.compose("restart", "gateway");
  const { all, exitCode } = await run;

  expect(all).toContain("The gateway dropped, so the window starts again.");
  expect(all).toContain("Taking this run's changes out of the gateway's config");
  expect(all).toContain("6 of 6 tools dispatched");
  expect(exitCode, all).toBe(0);
  expect(await gatewayConfig()).toEqual(configAtStart);
});

test("a second run passes on its own rows", async () => {
  const project = copyOfRepository();

  const { all, exitCode } = await attach(project, ["--project=integration"]);

  expect(exitCode, all).toBe(0);
  expect(project.report()).toMatchObject({ ok: true, runs: [{ driftChecked: false }] });
  expect(await gatewayConfig()).toEqual(configAtStart);
});

test("a run borrows no coverage from earlier ones", async () => {
  const project = copyOfRepository();
  project.remove("e2e/integration/docs.spec.ts");
  const query = "SELECT count(DISTINCT run_id) FROM audit_log WHERE event_type = 'tool.docs_read'";
  expect(await stack.compose("exec", "-T", "postgres", "psql", "-U", "audit", "-Atc", query)).toBe("2");

  const { all, exitCode } = await attach(project, ["--project=integration"]);

  expect(exitCode, all).toBe(1);
  expect(judgementOf(pluginIn(project.report(), "pinchy-docs")).docs_read).toBe("broken never-dispatched");
});

test("a run changes no config unless it may", async () => {
  const only = ["--project=integration", "--grep", "a new agent"];

  const { all, exitCode } = await attach(copyOfRepository(), only, { DISPATCH_PROBE_CHANGE_CONFIG: "" });

  expect(exitCode, all).toBe(1);
  expect(all).toContain('lacks the agent "archivist"');
  expect(await gatewayConfig()).toEqual(configAtStart);
});

test("a wrong token is named before any probe runs", async () => {
  const { all, exitCode } = await attach(copyOfRepository(), [], { DISPATCH_PROBE_GATEWAY_TOKEN: "another-token" });

  expect(all).toContain("does not accept DISPATCH_PROBE_GATEWAY_TOKEN");
  expect(all).not.toContain("Running");
  expect(exitCode).toBe(2);
});

test("a database that is not the recorder's is named, and no plugin is judged", async () => {
  const DISPATCH_PROBE_DATABASE_URL = stack.attachment.DISPATCH_PROBE_DATABASE_URL.replace(/audit$/, "postgres");

  const { all, exitCode } = await attach(copyOfRepository(), [], { DISPATCH_PROBE_DATABASE_URL });

  expect(all).toContain("that DISPATCH_PROBE_DATABASE_URL is the recorder's database");
  expect(all).not.toContain("probe-failed");
  expect(exitCode).toBe(3);
});

test("a missing recorder is named before any probe runs", async () => {
  await inGateway("openclaw", "plugins", "disable", "dispatch-probe-recorder");

  const { all, exitCode } = await attach(copyOfRepository(), []);

  expect(all).toContain("has no working recorder");
  expect(all).not.toContain("Running");
  expect(exitCode).toBe(3);
});
