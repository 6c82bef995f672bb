import { join } from "node:path";
import type { MadeUpSettings, PluginEvidence, PluginFailure } from "../../../evidence/plugin.ts";
import { speaksOfSettings } from "../../../evidence/setting-words.ts";
import { registeredNames, toolNames } from "../../../evidence/subject.ts";
import { comesFromMadeUp, namesMadeUp } from "../../../evidence/made-up.ts";
import { type JsonObject, merge } from "../../../system/values.ts";
import { linesAbout, loadErrorIn, takenNamesIn, withOwnPaths } from "../log.ts";
import type { TappedCopy, TapReader } from "../../../tap/node/reader.ts";
import { ownCode } from "./imports.ts";
import { decidingSettings, gatedTools, MANIFEST, unsetSettings } from "./manifest.ts";
import { toolListLine } from "./manifest-edit.ts";
import type { PluginSource } from "./source.ts";
import type { StagedPlugin } from "./stage.ts";

/** What a plugin's files alone say. */
export function evidenceAtRest(source: PluginSource, given: JsonObject | undefined): PluginEvidence {
  const settings = merge(source.madeUp?.pluginConfig ?? {}, given ?? {});
  const {
    id,
    shownAs,
    manifest,
    entries: [entry],
    failure,
  } = source;
  return {
    id,
    folder: shownAs,
    entry: entry === undefined ? undefined : { file: join(shownAs, entry) },
    manifest: {
      location: source.server
        ? undefined
        : { file: join(shownAs, MANIFEST), line: manifest && toolListLine(manifest.text) },
      declaredTools: manifest?.contracts?.tools,
      gatedTools: manifest ? gatedTools(manifest) : [],
      unsetSettings: unsetSettings(manifest?.configSchema, settings),
      decidingSettings: decidingSettings(manifest?.configSchema, settings),
      absentFromCode: [],
      forcedToStart: false,
    },
    madeUp: madeUpFor(source, {}),
    failure,
    server: source.server && { ownNames: {} },
    takenNames: [],
    log: [],
  };
}

/** To be asked after a turn: some releases import a plugin only when a turn first needs its tools. */
export function evidenceInGateway(
  staged: StagedPlugin,
  settings: JsonObject | undefined,
  tap: Pick<TapReader, "copy" | "denials">,
  gatewayLog: string[],
): PluginEvidence {
  const atRest = evidenceAtRest(staged.source, settings);
  const log = linesAbout(staged, gatewayLog).map((line) => withOwnPaths(line, staged));
  const copy = tap.copy(staged.instance);
  const { registration } = copy;
  const seen = { ...atRest, registration, log, madeUp: madeUpFor(staged.source, copy.madeUpVariables) };
  const absentFromCode = namesAbsentFromCode(staged.source, registeredNames(seen));
  const evidence = { ...seen, manifest: { ...atRest.manifest, forcedToStart: staged.forcedToStart, absentFromCode } };
  const failure = atRest.failure ?? failureOf(evidence, copy);
  const denials = tap.denials().ofCopy(staged.instance, failure?.detail);
  return { ...evidence, takenNames: takenNamesIn(log, toolNames(evidence)), failure, denials };
}

/** A variable counts only once the plugin has looked for it. */
function madeUpFor({ madeUp }: PluginSource, env: Record<string, string>): MadeUpSettings | undefined {
  const { pluginConfig = {}, hostConfig = {} } = madeUp ?? {};
  return Object.keys({ ...pluginConfig, ...hostConfig, ...env }).length > 0
    ? { pluginConfig, hostConfig, env: { ...env } }
    : undefined;
}

/** No setting brings a tool that the code does not have. Where names are put together, the code cannot tell. */
function namesAbsentFromCode(source: PluginSource, registered: string[]): string[] {
  const missing = source.manifest?.contracts?.tools?.filter((name) => !registered.includes(name)) ?? [];
  if (missing.length === 0 || registered.length === 0) return [];
  const code = ownCode(source);
  const isBuilt = (name: string): boolean =>
    [...name.matchAll(/[_.-]/g)].some(({ index }) =>
      [`${name.slice(0, index + 1)}\${`, `${name.slice(0, index + 1)}" +`, `}${name.slice(index)}\``].some((part) =>
        code.includes(part),
      ),
    );
  return registered.every((name) => code.includes(name))
    ? missing.filter((name) => !code.includes(name) && !isBuilt(name))
    : [];
}

function failureOf(
  plugin: PluginEvidence,
  { error: thrown, crash, unsetVariables }: TappedCopy,
): PluginFailure | undefined {
  const { log, manifest, registration, madeUp } = plugin;
  const lacksSettings = manifest.unsetSettings.length > 0 || unsetVariables.length > 0;
  const asksForSettings = (text: string): boolean =>
    lacksSettings && (speaksOfSettings(text, plugin) || unsetVariables.some((name) => text.includes(name)));
  // A made-up value that a plugin rejects is never its fault.
  if (thrown !== undefined) {
    const isExcused = crash ? comesFromMadeUp(crash, madeUp) : madeUp !== undefined || asksForSettings(thrown);
    return { kind: isExcused ? "unconfigured" : "not-loaded", detail: `register() threw: ${thrown}`, crash };
  }
  const error = loadErrorIn(log);
  if (error !== undefined) {
    // Its config is not known to a plugin while it is imported, but its variables are.
    const isOwnError = /^(?!Type|Reference|Syntax|Parse)\w*Error: (?!Cannot find)/.test(error) && !registration;
    const hasVariables = Object.keys(madeUp?.env ?? {}).length > 0;
    const isExcused = isOwnError && (hasVariables || unsetVariables.some((name) => error.includes(name)));
    return { kind: isExcused ? "unconfigured" : "not-loaded", detail: error };
  }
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

/** A plugin is not at fault for requiring a setting that nobody gave it, nor for rejecting one that was made up. */
export function rejection(detail: string, { manifest, madeUp }: PluginEvidence): PluginFailure {
  const required = [...detail.matchAll(/required propert(?:y|ies) '?([\w-]+)/g)].map(([, name]) => name ?? "");
  const onlyUnset =
    required.length > 0 &&
    required.every((name) => manifest.unsetSettings.includes(name)) &&
    !/must (?!have required)|manifest/.test(detail);
  if (onlyUnset) return { kind: "unconfigured", detail: `it requires the setting ${required.join(", ")}` };
  const isMadeUp = (complaint: string): boolean => namesMadeUp(complaint, madeUp) && !complaint.includes("manifest");
  return { kind: detail.split("; ").every(isMadeUp) ? "unconfigured" : "rejected", detail };
}
