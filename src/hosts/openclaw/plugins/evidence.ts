import { join } from "node:path";
import type { MadeUpSettings, PluginEvidence, PluginFailure } from "../../../evidence/plugin.ts";
import { namesMadeUp } from "../../../evidence/made-up.ts";
import { toolNames } from "../../../evidence/subject.ts";
import { type JsonObject, merge } from "../../../system/values.ts";
import { hasStartedWith, linesAbout, loadErrorIn, takenNamesIn, withOwnPaths } from "../log.ts";
import type { TappedCopy, TapReader } from "../../../tap/node/reader.ts";
import { decidingSettings, gatedTools, MANIFEST, unsetSettings } from "./manifest.ts";
import { toolListLine } from "./manifest-edit.ts";
import type { PluginSource } from "./source.ts";
import type { StagedPlugin } from "./stage.ts";

/** The tap does not see what an import throws, so the class in the host's line must tell it from the engine's errors. */
const CONSTRUCTED = /^(?!Type|Reference|Syntax|Parse)\w*Error: (?!Cannot find (module|package) ')/;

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
    entry: entry === undefined ? undefined : { file: join(shownAs, source.built?.source ?? entry) },
    manifest: {
      location: { file: join(shownAs, MANIFEST), line: manifest && toolListLine(manifest.text) },
      declaredTools: manifest?.contracts?.tools,
      gatedTools: manifest ? gatedTools(manifest) : [],
      unsetSettings: unsetSettings(manifest?.configSchema, settings),
      decidingSettings: decidingSettings(manifest?.configSchema, settings),
      forcedToStart: false,
    },
    madeUp: madeUpFor(source, {}),
    errorsBeforeGuesses: source.madeUp?.errorsBeforeGuesses,
    failure,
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
  const manifest = { ...atRest.manifest, forcedToStart: staged.forcedToStart };
  const evidence = { ...atRest, manifest, registration, log, madeUp: madeUpFor(staged.source, copy.madeUpVariables) };
  const hasLoadedUntouched =
    staged.source.isUntouched && hasStartedWith(staged.source.id, gatewayLog) && loadErrorIn(log) === undefined;
  const failure = atRest.failure ?? (hasLoadedUntouched ? undefined : failureOf(evidence, copy));
  const denials = tap.denials().ofCopy(staged.instance, failure?.detail);
  return { ...evidence, takenNames: takenNamesIn(log, toolNames(evidence)), failure, denials };
}

/** A variable counts only once the plugin has looked for it. */
function madeUpFor({ madeUp }: PluginSource, env: Record<string, string>): MadeUpSettings | undefined {
  const { pluginConfig = {}, hostConfig = {}, files } = madeUp ?? {};
  return files || Object.keys({ ...pluginConfig, ...hostConfig, ...env }).length > 0
    ? { pluginConfig, hostConfig, env: { ...env }, files }
    : undefined;
}

function failureOf(plugin: PluginEvidence, { error, crash, unsetVariables }: TappedCopy): PluginFailure | undefined {
  const { log, manifest, registration } = plugin;
  if (error !== undefined)
    return { kind: "not-loaded", detail: `register() threw: ${error}`, thrown: { unsetVariables }, crash };
  const detail = loadErrorIn(log);
  if (detail !== undefined)
    return {
      kind: "not-loaded",
      detail,
      thrown: !registration && CONSTRUCTED.test(detail) ? { unsetVariables } : undefined,
    };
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
