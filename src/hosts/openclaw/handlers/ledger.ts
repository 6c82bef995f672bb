import { existsSync, readFileSync } from "node:fs";
import { type HandlerEvidence, type HandlerName, handlerLabel } from "../../../evidence/handler.ts";
import { waitUntil } from "../../../system/waiting.ts";
import type { HandlerShape } from "../../../tap/node/events.ts";
import type { TappedHandlerRun } from "../../../tap/node/handler-reader.ts";
import { allLinesAbout, withOwnPaths } from "../log.ts";
import type { OwnedGateway } from "../owned-gateway.ts";
import type { StagedPlugin } from "../plugins/stage.ts";
import { handlerEvidence } from "./evidence.ts";
import { asksForNoImport, hookPolicyOf } from "./grants.ts";
import { type Memory, memoryOf, type Seen } from "./memory.ts";
import { diagnosticIn } from "./refusals.ts";

/** For a hook that the host fires after the event, and for an answer that is on its way. */
export const LATE_MS = 5000;
/** What the host itself may take, on a busy machine, beyond the time of a handler. */
const HOST_ALLOWANCE_MS = 120_000;
/** A handler's first run may have to compile code. */
const MIN_BLOCKING_MS = 10_000;

/** What is known of the handlers in one gateway. */
export class Ledger {
  readonly gateway: OwnedGateway;
  readonly isCheck: boolean;
  readonly timeoutMs: number;
  readonly #logFile: string;
  readonly #areErrors = new Map<string, boolean>();

  constructor(gateway: OwnedGateway, logFile: string, isCheck: boolean) {
    this.gateway = gateway;
    this.isCheck = isCheck;
    this.timeoutMs = gateway.run.settings.timeoutSeconds * 1000;
    this.#logFile = logFile;
  }

  evidenceOf(staged: StagedPlugin, log = this.gateway.log()): ReturnType<typeof handlerEvidence> {
    const { traits, run, setup } = this.gateway;
    const { source } = staged;
    const given = hookPolicyOf(source.id, run.settings.hostConfig, setup);
    return handlerEvidence({
      source,
      memory: this.memoryOf(staged),
      log: allLinesAbout(staged, log).map((line) => withOwnPaths(line, staged)),
      errorsAmong: (lines) => lines.filter((line) => this.#isLoggedAsError(line)),
      isDormant: staged.forcedToStart && asksForNoImport(source, given),
      grant: traits.grantsConversations ? { given, isFinal: setup.operator !== undefined } : undefined,
    });
  }

  /** Each plugin's handlers that `fits` picks. */
  find(fits: (shape: HandlerName) => boolean): { staged: StagedPlugin; handler: HandlerEvidence }[] {
    return this.gateway.staged
      .filter((staged) => this.shapesOf(staged).some(fits))
      .flatMap((staged) =>
        (this.evidenceOf(staged).handlers ?? []).filter(fits).map((handler) => ({ staged, handler })),
      );
  }

  shapesOf({ instance }: StagedPlugin, handler?: HandlerName): HandlerShape[] {
    const { shapes } = this.gateway.tap.handlers().of(instance);
    return handler ? shapes.filter((shape) => handlerLabel(shape) === handlerLabel(handler)) : shapes;
  }

  /** The runs of the latest turn or request: all of them, or those of one handler. */
  recent(of?: { staged: StagedPlugin; handler: HandlerName }): TappedHandlerRun[] {
    const runs = this.gateway.tap.handlers().recent();
    const label = of && handlerLabel(of.handler);
    return of ? runs.filter((run) => run.instance === of.staged.instance && handlerLabel(run) === label) : runs;
  }

  stagedAs(plugin: string): StagedPlugin | undefined {
    return this.gateway.staged.find(({ source }) => source.id === plugin);
  }

  memoryOf({ source, instance }: StagedPlugin): Memory {
    const memory = memoryOf(this.gateway.run, source);
    memory.tapped.add(this.gateway.tap.handlers().of(instance));
    return memory;
  }

  /** What was noted first stands. */
  note(staged: StagedPlugin | undefined, handler: HandlerName, facts: Seen): void {
    const { seen } = staged ? this.memoryOf(staged) : {};
    seen?.set(handlerLabel(handler), { ...facts, ...seen.get(handlerLabel(handler)) });
  }

  /** The handler that has held the main thread for longer than it may take. */
  blocking(): TappedHandlerRun | undefined {
    const limitMs = Math.max(this.timeoutMs, MIN_BLOCKING_MS);
    const runs = this.gateway.tap.handlers().unsettled();
    return runs.find(({ yielded, startedAt }) => !yielded && Date.now() - startedAt > limitMs);
  }

  isDown(): boolean {
    return this.gateway.hasEnded() || this.blocking() !== undefined;
  }

  /** Waits no longer than the gateway lasts. */
  async until(condition: () => boolean, deadlineMs = this.timeoutMs + HOST_ALLOWANCE_MS): Promise<void> {
    await waitUntil(() => condition() || this.isDown(), { deadlineMs, intervalMs: 20 });
  }

  /** The console shows no levels, and the log file does. Release 2026.4.9 may have written none. */
  #isLoggedAsError(line: string): boolean {
    const words = JSON.stringify(diagnosticIn(line)).slice(1, -1).slice(0, 60);
    const isError = (entry: string): boolean => entry.includes(words) && entry.includes('"logLevelName":"ERROR"');
    if (!this.#areErrors.has(line))
      this.#areErrors.set(
        line,
        existsSync(this.#logFile) && readFileSync(this.#logFile, "utf8").split("\n").some(isError),
      );
    return this.#areErrors.get(line) === true;
  }
}
