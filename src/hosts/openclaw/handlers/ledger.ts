import { existsSync, readFileSync } from "node:fs";
import { type HandlerEvidence, type HandlerName, handlerLabel } from "../../../evidence/handler.ts";
import type { StartedProcess } from "../../../system/processes.ts";
import { waitUntil } from "../../../system/waiting.ts";
import type { HandlerShape } from "../../../tap/node/handler-events.ts";
import type { TappedHandlerRun } from "../../../tap/node/handler-reader.ts";
import type { TapReader } from "../../../tap/node/reader.ts";
import type { GatewayLink } from "../client.ts";
import type { Deployment } from "../deployment.ts";
import { allLinesAbout, logOf, withOwnPaths } from "../log.ts";
import type { StagedPlugin } from "../plugins/stage.ts";
import { withDeclared } from "./declared.ts";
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

export type GatewayParts = Pick<Ledger, "address" | "deployment" | "tap" | "process">;
export type Target = { staged: StagedPlugin; handler: HandlerEvidence };

/** One request for a channel, a provider or the like. */
export interface Job {
  ledger: Ledger;
  target: Target;
  id: string;
  model: string;
  /** The user's own, if there is any. */
  text: string | undefined;
  /** Where a channel sends it. */
  to: string;
  signal: AbortSignal;
}

/** What is known of the handlers in one gateway. */
export class Ledger {
  readonly address: GatewayLink;
  readonly deployment: Deployment;
  readonly tap: TapReader;
  readonly process: StartedProcess;
  /** Starts the gateway, or another command of the host's on the same config and under the same guards. */
  readonly launch: (command?: { args: string[]; eventsFile: string }) => StartedProcess;
  readonly isCheck: boolean;
  readonly timeoutMs: number;
  /** The config's file still has a selection that the host did not take. */
  hasRefusedConfig = false;
  readonly #areErrors = new Map<string, boolean>();

  constructor(parts: GatewayParts & Pick<Ledger, "launch">, isCheck: boolean) {
    ({ address: this.address, deployment: this.deployment, tap: this.tap, process: this.process } = parts);
    this.launch = parts.launch;
    this.isCheck = isCheck;
    this.timeoutMs = this.address.run.settings.timeoutSeconds * 1000;
  }

  evidenceOf(staged: StagedPlugin, log = logOf(this.process)): ReturnType<typeof handlerEvidence> {
    const { wiring, setup } = this.deployment;
    const { source } = staged;
    const given = hookPolicyOf(source.id, wiring.hostConfig, setup);
    const others = this.deployment.staged.flatMap((copy) => (copy === staged ? [] : copy.source.id));
    return handlerEvidence({
      source,
      memory: this.memoryOf(staged),
      log: allLinesAbout(staged, log).map((line) => withOwnPaths(line, staged)),
      errorsAmong: (lines) => lines.filter((line) => this.#isLoggedAsError(line)),
      wholeLog: log.filter((line) => !others.some((id) => line.includes(`: Plugin ${id} `))),
      isDormant: staged.forcedToStart && asksForNoImport(source, given),
      grant: wiring.traits.grantsConversations ? { given, isFinal: setup.operator !== undefined } : undefined,
    });
  }

  /** Each plugin's handlers that `fits` picks. */
  find(fits: (shape: HandlerName) => boolean): Target[] {
    return this.deployment.staged
      .filter((staged) => this.shapesOf(staged).some(fits))
      .flatMap((staged) =>
        (this.evidenceOf(staged).handlers ?? []).filter(fits).map((handler) => ({ staged, handler })),
      );
  }

  shapesOf({ instance, source }: StagedPlugin, handler?: HandlerName): HandlerShape[] {
    const shapes = withDeclared(this.tap.handlers().of(instance).shapes, source);
    return handler ? shapes.filter((shape) => handlerLabel(shape) === handlerLabel(handler)) : shapes;
  }

  /** The runs of the latest turn or request: all of them, or those of one handler. */
  recent(of?: Target): TappedHandlerRun[] {
    const runs = this.tap.handlers().recent();
    const label = of && handlerLabel(of.handler);
    return of ? runs.filter((run) => run.instance === of.staged.instance && handlerLabel(run) === label) : runs;
  }

  stagedAs(plugin: string): StagedPlugin | undefined {
    return this.deployment.staged.find(({ source }) => source.id === plugin);
  }

  memoryOf({ source, instance }: StagedPlugin): Memory {
    const memory = memoryOf(this.address.run, source);
    memory.tapped.add(this.tap.handlers().of(instance));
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
    const runs = this.tap.handlers().unsettled();
    return runs.find(({ yielded, startedAt }) => !yielded && Date.now() - startedAt > limitMs);
  }

  isDown(): boolean {
    return this.process.ending() !== undefined || this.blocking() !== undefined;
  }

  /** Waits no longer than the gateway lasts. */
  async until(condition: () => boolean, deadlineMs = this.timeoutMs + HOST_ALLOWANCE_MS): Promise<void> {
    await waitUntil(() => condition() || this.isDown(), { deadlineMs, intervalMs: 20 });
  }

  /** The console shows no levels, and the log file does. Release 2026.4.9 may have written none. */
  #isLoggedAsError(line: string): boolean {
    const { logFile } = this.deployment.wiring;
    const words = JSON.stringify(diagnosticIn(line)).slice(1, -1).slice(0, 60);
    const isError = (entry: string): boolean => entry.includes(words) && entry.includes('"logLevelName":"ERROR"');
    if (!this.#areErrors.has(line))
      this.#areErrors.set(line, existsSync(logFile) && readFileSync(logFile, "utf8").split("\n").some(isError));
    return this.#areErrors.get(line) === true;
  }
}
