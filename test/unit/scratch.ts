import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { writeWhole } from "../../src/system/files.ts";

/** A folder with these files, which lasts until the test ends. Its name is one that needs quoting. */
export function scratchFolder(files: Record<string, unknown> = {}): string {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "unit test (new) ")));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, content] of Object.entries(files))
    writeWhole(join(root, path), typeof content === "string" ? content : JSON.stringify(content));
  return root;
}
