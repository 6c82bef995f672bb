import { dirname, join, relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { FullConfig, Reporter, Suite, TestCase, TestError, TestRun } from "@playwright/test/reporter";
import { ROUND_VARIABLE } from "../playwright/protocol.ts";
import { selectionOf } from "../playwright/selection.ts";
import { readText, writeJson } from "../system/files.ts";
import type { RoundOrder, RoundRecord, TestRecord } from "./playwright.ts";

type Placing = Pick<TestRecord, "serialGroup" | "sequence" | "isSetup">;

/** Runs in Playwright's process, where it picks a round's tests and writes down what became of them. */
export default class RoundReporter implements Reporter {
  readonly #folder = process.env[ROUND_VARIABLE] ?? "";
  readonly #tests = new Map<TestCase, Placing>();
  readonly #errors: string[] = [];
  #config: FullConfig | undefined;

  async preprocess({ config, suite, testRun }: { config: FullConfig; suite: Suite; testRun: TestRun }): Promise<void> {
    const { testIds, likelyToFail = [] } = JSON.parse(readText(join(this.#folder, "order.json"))) as RoundOrder;
    const setups = config.projects.flatMap(({ dependencies, teardown }) => [...dependencies, teardown]);
    for (const test of suite.allTests()) {
      const isSetup = setups.includes(test.parent.project()?.name ?? "");
      if (testIds && !isSetup && !testIds.includes(test.id)) {
        testRun.exclude(test);
        continue;
      }
      if (likelyToFail.includes(test.id)) testRun.fail(test);
      const suites = suitesAround(test.parent);
      const serial = suites.find((around) => testRun.mode(around) === "serial");
      const ordered = suites.find(
        (around, index) =>
          around.type !== "project" && suites.slice(index).every((inner) => testRun.mode(inner) !== "parallel"),
      );
      this.#tests.set(test, { isSetup, serialGroup: keyOf(serial), sequence: keyOf(ordered) });
    }
  }

  onBegin(config: FullConfig): void {
    this.#config = config;
  }

  onError(error: TestError): void {
    this.#errors.push(textOf(error));
  }

  onEnd(): void {
    if (!this.#config) return;
    const root = dirname(this.#config.configFile ?? "");
    const tests = [...this.#tests].map(([test, placing]): TestRecord => {
      // Retries that `test.describe.configure` sets outrank the command line's.
      const { status = "skipped", duration = 0, error } = test.results[0] ?? {};
      return {
        ...placing,
        id: test.id,
        title: test.titlePath().slice(3).join(" › "),
        location: { file: relative(root, test.location.file), line: test.location.line },
        status,
        asExpected: status === "skipped" || status === test.expectedStatus,
        durationMs: duration,
        error: error && { message: textOf(error), hasLocation: error.location !== undefined },
      };
    });
    const record: RoundRecord = { selection: selectionOf(this.#config), tests, errors: this.#errors };
    writeJson(join(this.#folder, "record.json"), record);
  }

  /** Otherwise Playwright adds a reporter that does. */
  printsToStdio(): boolean {
    return true;
  }
}

/** From the project inwards. */
function suitesAround(suite: Suite): Suite[] {
  return suite.parent ? [...suitesAround(suite.parent), suite] : [];
}

function keyOf(suite: Suite | undefined): string | undefined {
  return suite && JSON.stringify([suite.titlePath(), suite.location?.line]);
}

function textOf({ message, value }: TestError): string {
  return stripVTControlCharacters(message ?? value ?? "").replace(/^Error: /, "");
}
