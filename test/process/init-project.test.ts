// These look at the current folder, which only a test in a process of its own can change.
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { installCommand } from "../../src/cli/init/install.ts";
import { serversLine } from "../../src/cli/init/servers.ts";
import { scratchFolder } from "../unit/scratch.ts";

const checkout = process.cwd();
afterEach(() => process.chdir(checkout));

test.each([
  "node server.js postgresql://app:CorrectHorse@db/app",
  "node server.js --password Sommer!",
  "node server.js --api-key=abcdef",
])("init does not write %s into the settings", (line) => {
  process.chdir(scratchFolder());
  expect(() => serversLine([line])).toThrow("seems to hold a key");
  expect(serversLine(["node server.js --port 8080 --auth none --credentials ./creds.json"])).toContain('"8080"');
});

test.each([
  [{ "pnpm-lock.yaml": "" }, "corepack pnpm install --frozen-lockfile"],
  [{ "pnpm-lock.yaml": "", "packages/package-lock.json": "" }, "npm ci"],
  [{ "pnpm-lock.yaml": "", "packages/.git/HEAD": "" }, "npm ci"],
])("deep in a project with %j, the workflow runs %s", (files, command) => {
  process.chdir(join(scratchFolder({ ...files, "packages/plugins/crm/index.js": "" }), "packages/plugins/crm"));
  expect(installCommand()).toBe(command);
});
