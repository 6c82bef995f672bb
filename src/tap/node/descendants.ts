import { options } from "./channel.ts";
import { targetOf } from "./copies.ts";
import type { PreloadOptions, Work } from "./events.ts";
import { hasMadeUpVariables } from "./variables.ts";

/** Whether what is started now is under test. The host's own children and workers stay as the host made them. */
export function isUnderTest(work: Work | undefined): boolean {
  return Boolean(work ?? (options.isDescendant || options.isServer || options.onlyNode));
}

/** A plugin on made-up settings, and a confined call, start no program but Node, since nothing guards the others. */
export function isRestricted(work: Work | undefined): boolean {
  if (!work) return options.onlyNode === true;
  return Boolean(work.call?.confined || targetOf(work.instance)?.hasMadeUpConfig || hasMadeUpVariables(work.instance));
}

/** A child or a worker runs the preload anew, and has no other way to tell whose it is. */
export function optionsForDescendant(work: Work | undefined): PreloadOptions {
  const confinement = work?.call?.confined ? { allowedHosts: [], claims: [] } : {};
  return { ...options, ...confinement, isDescendant: true, onlyNode: isRestricted(work) };
}

export function withNodeOption(nodeOptions: string | undefined, flag: string): string {
  return nodeOptions?.includes(flag) ? nodeOptions : `${flag} ${nodeOptions ?? ""}`.trimEnd();
}
