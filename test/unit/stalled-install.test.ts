import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { hostFacts } from "../../src/hosts/openclaw/facts.ts";
import { installPlugin } from "../../src/hosts/openclaw/plugins/install.ts";
import { runInstaller } from "../../src/hosts/openclaw/plugins/installer.ts";
import { scratchFolder } from "./scratch.ts";

// Test files share their modules, and these must neither miss the mock nor keep it.
vi.hoisted(() => vi.resetModules());
afterAll(() => vi.resetModules());
vi.mock("../../src/hosts/openclaw/plugins/installer.ts");
vi.mock("../../src/installers/npm.ts");

const refusal = { refusal: "npm pack metadata read failed" };
const installed = () => ({
  state: scratchFolder({
    "extensions/crm/openclaw.plugin.json": { id: "crm", configSchema: { type: "object" } },
    "extensions/crm/index.js": "module.exports = () => {};",
  }),
});

test.for([
  ["a quick refusal stands", 5, [() => refusal], "not-installed"],
  ["a refusal after the host's wait for npm is no verdict", 120, [() => refusal, installed], undefined],
  ["a slow refusal stands if it comes twice", 120, [() => refusal, () => refusal], "not-installed"],
])("%s", async ([, seconds, outcomes, failure]) => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const due = outcomes.slice();
  vi.mocked(runInstaller).mockImplementation(async () => (vi.advanceTimersByTime(seconds * 1000), due.shift()()));

  const plugin = await installPlugin({ id: "crm", tarball: "crm.tgz" }, { facts: hostFacts("2026.9.6") }, "", "");

  expect([plugin.failure?.kind, due]).toEqual([failure, []]);
});
