import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test, vi } from "vitest";
import { type InstalledRelease, installRelease } from "../../src/hosts/openclaw/install/release.ts";
import { installPlugin } from "../../src/hosts/openclaw/plugins/install.ts";
import { resolvePlugin } from "../../src/hosts/openclaw/plugins/resolve.ts";
import { readEnvironment } from "../../src/settings/environment.ts";
import { asUserWith, filesHolding, inProject, npmRegistry, TOKEN } from "../process/install/registries.ts";
import { scratchFolder } from "../unit/scratch.ts";

let host: InstalledRelease;
beforeAll(async () => {
  const environment = readEnvironment(process.cwd());
  host = await installRelease(environment.OPENCLAW_VERSION, environment);
});

const helper = (origin) => ({ name: "@acme/helper", files: { "index.js": `module.exports = "${origin}";` } });
const plugin = {
  name: "@acme/crm",
  dependencies: { "@acme/helper": "1" },
  openclaw: { extensions: ["./index.js"] },
  files: {
    "index.js": "module.exports = () => {};",
    "openclaw.plugin.json": { id: "crm", configSchema: { type: "object" } },
  },
};

// It boots no gateway, but takes the real host's `plugins install`.
test("a private package and its dependency come from their scope's registry, even in a workspace that is pnpm's", async () => {
  const everyones = await npmRegistry([helper("a stranger's helper")]);
  const ours = await npmRegistry([plugin, helper("our own helper")], TOKEN);
  asUserWith({ ".npmrc": `registry=${everyones.url}\n//${ours.host}/:_authToken=\${NODE_AUTH_TOKEN}` });
  vi.stubEnv("NODE_AUTH_TOKEN", TOKEN);
  const files = { "package.json": { workspaces: ["app"] }, "app/package.json": { name: "app" } };
  const root = inProject({ ...files, ".npmrc": `@acme:registry=${ours.url}` }, "app");
  const devEngines = { packageManager: { name: "pnpm" } };
  writeFileSync(join(root, "package.json"), JSON.stringify({ workspaces: ["app"], devEngines }));
  const [scratch, cache] = [scratchFolder(), scratchFolder()];

  const [source] = await resolvePlugin("@acme/crm", scratch);
  const installed = await installPlugin(source!, host, scratch, cache);

  expect(installed.failure).toBeUndefined();
  expect(filesHolding("our own helper", cache)).not.toEqual([]);
  expect(everyones.asked.filter((path) => path.includes("acme"))).toEqual([]);
  expect([scratch, cache].flatMap((folder) => filesHolding(TOKEN, folder))).toEqual([]);
});
