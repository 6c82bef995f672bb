// Playwright alone knows what was selected, what ran and how it ended. This reporter tells the kit, and judges nothing.
import type {
  FullConfig,
  FullResult,
  Reporter,
  Suite,
  TestCase,
  TestError,
  TestResult,
  TestStep,
} from "@playwright/test/reporter";
import { withoutRunnerCommands } from "../system/runner-commands.ts";
import { failWith, whenPlaywrightFails } from "./exit-status.ts";
import {
  type AttemptRecord,
  CONCLUDING_STEP,
  type PlaywrightRun,
  PROBE_STEP,
  RUNNER_VARIABLE,
  type TestRecord,
} from "./protocol.ts";
import { askRunner } from "./rpc.ts";
import { selectionOf } from "./selection.ts";
import { markUnfinished } from "./unfinished.ts";

const FAILED_LATE = "Playwright has failed after its tests, as it does when a reporter throws.";

export default class RunReporter implements Reporter {
  readonly #errors: string[] = [];
  readonly #root: string;
  #config: FullConfig | undefined;
  #suite: Suite | undefined;
  #lastWords = "";

  /** Playwright also makes reporters to list tests and to merge its reports. No host runs then, and this one idles. */
  constructor({ configDir, _mode: mode }: { configDir: string; _mode?: string }) {
    this.#root = configDir;
    if (mode === "test") markUnfinished(configDir);
  }

  async preprocess({ config, suite }: { config: FullConfig; suite: Suite }): Promise<void> {
    if (process.env[RUNNER_VARIABLE]) await askRunner("begin", selectionOf(config, hasOnly(suite)));
  }

  onBegin(config: FullConfig, suite: Suite): void {
    this.#config = config;
    this.#suite = suite;
  }

  onError(error: TestError): void {
    this.#errors.push(textOf(error));
  }

  onStepBegin(_test: TestCase, _result: TestResult, { title }: TestStep): void {
    // If this fails, so does the step, which asks the same server.
    if (title === CONCLUDING_STEP) askRunner("tell", this.#run()).catch(() => undefined);
  }

  async onEnd({ status }: FullResult): Promise<{ status: FullResult["status"] } | undefined> {
    if (!process.env[RUNNER_VARIABLE]) return undefined;
    const { ok, exitStatus, lastWords } = await askRunner("end", { ...this.#run(), status });
    this.#lastWords = `${withoutRunnerCommands(lastWords)}\n`;
    if (ok) whenPlaywrightFails(() => markUnfinished(this.#root, FAILED_LATE));
    else failWith(exitStatus);
    return ok || status !== "passed" ? undefined : { status: "failed" };
  }

  /** After the other reporters' totals. */
  async onExit(): Promise<void> {
    const machineReads = this.#config?.reporter.some(
      ([name, options]) =>
        (name === "json" || name === "junit") && !(options as { outputFile?: string } | undefined)?.outputFile,
    );
    (machineReads ? process.stderr : process.stdout).write(this.#lastWords);
  }

  printsToStdio(): boolean {
    return false;
  }

  #run(): PlaywrightRun {
    return { tests: this.#suite?.allTests().map(recordOf) ?? [], errors: this.#errors };
  }
}

function recordOf(test: TestCase): TestRecord {
  const { id, title, location, expectedStatus, results } = test;
  return {
    id,
    title,
    project: test.parent.project()?.name ?? "",
    location: { file: location.file, line: location.line },
    expectedStatus,
    attempts: results.map(attemptRecordOf),
    concludes: results.some(({ steps }) => steps.some((step) => step.title === CONCLUDING_STEP)),
  };
}

function attemptRecordOf({ retry, status, error, steps }: TestResult): AttemptRecord {
  // Playwright puts all that comes before the test's body into the first step, and all that follows into another.
  const [before, ...rest] = steps;
  const body = rest.filter(({ category }) => category !== "hook");
  const hasProbe = (step: TestStep): boolean => step.title.startsWith(PROBE_STEP) || step.steps.some(hasProbe);
  const failedAfter = rest.some(
    (step) => step.category === "hook" && step.error && error && textOf(step.error) === textOf(error),
  );
  return {
    retry,
    status,
    error: error && textOf(error),
    failedIn: before?.error ? "set-up" : failedAfter ? "teardown" : undefined,
    probes: body.some(hasProbe),
  };
}

/** Playwright has left the other tests out by now, and this mark is the only trace of why. */
function hasOnly(entry: Suite | TestCase): boolean {
  return Reflect.get(entry, "_only") === true || ("entries" in entry && entry.entries().some(hasOnly));
}

function textOf({ message, value }: TestError): string {
  return message ?? value ?? "";
}
