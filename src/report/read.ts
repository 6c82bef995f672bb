import { existsSync, realpathSync } from "node:fs";
import { messageOf, UsageError } from "../system/errors.ts";
import { readText } from "../system/files.ts";
import { isObject } from "../system/values.ts";
import { type Report, reportSchema } from "./schema.ts";
import { listed, printable } from "./text.ts";

const SCHEMA_VERSION = reportSchema.shape.schemaVersion.value;
const MAX_ISSUES = 3;

export function readReport(file: string): Report {
  const json = readJson(file);
  if (isObject(json) && typeof json.schemaVersion === "number" && json.schemaVersion > SCHEMA_VERSION) {
    throw new UsageError(
      `${file} was written by a newer dispatch-probe: its schemaVersion is ${json.schemaVersion}, and this release reads ${SCHEMA_VERSION}. Upgrade dispatch-probe.`,
    );
  }
  const parsed = reportSchema.safeParse(json);
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.map(({ path, message }) => `${path.join(".") || "the file"} (${message})`);
  throw new UsageError(printable(`${file} is not a dispatch-probe report: ${listed(issues, MAX_ISSUES)}`));
}

/** Whether a report that was given is the one that a run will replace, by whichever links either is named. */
export function isSameFile(given: string, output: string): boolean {
  return existsSync(given) && existsSync(output) && realpathSync(given) === realpathSync(output);
}

function readJson(file: string): unknown {
  try {
    return JSON.parse(readText(file));
  } catch (error) {
    const fault = error instanceof SyntaxError ? "is not JSON" : "cannot be read";
    throw new UsageError(printable(`The report ${file} ${fault}: ${messageOf(error)}`));
  }
}
