import { stripVTControlCharacters } from "node:util";
import type { JudgedCall } from "../diagnosis/judge-call.ts";
import { Tallies } from "../diagnosis/tally.ts";
import type { HandlerName } from "../evidence/handler.ts";
import { quoted, shorten } from "../system/values.ts";
import type { TestOutcome } from "./protocol.ts";

/** The calls of a suite, each counted once its test has ended. */
export class TestResults {
  readonly tallies = new Tallies();
  /** What went wrong that is no plugin's fault. */
  readonly problems = new Set<string>();
  readonly #open = new Map<string, JudgedCall[]>();
  readonly #lastHandlers = new Map<string, { plugin: string; handler: HandlerName }>();
  readonly #spoilt = new Set<string>();
  readonly #failedVias = new Set<string>();

  note(attempt: string, call: JudgedCall): void {
    this.#open.set(attempt, [...(this.#open.get(attempt) ?? []), call]);
  }

  noteHandler(attempt: string, plugin: string, { kind, name }: HandlerName): void {
    this.#lastHandlers.set(attempt, { plugin, handler: { kind, name } });
  }

  /** The kit failed this test, so its failure says nothing about a plugin. */
  spoil(attempt: string, problem: string): void {
    this.#spoilt.add(attempt);
    this.problems.add(problem);
  }

  /** The test's own way to the agent, such as a page, has failed. That is no evidence against a tool. */
  noteFailedVia(attempt: string): void {
    this.#failedVias.add(attempt);
  }

  hasFailedVia(attempt: string): boolean {
    return this.#failedVias.has(attempt);
  }

  endTest({ attempt, title, location, failure, rejectedCall, willRetry }: TestOutcome): void {
    const calls = this.#open.get(attempt) ?? [];
    const sentTo = this.#lastHandlers.get(attempt);
    for (const open of [this.#open, this.#lastHandlers]) open.delete(attempt);
    const endsOnVia = this.hasFailedVia(attempt) && failure !== undefined && !willRetry;
    if (endsOnVia) this.problems.add(`The \`via\` of the test ${quoted([title])} failed: ${inOneLine(failure)}`);
    if (this.#spoilt.delete(attempt) || endsOnVia) return this.tallies.addTest(calls, { counts: false });

    const counts = !willRetry;
    const rejected = calls.find(({ evidence }) => rejectedCall !== undefined && evidence.callId === rejectedCall);
    const failed = failure === undefined ? undefined : { title, location, failure: inOneLine(failure), rejected };
    if (counts && failed && sentTo && !rejected) {
      this.tallies.failedHandlerProbes.push({ ...sentTo, title, location, failure: failed.failure });
      return this.tallies.addTest(calls, { counts });
    }
    const concernsPlugin = (rejected ? [rejected] : calls).some(({ plugin }) => plugin !== undefined);
    this.tallies.addTest(calls, { counts, failed: concernsPlugin ? failed : undefined });
    if (counts && failed && !concernsPlugin) this.problems.add(`The test ${quoted([title])} failed: ${failed.failure}`);
  }

  /** Tests whose worker died never end. */
  closeOpenTests(): void {
    for (const [attempt, calls] of this.#open) {
      this.problems.add(`A test that called ${quoted(calls.map(({ evidence }) => evidence.tool))} never ended.`);
      this.#open.delete(attempt);
      this.tallies.addTest(calls, { counts: false });
    }
  }
}

function inOneLine(failure: string): string {
  const plain = stripVTControlCharacters(failure).replace(/^Error: /, "");
  return shorten(plain.replaceAll(/\s+/g, " "), 500);
}
