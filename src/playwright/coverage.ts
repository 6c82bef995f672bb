import { test, type TestInfo } from "@playwright/test";
import { withoutRunnerCommands } from "../system/runner-commands.ts";
import { CONCLUDING_STEP } from "./protocol.ts";
import { askRunner, plainError } from "./rpc.ts";

/**
 * The body of a run's last test. It fails on any error finding: drift, a failed probe, or a tool
 * that was never dispatched.
 *
 * @example
 * // e2e/coverage.spec.ts
 * test("every registered tool was dispatched", checkCoverage);
 */
export async function checkCoverage({}: object, testInfo: TestInfo): Promise<void> {
  const { ok, text, summary, json } = await test.step(CONCLUDING_STEP, () => askRunner("conclude"), { box: true });
  await testInfo.attach("report.json", { body: json, contentType: "application/json" });
  testInfo.annotations.push({ type: "coverage", description: summary });
  if (!ok) throw plainError(`${summary}\n\n${text}`);
  if (text) console.log(withoutRunnerCommands(text));
}
