import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, resolve, sep } from "node:path";
import { assertNoLinkOut } from "./paths.ts";

export async function readIn(workspace: string | undefined, path: string): Promise<string | undefined> {
  try {
    return await readFile(inside(workspace, path), "utf8");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

export async function writeIn(workspace: string | undefined, path: string, text: string): Promise<void> {
  const file = inside(workspace, path);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, text);
}

function inside(workspace: string | undefined, path: string): string {
  if (!workspace) throw new Error("The recorder has no workspace setting, so probes cannot reach the gateway's files.");
  const file = resolve(workspace, path);
  if (!file.startsWith(resolve(workspace) + sep)) throw new Error(`${path} is outside the workspace.`);
  assertNoLinkOut(resolve(workspace), file);
  return file;
}
