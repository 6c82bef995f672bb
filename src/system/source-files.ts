import { basename } from "node:path";

/** Folders within a plugin that hold none of its source. */
export const NOT_SOURCE = new Set(["node_modules", ".git", "dispatch-report", "playwright-report", "test-results"]);

/** Swap, backup and lock files, which may be gone a moment after they were listed. */
export function isEditorFile(path: string): boolean {
  return /^(\..*\.sw[a-px]|.*~|\.#.*|#.*#|4913|.*___jb_(tmp|old)___|\.DS_Store)$/.test(basename(path));
}
