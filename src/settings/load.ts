import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { z } from "zod";
import { Secrets } from "../evidence/secrets.ts";
import { messageOf, UsageError } from "../system/errors.ts";
import { readText } from "../system/files.ts";
import { say } from "../system/progress.ts";
import { isObject, type JsonObject, mapValues, merge } from "../system/values.ts";
import { type Environment, loadEnvironment, reportFolderIn } from "./environment.ts";
import { hasScript, withVariables } from "./mcp.ts";
import {
  configSchema,
  defineConfig,
  type PluginConfig,
  type PluginConfigContext,
  pluginConfigSchema,
} from "./schema.ts";
import { addEnvFiles, addSettings, addShell } from "./supplied.ts";
import { validate } from "./validate.ts";

export const SETTINGS_FILE = "dispatch-probe.config.ts";
/** What only suites get, beneath the settings. A mock in it leaves `check` with its stand-in. */
export const SUITE_FILE = "dispatch-probe.suite.ts";
const LIKE_SETTINGS_FILE = /^\.?dispatch[-_.]?probe([-_.]config|rc)(\.([cm]?[jt]sx?|json[c5]?|ya?ml|toml))?(\.txt)?$/i;
const EXPORTS_DEFAULT = /^[^/*\n]*\b(export\s[^;]*?\bdefault\b|module\.exports\b)/m;

export interface Settings extends Omit<z.output<typeof configSchema>, "pluginConfig"> {
  /** The folder that relative paths start from. */
  root: string;
  reportFolder: string;
  environment: Environment;
  /** What must not be printed or stored. Each run adds to it. */
  secrets: Secrets;
  pluginConfig(context: PluginConfigContext): PluginConfig;
}

export function findSettingsFile(root: string): string | undefined {
  return settingsFileCandidates(root).find(existsSync);
}

export function settingsFileCandidates(root: string): string[] {
  return ["ts", "mts", "js", "mjs", "cjs"].map((ending) => join(root, `dispatch-probe.config.${ending}`));
}

/** The settings file in `root`, if there is one, under the environment's overrides. */
export async function loadSettings(root: string, secrets = new Secrets(root), isSuite = false): Promise<Settings> {
  const environment = loadEnvironment(root);
  addEnvFiles(secrets, root, root);
  addShell(secrets, process.env);
  const file = findSettingsFile(root);
  accountForUnread(root, file);
  const source = file ? basename(file) : SETTINGS_FILE;
  const files = [isSuite && existsSync(join(root, SUITE_FILE)) ? join(root, SUITE_FILE) : [], file ?? []].flat();
  const given = await Promise.all(files.map(importDefault));
  const parts = given.map((each, index) => validate(configSchema, each, basename(files[index] ?? "")).pluginConfig);
  const { pluginConfig: _each, ...config } = validate(configSchema, (given as JsonObject[]).reduce(merge, {}), source);
  for (const part of parts) if (typeof part !== "function") secrets.add("pluginConfig", part);
  config.mcpServers = mapValues(config.mcpServers, (entry) => ({
    ...withVariables(entry),
    ...(hasScript(entry) && { args: entry.args }),
  }));
  addSettings(secrets, config);

  const stability = {
    windowSeconds: environment.DISPATCH_PROBE_STABLE_SECONDS ?? config.stability.windowSeconds,
    deadlineSeconds: environment.DISPATCH_PROBE_DEADLINE_SECONDS ?? config.stability.deadlineSeconds,
  };
  if (stability.windowSeconds >= stability.deadlineSeconds) {
    throw new UsageError(
      `The stability window (${stability.windowSeconds} s, DISPATCH_PROBE_STABLE_SECONDS or stability.windowSeconds) must be ` +
        `shorter than its deadline (${stability.deadlineSeconds} s, DISPATCH_PROBE_DEADLINE_SECONDS or stability.deadlineSeconds).`,
    );
  }
  return {
    ...config,
    root,
    environment,
    secrets,
    stability,
    reportFolder: reportFolderIn(root),
    pluginConfig(context) {
      const made = parts.map((part) => {
        try {
          return typeof part === "function" ? part(context) : part;
        } catch (error) {
          throw new UsageError(`pluginConfig in ${source} threw: ${messageOf(error)}`);
        }
      });
      return made
        .map((each) => validate(pluginConfigSchema, each, `the pluginConfig of ${source}`))
        .reduce<JsonObject>(merge, {}) as PluginConfig;
    },
  };
}

/** Settings that go unread may hold the `skip` of a tool that destroys data. */
function accountForUnread(root: string, read: string | undefined): void {
  const others = readdirSync(root).filter((name) => LIKE_SETTINGS_FILE.test(name));
  for (const file of others.map((name) => join(root, name)).filter((path) => path !== read)) {
    if (!read)
      throw new UsageError(`${file} is not read. Put the settings into ${SETTINGS_FILE}, as  export default { … }`);
    say(`${file} is not read. The settings are those of ${basename(read)}.`);
  }
}

async function importDefault(file: string): Promise<unknown> {
  const { createJiti } = await import("jiti");
  // A settings file can import the kit even in a project that runs it through npx and has not installed it.
  const jiti = createJiti(import.meta.url, {
    fsCache: false,
    moduleCache: false,
    virtualModules: { "dispatch-probe": { defineConfig } },
  });
  const exported = await jiti.import(file, { default: true }).catch((error: unknown) => {
    throw new UsageError(`${file} could not be loaded: ${messageOf(error)}`);
  });
  // A file that exports nothing gives `{}` too, so only its text tells it from one whose settings are empty.
  const namesNoSetting = isObject(exported) && !Object.keys(exported).some((name) => name in configSchema.shape);
  if (namesNoSetting && !EXPORTS_DEFAULT.test(readText(file)))
    throw new UsageError(`${file} exports no settings. End it with  export default defineConfig({ … })`);
  return exported;
}
