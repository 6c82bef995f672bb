import { type HandlerName } from "../../../evidence/handler.ts";
import type { HandlerShape } from "../../../tap/node/handler-events.ts";
import { kindNamed } from "../../../tap/node/handler-names.ts";
import type { PluginSource } from "../plugins/source.ts";

/** Stands for the host's `registrationMode` where only the manifest has a handler. */
export const DECLARED = "declared";

/** The lists of a manifest that name handlers, by their keys. A key that is no plural, under `contracts`, is a permission. */
export function declaredLists({ manifest }: PluginSource): [key: string, names: unknown[]][] {
  const { contracts, channels, providers, cliBackends, cliCommands } = manifest ?? {};
  const lists = { ...contracts, channels, providers, cliBackends, cliCommands: cliCommands?.map(({ name }) => name) };
  return Object.entries(lists).flatMap(([key, names]) =>
    key !== "tools" && key.endsWith("s") && Array.isArray(names) ? [[key, names]] : [],
  );
}

/** The registrations, and after them what the manifest declares and the tap has not seen. */
export function withDeclared(shapes: HandlerShape[], source: PluginSource): HandlerShape[] {
  const isRegistered = ({ kind, name }: HandlerName): boolean =>
    shapes.some((shape) => shape.kind === kind && `${shape.name}/`.startsWith(`${name}/`));
  const declared = declaredLists(source)
    .flatMap(([key, names]) => names.map((name) => ({ kind: kindNamed(key), name: String(name) })))
    .filter((handler) => !isRegistered(handler));
  return [...shapes, ...declared.map((handler) => ({ ...handler, mode: DECLARED, hasFunction: true, isLate: false }))];
}
