import { join } from "node:path";
import type { Crash } from "./call.ts";
import type { HostFacts } from "./host.ts";
import type { PluginEvidence, RegisteredTool, SourceLocation, ToolFactory } from "./plugin.ts";
import { UsageError } from "../system/errors.ts";
import { quoted, unique } from "../system/values.ts";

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

export function undeclaredNames(plugin: PluginEvidence): string[] {
  return registeredNames(plugin).filter((name) => !plugin.manifest.declaredTools?.includes(name));
}

export function factoryOf({ registration }: PluginEvidence, tool: string): ToolFactory | undefined {
  const factories = registration?.factories ?? [];
  return factories.find(({ names }) => names.includes(tool)) ?? factories.find(isSilent);
}

/** A factory that announces no names, and gave no tools, may be the one that has any missing tool. */
export function isSilent({ names, outcome }: ToolFactory): boolean {
  return names.length === 0 && outcome !== "tools";
}

export function placeOf({ at }: Crash, { folder }: PluginEvidence): SourceLocation | undefined {
  return at && { file: join(folder, at.file), line: at.line };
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
