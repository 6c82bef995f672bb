import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import dotenv from "dotenv";
import { UsageError } from "../system/errors.ts";

/** The variables of a folder's `.env` file. A folder of that name, such as a Python environment, has none. */
export function readDotEnv(folder: string): Record<string, string> {
  const file = join(folder, ".env");
  if (statSync(file, { throwIfNoEntry: false })?.isDirectory() !== false) return {};
  const bytes = readFileSync(file);
  // The parser skips every line that it cannot read, and no variable can hold a zero byte.
  if (!isUtf8(bytes) || bytes.includes(0)) throw new UsageError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  return dotenv.parse(new TextDecoder().decode(bytes));
}
