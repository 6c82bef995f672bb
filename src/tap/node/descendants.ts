import { options } from "./channel.ts";
import type { PreloadOptions, Work } from "./events.ts";

/** Whether what is started now is under test. The host's own children and workers stay as the host made them. */
export function isUnderTest(work: Work | undefined): boolean {
  return Boolean(work ?? (options.isDescendant || options.server));
}

/** A child or a worker runs the preload anew, and has no other way to tell whose it is. */
export function optionsForDescendant(): PreloadOptions {
  return { ...options, isDescendant: true };
}

export function withNodeOption(nodeOptions: string | undefined, flag: string): string {
  return nodeOptions?.includes(flag) ? nodeOptions : `${flag} ${nodeOptions ?? ""}`.trimEnd();
}
