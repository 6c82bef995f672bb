import { join } from "node:path";
import type { Crash } from "../../evidence/call.ts";
import { describeDenials } from "../../evidence/denial.ts";
import type { HostFacts } from "../../evidence/host.ts";
import type { PluginEvidence, RegisteredTool, SourceLocation } from "../../evidence/plugin.ts";
import { type ToolSettings, toolSettings } from "../../settings/schema.ts";
import { UsageError } from "../../system/errors.ts";
import { quoted, unique } from "../../system/values.ts";

const MAX_NAMED = 8;

/** A plugin on a host. */
export interface Subject {
  plugin: PluginEvidence;
  host: HostFacts;
  /** In a suite the plugin has the settings that it is meant to have, so unset ones excuse nothing. */
  fullyConfigured: boolean;
}

/** Registered as an object, or announced by a factory. */
export function registeredNames({ registration }: PluginEvidence): string[] {
  if (!registration) return [];
  return unique([
    ...registration.tools.map(({ name }) => name),
    ...registration.factories.flatMap(({ names }) => names),
  ]);
}

export function toolNames(plugin: PluginEvidence): string[] {
  return unique([...(plugin.manifest.declaredTools ?? []), ...registeredNames(plugin)]);
}

export function hasFailed({ failure }: PluginEvidence): boolean {
  return failure !== undefined && failure.kind !== "unconfigured";
}

export function registeredTool(plugin: PluginEvidence | undefined, name: string): RegisteredTool | undefined {
  return plugin?.registration?.tools.find((tool) => tool.name === name);
}

/** A server's tool may be named in the settings as the host offers it, or as the server does. */
export function settingsOfTool(
  tools: Record<string, ToolSettings>,
  { server }: PluginEvidence,
  name: string,
): ToolSettings {
  return { ...toolSettings(tools, server?.ownNames[name] ?? name), ...toolSettings(tools, name) };
}

export function undeclaredNames(plugin: PluginEvidence): string[] {
  return registeredNames(plugin).filter((name) => !plugin.manifest.declaredTools?.includes(name));
}

/** What may explain that a tool is not there, if anything may: a setting that was not given, or who is asking. */
export function awaitsSettings({ plugin, fullyConfigured }: Subject, name: string): string | undefined {
  const { manifest, registration, failure } = plugin;
  const notGiven = "It is offered only with settings that were not given.";
  const isMissing = failure ? failure.kind === "unconfigured" : !registeredTool(plugin, name);
  if (isMissing && plugin.denials?.length) return `It was not registered. ${describeDenials(plugin.denials)}`;
  if (fullyConfigured) return undefined;
  if (failure) return failure.kind === "unconfigured" ? notGiven : undefined;
  const omission = plugin.omissions?.find(({ tool }) => tool === name);
  if (omission) return omission.kind === "unavailable" ? omission.cause : undefined;
  if (manifest.gatedTools.includes(name)) return notGiven;
  if (!registration || registeredTool(plugin, name) || manifest.absentFromCode.includes(name)) return undefined;

  const { settingsRead, readHostConfig, unsetVariables, factories } = registration;
  const declined = factories.filter(
    ({ names, outcome }) => outcome === "nothing" && (names.length === 0 || names.includes(name)),
  );
  const settings = manifest.decidingSettings.filter(
    (path) => settingsRead === "all" || readHostConfig || settingsRead.includes(path.split(".")[0] ?? ""),
  );
  const suspects = [...settings, ...unsetVariables];
  const neverThere = "The manifest declares it, but it was never registered.";
  if (suspects.length > 0)
    return `${neverThere} These settings may be why: ${suspects.slice(0, MAX_NAMED).join(", ")}${suspects.length > MAX_NAMED ? " and more" : ""}.`;
  if (declined.some(({ readCaller }) => readCaller))
    return `${neverThere} It may be only for some channels, senders or agents.`;
  return readHostConfig
    ? `${neverThere} A part of the host's config, which hostConfig can give, may be why.`
    : undefined;
}

export function placeOf({ at }: Crash, { folder }: PluginEvidence): SourceLocation | undefined {
  return at && { file: join(folder, at.file), line: at.line };
}

export function entryName({ entry, id }: PluginEvidence): string {
  return entry?.file.split("/").at(-1) ?? id;
}

/** A server's tool may be called by its own name, unless another tool has that too. */
export function offeredName(plugins: PluginEvidence[], name: string): string {
  const [only, ...more] = plugins.flatMap(({ server }) =>
    Object.entries(server?.ownNames ?? {}).flatMap(([offered, own]) => (own === name ? offered : [])),
  );
  if (!only || plugins.some((plugin) => toolNames(plugin).includes(name))) return name;
  if (more.length === 0) return only;
  throw new UsageError(`Several servers have a tool "${name}", so call one of ${quoted([only, ...more])}.`);
}
