import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { withChecker } from "../../src/check/request.ts";
import { installAll } from "../../src/engine/boot.ts";
import { startResources } from "../../src/engine/resources.ts";
import { defaultHost as host } from "../../src/hosts/index.ts";
import { loadSettings, SETTINGS_FILE } from "../../src/settings/load.ts";
import { KitError } from "../../src/system/errors.ts";
import { scratchFolder } from "../unit/scratch.ts";

async function project(settings, manifest = {}) {
  const root = scratchFolder({
    [SETTINGS_FILE]: `export default ${JSON.stringify(settings)};`,
    "crm/index.js": "",
    "crm/package.json": { name: "crm", openclaw: { extensions: ["./index.js"] } },
    "crm/openclaw.plugin.json": { id: "crm", configSchema: { type: "object" }, ...manifest },
  });
  return { settings: await loadSettings(root), plugins: [host.readPlugin(join(root, "crm"))] };
}

/** What a run knows to be secret by the time its host starts, whichever command makes it. */
async function secretsOf(...given) {
  const { settings, plugins } = await project(...given);
  const resources = await startResources(host, settings, []);
  onTestFinished(async () => {
    await resources.database.ready;
    await resources.stop();
  });
  await installAll({ installPlugin: async (plugin) => plugin }, plugins, resources);
  return resources.secrets.toSorted();
}

test("a run knows the secrets among the arguments and addresses of its settings", async () => {
  const settings = {
    tools: { crm_find: { args: { token: "in-args", key: "PROJ-123" } }, get_token: { skip: "It costs money" } },
    triggers: { LOG_IN: { tool: "crm_login", args: { login: { pass: "in-trigger" } } } },
    pluginConfig: { crm: { database: "postgres://me:in%2Furl@db.example/crm" } },
  };
  expect(await secretsOf(settings)).toEqual(["in%2Furl", "in-args", "in-trigger", "in/url"]);
});

test("a run knows the settings that a manifest marks as secret, in each way that it can", async () => {
  const sensitive = { sensitive: true };
  const manifest = {
    uiHints: { "hook.url": sensitive, "teams.*.pat": sensitive, "seats[].pin": sensitive, codes: sensitive, name: {} },
    configContracts: { secretInputs: { paths: [{ path: "dsn" }] } },
    configSchema: { properties: { seeds: { items: { writeOnly: true } }, salt: sensitive } },
    channelConfigs: { chat: { schema: {}, uiHints: { webhook: sensitive } } },
  };
  const crm = {
    hook: { url: "1-nested", method: "public" },
    teams: { sales: { pat: "2-wildcard", title: "public" } },
    seats: [{ pin: 33_333_333 }],
    codes: ["4-listed"],
    dsn: "5-input",
    seeds: ["6-write-only"],
    salt: "7-in-schema",
    name: "public",
  };
  const hostConfig = { channels: { chat: { webhook: "8-channel", room: "public" } } };
  expect(await secretsOf({ pluginConfig: { crm }, hostConfig }, manifest)).toEqual([
    "1-nested",
    "2-wildcard",
    "33333333",
    "4-listed",
    "5-input",
    "6-write-only",
    "7-in-schema",
    "8-channel",
  ]);
});

test("the error of a run that cannot go on has no secret from the host's log", async () => {
  const request = await project({ env: { CRM_TOKEN: "hunter22" } });
  const release = {
    forms: () => [],
    installPlugin: (_plugin, { database }) =>
      database.ready.then(() => Promise.reject(new KitError("Its last output: bad token hunter22"))),
  };
  await expect(withChecker({ ...request, host, release }, () => {})).rejects.toThrow("bad token [redacted]");
});
