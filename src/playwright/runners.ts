import type { Report } from "../report/schema.ts";
import { renderFindings, summaryLine } from "../report/terminal.ts";
import { writeReport } from "../report/write.ts";
import { KitError } from "../system/errors.ts";
import { suiteReport } from "./conclusion.ts";
import type { CoverageApi, RunnerApi } from "./protocol.ts";
import { Runner } from "./runner.ts";
import type { SuitePlan, Suite } from "./start.ts";

/** A runner for each host of a run, and the one report of them all. */
export class Runners implements CoverageApi {
  /** The report, once the coverage spec has asked for it. */
  report: Report | undefined;
  readonly #plan: SuitePlan;
  readonly #runners: Runner[];

  constructor(plan: SuitePlan, suites: Suite[]) {
    this.#plan = plan;
    this.#runners = suites.map((suite) => new Runner(suite));
  }

  /** The coverage project has no host of its own. */
  runnerOf(project: string): RunnerApi & CoverageApi {
    const runner =
      this.#runners.find(({ suite }) => suite.selection.chosen.some(({ name }) => name === project)) ??
      this.#runners[0];
    if (!runner) throw new KitError("No host was started for this run.");
    return Object.assign(runner, { conclude: () => this.conclude() });
  }

  hasKitFailed(): boolean {
    return this.#runners.some(({ breakdown }) => breakdown instanceof KitError);
  }

  async conclude(): ReturnType<CoverageApi["conclude"]> {
    for (const { results } of this.#runners) results.closeOpenTests();
    const report = (this.report = this.write(this.#runners.every(({ breakdown }) => breakdown === undefined)));
    return {
      ok: report.ok,
      text: renderFindings(report),
      summary: summaryLine(report),
      json: JSON.stringify(report, null, 2),
    };
  }

  write(finished: boolean): Report {
    const report = suiteReport(this.#plan, this.#runners, finished);
    writeReport(this.#plan.settings.reportFolder, report);
    return report;
  }
}
