import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { z } from "zod";
import { messageOf, UsageError } from "../system/errors.ts";
import { type Environment, loadEnvironment } from "./environment.ts";
import {
  configSchema,
  defineConfig,
  type PluginConfig,
  type PluginConfigContext,
  pluginConfigSchema,
} from "./schema.ts";
import { validate } from "./validate.ts";

export const SETTINGS_FILE = "dispatch-probe.config.ts";

export interface Settings extends Omit<z.output<typeof configSchema>, "pluginConfig"> {
  /** The folder that relative paths start from. */
  root: string;
  reportFolder: string;
  environment: Environment;
  pluginConfig(context: PluginConfigContext): PluginConfig;
}

export function findSettingsFile(root: string): string | undefined {
  return settingsFileCandidates(root).find(existsSync);
}

export function settingsFileCandidates(root: string): string[] {
  return ["ts", "mts", "js", "mjs", "cjs"].map((ending) => join(root, `dispatch-probe.config.${ending}`));
}

/** The settings file in `root`, if there is one, under the environment's overrides. */
export async function loadSettings(root: string): Promise<Settings> {
  const environment = loadEnvironment(root);
  const file = findSettingsFile(root);
  const source = file ? basename(file) : SETTINGS_FILE;
  const { pluginConfig, ...config } = validate(configSchema, file ? await importDefault(file) : {}, source);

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
    stability,
    reportFolder: environment.DISPATCH_PROBE_REPORT_DIR ?? join(root, "dispatch-report"),
    pluginConfig(context) {
      if (typeof pluginConfig !== "function") return pluginConfig;
      let made: unknown;
      try {
        made = pluginConfig(context);
      } catch (error) {
        throw new UsageError(`pluginConfig in ${source} threw: ${messageOf(error)}`);
      }
      return validate(pluginConfigSchema, made, `the pluginConfig of ${source}`);
    },
  };
}

async function importDefault(file: string): Promise<unknown> {
  const { createJiti } = await import("jiti");
  // A settings file can import the kit even in a project that runs it through npx and has not installed it.
  const jiti = createJiti(import.meta.url, {
    fsCache: false,
    moduleCache: false,
    virtualModules: { "dispatch-probe": { defineConfig } },
  });
  try {
    return await jiti.import(file, { default: true });
  } catch (error) {
    throw new UsageError(`${file} could not be loaded: ${messageOf(error)}`);
  }
}
