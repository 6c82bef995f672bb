import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import dotenv from "dotenv";
import { globSync } from "tinyglobby";
import { UsageError } from "../system/errors.ts";
import { readText } from "../system/files.ts";
import { ancestry } from "../system/paths.ts";
import { attempt, unique } from "../system/values.ts";

/** The variables of a folder's `.env` file. A folder of that name, such as a Python environment, has none. */
export function readDotEnv(folder: string): Record<string, string> {
  const file = join(folder, ".env");
  if (statSync(file, { throwIfNoEntry: false })?.isDirectory() !== false) return {};
  const bytes = readFileSync(file);
  // The parser skips every line that it cannot read, and no variable can hold a zero byte.
  if (!isUtf8(bytes) || bytes.includes(0)) throw new UsageError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  return dotenv.parse(new TextDecoder().decode(bytes));
}

const ENV_FILES = [".env", ".env.*", ".env-*", "*.env", ".envrc", ".dev.vars"];
const NOT_THE_USERS = ["**/node_modules", "**/.git", "**/.venv", "**/*.{example,sample,template,dist}"];
const ASSIGNMENT = /^[#\s]*(?:export\s+)?([\w.-]+)=["'`]?(.*?)["'`]?\s*$/gm;

/** The files like `.env` that code in a folder may read: those above it, and those in it down to `depth`. */
export function envFilesAround(folder: string, depth = 0): string[] {
  if (!existsSync(folder)) return [];
  const within = (cwd: string, deep: number): string[] =>
    globSync(
      ENV_FILES.map((name) => (deep > 0 ? `**/${name}` : name)),
      { cwd, deep: deep + 1, dot: true, absolute: true, ignore: NOT_THE_USERS, expandDirectories: false },
    );
  return unique([...within(folder, depth), ...ancestry(dirname(folder)).flatMap((above) => within(above, 0))]);
}

/** Each value as dotenv reads it, and as it is written, even in a comment: a plugin may have a parser of its own. */
export function assignmentsIn(file: string): [name: string, value: string][] {
  const text = attempt(() => readText(file)) ?? "";
  const written = [...text.matchAll(ASSIGNMENT)].map(([, name = "", value = ""]): [string, string] => [name, value]);
  return [...written, ...Object.entries(dotenv.parse(text))];
}
