import { dirname } from "node:path";
import { currentWork } from "./channel.ts";
import type { TapTarget, Work } from "./events.ts";
import { framesOf } from "./frames.ts";

/** The host runs copies of a plugin from folders of its own, so their places are learnt as they load. */
const targetsByRoot = new Map<string, TapTarget>();
const targets = new Map<string, TapTarget>();
let importing: Work | undefined;

export function beginImport(target: TapTarget, root: string): void {
  targetsByRoot.set(root, target);
  targets.set(target.instance, target);
  importing = { instance: target.instance, plugin: target.plugin };
}

export function endImport(instance: string): void {
  if (importing?.instance === instance) importing = undefined;
}

export function targetOf(instance: string): TapTarget | undefined {
  return targets.get(instance);
}

export function workNow(): Work | undefined {
  return importing ?? currentWork.getStore();
}

/** Also knows a plugin's code where the host runs it outside any work of the tap's. */
export function workBehind(error: unknown): Work | undefined {
  const work = currentWork.getStore();
  if (work) return work;
  const files = framesOf(error).map(({ file }) => file);
  const [, target] =
    [...targetsByRoot].find(([root]) =>
      files.some((file) => file.startsWith(`${root}/`) || isCompiledFrom(root, file)),
    ) ?? [];
  return target && { instance: target.instance, plugin: target.plugin };
}

/** The path within the plugin's folder, if it is the plugin's own and no dependency's. */
export function ownPath(instance: string, path: string): string | undefined {
  const [root] =
    [...targetsByRoot].find(([each, target]) => target.instance === instance && path.startsWith(`${each}/`)) ?? [];
  const inner = root && path.slice(root.length + 1);
  return inner && !inner.includes("node_modules/") ? inner : undefined;
}

/** The plugin's folder, if the host has compiled this file from its TypeScript. */
export function sourceFolderOf(instance: string, file: string): string | undefined {
  return [...targetsByRoot].find(([root, target]) => target.instance === instance && isCompiledFrom(root, file))?.[0];
}

export function isOwnCode(instance: string, file: string): boolean {
  return (ownPath(instance, file) ?? sourceFolderOf(instance, file)) !== undefined;
}

function isCompiledFrom(root: string, file: string): boolean {
  return file.startsWith(`${dirname(root)}/.source-`);
}

/** The text with the paths of the host's copies made relative to the plugin's folder. */
export function withoutRoots(text: string): string {
  return [...targetsByRoot.keys()].reduce(
    (rest, root) => rest.replaceAll(`file://${root}/`, "").replaceAll(`${root}/`, ""),
    text,
  );
}
