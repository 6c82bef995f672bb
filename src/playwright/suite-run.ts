import { EventEmitter, once } from "node:events";
import { redactText } from "../evidence/secrets.ts";
import type { Report } from "../report/schema.ts";
import { renderFindings, summaryLine } from "../report/terminal.ts";
import { writeReport } from "../report/write.ts";
import { exitStatus, exitStatusOf, KitError, messageOf, UsageError } from "../system/errors.ts";
import { suiteReport } from "./conclusion.ts";
import type { PlaywrightRun, RunApi } from "./protocol.ts";
import { Runner } from "./runner.ts";
import type { Suite, SuitePlan } from "./start.ts";
import { didNotRun, inOneLine } from "./test-results.ts";

const NO_COVERAGE =
  "The coverage spec did not run, so this run proves nothing. Drop --no-deps, and check coverageSpec in the config.";
const ENDINGS = {
  interrupted: "The run was interrupted.",
  timedout: "The run has overrun Playwright's globalTimeout.",
};

/** One run of Playwright's: a runner for each host, and the one report of them all. */
export class SuiteRun {
  readonly #plan: SuitePlan;
  readonly #runners: Runner[];
  readonly #events = new EventEmitter();
  #told: PlaywrightRun | undefined;

  /** A suite's probes wait until it is `ready`. */
  constructor(plan: SuitePlan, suites: { suite: Suite; ready?: Promise<void> }[]) {
    this.#plan = plan;
    this.#runners = suites.map(({ suite, ready }) => new Runner(suite, ready));
  }

  /** The coverage project has no host of its own. */
  runnerOf(project: string): Runner | undefined {
    const serves = ({ suite }: Runner): boolean => suite.selection.needed.some(({ name }) => name === project);
    return this.#runners.find(serves) ?? this.#runners[0];
  }

  untilReady(): Promise<unknown> {
    return Promise.all(this.#runners.map(({ ready }) => ready));
  }

  /** Ends the probes on hosts that are not the kit's own. */
  leaveOthersHosts(): void {
    for (const runner of this.#runners) if (!runner.suite.stack.facts.isOwned) runner.close();
  }

  tell(told: PlaywrightRun): void {
    this.#told = told;
    this.#events.emit("told");
  }

  /** The coverage spec's verdict, on the tests before it. Only the end of the run writes a report. */
  async conclude(): ReturnType<RunApi["conclude"]> {
    if (!this.#told) await once(this.#events, "told");
    const told = this.#told ?? { tests: [], errors: [] };
    this.#told = undefined;
    const report = await this.#report(told, []);
    const [text, summary, json] = [renderFindings(report), summaryLine(report), JSON.stringify(report, null, 2)];
    return { ok: report.ok, text, summary, json };
  }

  /** The report is green only if Playwright has passed, and the kit has found no error. `stop` ends the hosts. */
  async end(told: PlaywrightRun, stop: () => Promise<void>): ReturnType<RunApi["end"]> {
    const { tests, status = "passed" } = told;
    const wasConcluded = tests.some(({ concludes }) => concludes);
    const isUncovered = status === "passed" && tests.length > 0 && !wasConcluded && !this.#plan.selection.filtered;
    const unfinished = isUncovered ? NO_COVERAGE : ENDINGS[status as keyof typeof ENDINGS];
    let report = await this.#report(told, unfinished ? [unfinished] : []);
    const also = (problem: string): Report => ({
      ...report,
      ok: false,
      problems: [...(report.problems ?? []), this.#shown(problem)],
    });
    if (report.ok && status !== "passed") report = also(whyFailed(told));
    // A plugin that has taken its host down is a finding, and no failure of the kit's.
    const failures: unknown[] = this.#runners
      .map(({ breakdown }) => breakdown)
      .filter((each) => each instanceof KitError || each instanceof UsageError);
    await stop().catch((error: unknown) => {
      failures.push(error);
      report = also(messageOf(error));
    });
    writeReport(this.#plan.settings.reportFolder, report);
    // Where the coverage spec has run, it has shown the findings.
    const findings = wasConcluded || status !== "passed" ? "" : renderFindings(report);
    return {
      ok: report.ok,
      exitStatus:
        failures.length > 0 ? exitStatusOf(failures[0]) : isUncovered ? exitStatus.usage : exitStatus.findings,
      lastWords: [findings, summaryLine(report)].filter(Boolean).join("\n"),
    };
  }

  async #report({ tests: all, errors }: PlaywrightRun, unfinished: string[]): Promise<Report> {
    await this.untilReady();
    const tests = all.filter(({ concludes }) => !concludes);
    const hosts = this.#runners.map((runner) => ({
      suite: runner.suite,
      results: runner.results.judge(
        tests.filter(({ project }) => this.runnerOf(project) === runner),
        runner.suite.selection.needed,
      ),
    }));
    const problems = [...unfinished, ...errors.map((error) => `Playwright says: ${inOneLine(this.#shown(error))}`)];
    const hasFinished =
      problems.length === 0 &&
      hosts.length > 0 &&
      !tests.some((test) => didNotRun(test) && this.#plan.selection.needed.some(({ name }) => name === test.project)) &&
      this.#runners.every(({ breakdown }) => !breakdown);
    return suiteReport(this.#plan, hosts, hasFinished, problems);
  }

  #shown(text: string): string {
    return redactText(text, this.#plan.settings.secrets);
  }
}

/** For a run that failed although no test did, or only the coverage spec, on an assertion of its own. */
function whyFailed({ tests }: PlaywrightRun): string {
  const test = tests.findLast(({ attempts }) => attempts.some(({ error }) => error));
  const error = test?.attempts.findLast((attempt) => attempt.error)?.error ?? "";
  return `Playwright has failed the run${test ? `. The test "${test.title}" failed: ${inOneLine(error)}` : "."}`;
}
