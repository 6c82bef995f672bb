import { isObject } from "../../../system/values.ts";
import type { ToolEvent } from "./host-api.ts";

const FAILED_STATUS =
  /^(error|failed|failure|timeout|timed_out|blocked|denied|forbidden|(approval-)?unavailable|disabled|aborted|cancell?ed|killed|invalid)$/i;

/** The hook has an `error` only when the host finds a message, so the documented grading of `details` is applied too. */
export function hasFailed({ error, result }: ToolEvent): boolean {
  if (error !== undefined) return true;
  if (!isObject(result) || !isObject(result.details)) return false;
  const { ok, success, status, timedOut, exitCode } = result.details;
  if (ok === false || success === false || timedOut === true || result.details.error) return true;
  if (typeof status === "string" && FAILED_STATUS.test(status.trim()) && ok !== true && success !== true) return true;
  return status !== "completed" && typeof exitCode === "number" && exitCode !== 0;
}
