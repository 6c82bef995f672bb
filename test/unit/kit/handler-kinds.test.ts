import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";
import { handlerLabel, isHandlerLabel } from "../../../src/evidence/handler.ts";
import { builtFile } from "../../../src/system/package.ts";
import { PRELOAD_VARIABLE, TAP } from "../../../src/tap/node/events.ts";
import { kindNamed } from "../../../src/tap/node/handler-names.ts";
import { TapReader } from "../../../src/tap/node/reader.ts";
import { scratchFolder } from "../scratch.ts";

test.each([
  ["registerSpeechProvider", "speechProviders", "speech"],
  ["registerCli", "cliRegistrars", "cli"],
  ["registerAgentHarness", "agentHarnesses", "agent-harness"],
  ["registerTrustedToolPolicy", "trustedToolPolicies", "trusted-tool-policy"],
  ["registerReload", "reloads", "reload-registration"],
])("%s and the host's list %s are both of the kind %s", (method, list, kind) => {
  expect([method, list].map(kindNamed)).toEqual([kind, kind]);
  expect(isHandlerLabel(`${kind} name`)).toBe(true);
});

/** Registers through the real tap, and then calls the channel's `startAccount` as a stranger would. */
async function registerAndStart(sentTo, standIn) {
  const folder = scratchFolder();
  const [eventsFile, ordersFile, plugin] = ["events.jsonl", "orders.json", "plugin"].map((name) => join(folder, name));
  for (const path of [plugin, join(folder, "driver")]) mkdirSync(path);
  writeFileSync(ordersFile, JSON.stringify({ mutes: [], sentTo }));
  writeFileSync(
    join(plugin, "index.mjs"),
    `export default (api) => {
      api.later.registerWeatherOracle({ id: "sybil" });
      api.registerGone?.();
      api.runtime.config.mutateConfigFile({ afterWrite: { mode: "auto" } });
      api.registerChannel({ id: "pager", gateway: { startAccount: async () => console.log("started") } });
    };`,
  );
  writeFileSync(
    join(folder, "driver/main.mjs"),
    `const tap = globalThis[Symbol.for("${TAP}")];
    const target = { instance: "copy", plugin: "plugin" };
    let channel;
    tap.importing(target, ${JSON.stringify(plugin)});
    const runtime = { config: { mutateConfigFile: ({ afterWrite }) => console.error(afterWrite.mode) } };
    const api = { runtime, later: { registerWeatherOracle() {} }, registerChannel: (given) => (channel = given) };
    tap.wrap(target, await import("../plugin/index.mjs"))(api);
    const stop = new AbortController();
    const account = channel.gateway.startAccount({ abortSignal: stop.signal });
    stop.abort();
    await account;`,
  );
  const options = {
    eventsFile,
    withTap: true,
    standIn,
    allowedHosts: [],
    writable: [folder],
    handlers: { timeoutMs: 5000, ordersFile },
  };
  const preload = `--import=${pathToFileURL(builtFile("tap/node/preload.js")).href}`;
  const env = { [PRELOAD_VARIABLE]: JSON.stringify(options) };
  const { stdout, stderr } = await execa(process.execPath, [preload, join(folder, "driver/main.mjs")], { env });
  return { stdout, stderr, ...new TapReader(eventsFile).handlers().of("copy") };
}

test("the tap lists a method that it does not know, and what a plugin looks for in vain", async () => {
  const { shapes, absentApi } = await registerAndStart(undefined);
  expect(shapes.map(handlerLabel)).toEqual(["weather-oracle sybil", "channel pager", "channel pager/receive"]);
  expect(absentApi).toEqual(["api.registerGone"]);
});

test("an account starts only during a request for it", async () => {
  expect((await registerAndStart("command other")).stdout).toBe("");
  expect((await registerAndStart("channel pager")).stdout).toBe("started");
});

test.each([
  [true, "none"],
  [false, "auto"],
])("with the stand-in %j, the host follows a save of its config with %j", async (standIn, mode) => {
  expect((await registerAndStart(undefined, standIn)).stderr).toBe(mode);
});
