import { join } from "node:path";
import type { PluginEvidence, PluginFailure } from "../../evidence/plugin.ts";
import { speaksOfSettings } from "../../diagnosis/settings-hint.ts";
import { toolNames } from "../../diagnosis/plugin/subject.ts";
import type { JsonObject } from "../../system/values.ts";
import { linesAbout, loadErrorIn, takenNamesIn, withOwnPaths } from "../log.ts";
import type { TapReader } from "../tap/reader.ts";
import { gatedTools, MANIFEST, unsetSettings } from "./manifest.ts";
import { toolListLine } from "./manifest-edit.ts";
import type { PluginSource } from "./source.ts";
import type { StagedPlugin } from "./stage.ts";

/** What a plugin's files alone say. */
export function evidenceAtRest(source: PluginSource, settings: JsonObject | undefined): PluginEvidence {
  const {
    id,
    shownAs,
    manifest,
    entries: [entry],
    failure,
  } = source;
  return {
    id,
    entry: entry === undefined ? undefined : { file: join(shownAs, entry) },
    manifest: {
      location: { file: join(shownAs, MANIFEST), line: manifest && toolListLine(manifest.text) },
      declaredTools: manifest?.contracts?.tools,
      gatedTools: manifest ? gatedTools(manifest) : [],
      unsetSettings: unsetSettings(manifest?.configSchema, settings),
      forcedToStart: false,
    },
    failure,
    takenNames: [],
    log: [],
  };
}

/** To be asked after a turn: some releases import a plugin only when a turn first needs its tools. */
export function evidenceInGateway(
  staged: StagedPlugin,
  settings: JsonObject | undefined,
  tap: Pick<TapReader, "registration">,
  gatewayLog: string[],
): PluginEvidence {
  const atRest = evidenceAtRest(staged.source, settings);
  const log = linesAbout(staged, gatewayLog).map((line) => withOwnPaths(line, staged));
  const registration = tap.registration(staged.instance);
  const evidence = {
    ...atRest,
    manifest: { ...atRest.manifest, forcedToStart: staged.forcedToStart },
    registration,
    log,
  };
  return {
    ...evidence,
    takenNames: takenNamesIn(log, toolNames(evidence)),
    failure: atRest.failure ?? failureOf(evidence, registration?.error),
  };
}

function failureOf(plugin: PluginEvidence, registerError: string | undefined): PluginFailure | undefined {
  const { log, manifest, registration } = plugin;
  const lacksSettings = manifest.unsetSettings.length > 0 || Boolean(registration?.unsetVariables.length);
  if (registerError !== undefined) {
    const asksForSettings =
      lacksSettings &&
      speaksOfSettings(registerError, plugin) &&
      !/Cannot read propert|is not (a function|defined)/.test(registerError);
    return { kind: asksForSettings ? "unconfigured" : "not-loaded", detail: `register() threw: ${registerError}` };
  }
  const error = loadErrorIn(log);
  if (error !== undefined) return { kind: "not-loaded", detail: error };
  if (registration) return undefined;
  const refusal = log.find((line) => /invalid config|manifest/.test(line));
  if (refusal) return rejection(refusal, plugin);
  if (log.length === 0 && manifest.declaredTools?.every((tool) => manifest.gatedTools.includes(tool))) {
    return { kind: "unconfigured", detail: "its manifest offers its tools only with settings that were not given" };
  }
  return {
    kind: "not-loaded",
    detail: log.join(" ") || "it never imported the entry file, and logged nothing about it",
  };
}

/** A plugin is not at fault for requiring a setting that nobody gave it. */
export function rejection(detail: string, { manifest }: PluginEvidence): PluginFailure {
  const required = [...detail.matchAll(/required propert(?:y|ies) '?([\w-]+)/g)].map(([, name]) => name ?? "");
  const onlyUnset =
    required.length > 0 &&
    required.every((name) => manifest.unsetSettings.includes(name)) &&
    !/must (?!have required)|manifest/.test(detail);
  return onlyUnset
    ? { kind: "unconfigured", detail: `it requires the setting ${required.join(", ")}` }
    : { kind: "rejected", detail };
}
