import { stripVTControlCharacters } from "node:util";
import type { JudgedCall } from "../rules/facts.ts";
import { Tallies } from "../diagnosis/tally.ts";
import type { HandlerName } from "../evidence/handler.ts";
import { quoted, shorten } from "../system/values.ts";
import { attemptOf, type AttemptRecord, type TestOutcome, type TestRecord } from "./protocol.ts";
import type { SuiteProject } from "./selection.ts";

/** What the kit saw of one execution of one test. How that ended is for Playwright to say. */
interface Seen {
  calls: JudgedCall[];
  lastHandler?: { plugin: string; handler: HandlerName };
  /** The kit failed it, so its failure says nothing about a plugin. */
  isSpoilt?: boolean;
  /** The test's own way to the agent, such as a page, has failed. */
  hasFailedVia?: boolean;
  /** Absent if its worker died. It has no failure if that came later, as from `afterAll`. */
  atTeardown?: Pick<TestOutcome, "failure" | "rejectedCall">;
}

export interface JudgedTests {
  tallies: Tallies;
  /** What went wrong that is no plugin's fault. */
  problems: string[];
  /** The projects in which a test has failed before it could probe. */
  cutShort: string[];
}

/** The calls of a run, by the attempt that made them. */
export class TestResults {
  readonly problems = new Set<string>();
  readonly #attempts = new Map<string, Seen>();

  of(attempt: string): Seen {
    const seen = this.#attempts.get(attempt) ?? { calls: [] };
    this.#attempts.set(attempt, seen);
    return seen;
  }

  spoil(attempt: string, problem: string): void {
    this.of(attempt).isSpoilt = true;
    this.problems.add(problem);
  }

  /** Only a test's last attempt counts, and only if it was not skipped. A fault in a call stands in any. */
  judge(tests: TestRecord[], projects: SuiteProject[] = []): JudgedTests {
    const judged: JudgedTests = { tallies: new Tallies(), problems: [...this.problems], cutShort: [] };
    for (const test of tests) {
      for (const attempt of test.attempts) {
        const seen = this.of(attemptOf(test.id, attempt.retry));
        const counts = attempt === test.attempts.at(-1) && !["skipped", "interrupted"].includes(attempt.status);
        const { plugins = [] } = projects.find(({ name }) => name === test.project) ?? {};
        add(judged, { ...test, plugins }, attempt, seen, counts);
      }
    }
    return judged;
  }
}

export function didNotRun({ attempts, expectedStatus }: TestRecord): boolean {
  const status = attempts.at(-1)?.status ?? "interrupted";
  return status === "interrupted" || (status === "skipped" && expectedStatus !== "skipped");
}

export function inOneLine(failure: string): string {
  const plain = stripVTControlCharacters(failure).replace(/^Error: /, "");
  return shorten(plain.replaceAll(/\s+/g, " "), 500);
}

function add(
  { tallies, problems, cutShort }: JudgedTests,
  { title, location, project, expectedStatus, plugins }: TestRecord & { plugins: string[] },
  { status, error = "It was expected to fail, and passed.", failedIn, probes }: AttemptRecord,
  { calls, lastHandler, isSpoilt, hasFailedVia, atTeardown }: Seen,
  counts: boolean,
): void {
  for (const call of calls) call.label = title;
  // Playwright takes a failed hook for the failure that `test.fail` expects.
  if (status === expectedStatus && failedIn !== "set-up")
    return tallies.addTest(calls, { counts: counts && !isSpoilt });
  const failure = inOneLine(error);
  const isVoid = isSpoilt || hasFailedVia || !atTeardown;
  const rejected = calls.find(({ evidence }) => evidence.callId === atTeardown?.rejectedCall);
  const isOwn = !isVoid && atTeardown.failure !== undefined && (rejected !== undefined || (probes && !failedIn));
  const onHandler = isOwn && !rejected ? lastHandler : undefined;
  // With no tap, only its project says whose a tool is that no manifest lists.
  const isUnlisted = rejected && !rejected.plugin && !rejected.evidence.executions && !rejected.stages.offered;
  const unlistedIn = isUnlisted && plugins.length === 1 ? plugins[0] : undefined;
  const onTool = isOwn && !onHandler && (rejected ? [rejected] : calls).some(({ plugin }) => plugin ?? unlistedIn);
  tallies.addTest(calls, {
    counts: counts && !isVoid,
    failed: onTool ? { title, location, failure, rejected, unlistedIn } : undefined,
  });
  if (!counts) return;

  if (onHandler) tallies.failedHandlerProbes.push({ ...onHandler, title, location, failure });
  else if (!onTool && !isSpoilt)
    problems.push(`The ${hasFailedVia ? "`via` of the " : ""}test ${quoted([title])} failed: ${failure}`);
  if (isVoid || !probes) cutShort.push(project);
}
