import { existsSync } from "node:fs";
import { basename, join } from "node:path";

/** Folders and files within a plugin that hold none of its source. */
export const NOT_SOURCE = new Set([
  "node_modules",
  ".git",
  "dispatch-report",
  "playwright-report",
  "test-results",
  "dispatch-probe.snapshot.json",
]);

/** Under any name. It may hold tens of thousands of files, and none is the plugin's own. */
export function isPythonEnvironment(folder: string): boolean {
  return ["pyvenv.cfg", "conda-meta"].some((mark) => existsSync(join(folder, mark)));
}

/** Swap, backup and lock files, which may be gone a moment after they were listed. */
export function isEditorFile(path: string): boolean {
  return /^(\..*\.sw[a-px]|.*~|\.#.*|#.*#|4913|.*___jb_(tmp|old)___|\.DS_Store)$/.test(basename(path));
}
