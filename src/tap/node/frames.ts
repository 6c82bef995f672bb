import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import { unescape } from "node:querystring";
import { fileURLToPath } from "node:url";
import { attempt, isObject } from "../../system/values.ts";
import { options } from "./channel.ts";

/** A line of a stack trace. `file` is empty for a function of the engine's own, and starts with `node:` for Node's. */
export interface Frame {
  file: string;
  line: number;
  column: number;
}

const PLACE = /^\s+at (?:async )?(?:.*? \()?((?:file:|node:|\/).*?)(?:\?[^:]*)?:(\d+):(\d+)\)?$/;
const KIT_FOLDER = fileURLToPath(new URL(".", import.meta.url));
const HELPERS_FOLDER = fileURLToPath(new URL("../../system/", import.meta.url));
/** In an MCP server no code is the host's. */
const HOST_FOLDER = options?.server ? undefined : attempt(() => `${dirname(realpathSync(process.argv[1] ?? ""))}/`);

export function framesOf(error: unknown): Frame[] {
  const stack = isObject(error) ? attempt(() => error.stack) : undefined;
  return (typeof stack === "string" ? stack.split("\n") : [])
    .filter((line) => /^\s+at /.test(line) && line.length < 2000)
    .map((text) => {
      const [, url = "", line, column] = PLACE.exec(text) ?? [];
      return { file: pathOf(url), line: Number(line), column: Number(column) };
    });
}

/** Stack traces give modules as URLs, in which a space is escaped. */
export function pathOf(url: string): string {
  return url.startsWith("file://") ? unescape(url.slice("file://".length).replace(/\?.*/, "")) : url;
}

export function framesOutsideKit(error: unknown): Frame[] {
  return framesOf(error).filter(({ file }) => file !== "" && !file.startsWith(KIT_FOLDER));
}

/** Whether a stack, innermost file first, is that of one of the kit's helpers, which catch what they throw. */
export function isInHelper(files: string[]): boolean {
  return (
    files.find((file) => file.startsWith("/") && !file.startsWith(KIT_FOLDER))?.startsWith(HELPERS_FOLDER) ?? false
  );
}

/** Who has called into the tap. */
export function callerFrame(): Frame | undefined {
  return framesOutsideKit(new Error())[0];
}

/** Who has called into the tap, and who called or awaits them, leaving out the host and Node. */
export function callerFrames(): Frame[] {
  return framesOutsideKit(new Error()).filter((frame) => !isHostOrNode(frame));
}

export function isHostOrNode({ file }: Frame): boolean {
  return !file.startsWith("/") || (HOST_FOLDER !== undefined && file.startsWith(HOST_FOLDER));
}
