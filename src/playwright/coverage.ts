import type { TestInfo } from "@playwright/test";
import { withoutRunnerCommands } from "../system/runner-commands.ts";
import { askRunner, plainError } from "./rpc.ts";

/**
 * The body of a run's last test. It writes the report, and fails on any error finding: drift, a failed probe, or a tool
 * that was never dispatched.
 *
 * @example
 * // e2e/coverage.spec.ts
 * test("every registered tool was dispatched", checkCoverage);
 */
export async function checkCoverage({}: object, testInfo: TestInfo): Promise<void> {
  const { ok, text, summary, json } = await askRunner("conclude");
  await testInfo.attach("report.json", { body: json, contentType: "application/json" });
  testInfo.annotations.push({ type: "coverage", description: summary });
  if (!ok) throw plainError(`${summary}\n\n${text}`);
  if (text) console.log(withoutRunnerCommands(text));
}
