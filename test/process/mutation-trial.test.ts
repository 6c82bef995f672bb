import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runTests } from "../../src/mutation/playwright.ts";
import { packageRoot } from "../../src/system/package.ts";

test("a trial is a test's first attempt, even where the suite asks for retries", async () => {
  const scratch = mkdtempSync(join(tmpdir(), "mutation-"));
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  const configFile = join(scratch, "playwright.config.mjs");
  symlinkSync(join(packageRoot, "node_modules"), join(scratch, "node_modules"));
  writeFileSync(configFile, "export default {};");
  writeFileSync(
    join(scratch, "flaky.spec.mjs"),
    `import { expect, test } from "@playwright/test";
      test.describe.configure({ retries: 1 });
      test("passes when retried", () => expect(test.info().retry).toBe(1));`,
  );
  const { tests } = await runTests({ configFile, scratch }, {}, {});
  expect(tests).toMatchObject([{ status: "failed", asExpected: false, error: { hasLocation: true } }]);
});
