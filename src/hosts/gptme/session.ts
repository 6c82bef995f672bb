import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { SentRequest } from "../../evidence/call.ts";
import { hostsApart } from "../../evidence/denial.ts";
import type { Form } from "../../evidence/forms.ts";
import type { HostFacts } from "../../evidence/host.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import type { ScriptedCall, WrittenCall } from "../../model/triggers.ts";
import { KitError, messageOf, UsageError } from "../../system/errors.ts";
import { waitUntil } from "../../system/waiting.ts";
import { readIn, writeIn } from "../../system/workspace.ts";
import type { LoadedTool, PluginEvent } from "../../tap/python/events.ts";
import type {
  Activity,
  Crasher,
  HostCall,
  HostEvidence,
  Message,
  ModelCall,
  OwnedSession,
  SessionPlan,
  Setup,
} from "../session.ts";
import { crasherOf, failureIn, isHeldTooLong } from "./blame.ts";
import { audit } from "./calls/audit.ts";
import { executionOf, whyDropped } from "./calls/execution.ts";
import { spell } from "./calls/spelling.ts";
import { CONTROL_TOOL, hostFacts } from "./facts.ts";
import type { InstalledRelease } from "./install/release.ts";
import { prepareLaunch } from "./launch.ts";
import { evidenceOf, startFailureOf } from "./plugins/evidence.ts";
import type { PluginSource } from "./plugins/source.ts";
import { GptmeProcess } from "./process.ts";

export interface GptmePlan extends SessionPlan {
  plugins: PluginSource[];
}

const BOOT_DEADLINE_MS = 300_000;

/** One gptme for each format, all on the same copies of the plugins and the same workspace. */
export class GptmeSession implements OwnedSession {
  readonly isTapped = true;
  readonly controlTool = CONTROL_TOOL;
  readonly callsPerTurn = 1;
  readonly hasProcessPerForm = true;
  readonly facts: HostFacts;
  readonly setup: Setup;
  readonly idPrefix: string;
  readonly #release: InstalledRelease;
  readonly #plan: GptmePlan;
  readonly #folder: string;
  readonly #processes: Map<Form, GptmeProcess>;
  /** By their JSON, since each process tells the same. */
  readonly #events = new Map<string, PluginEvent>();
  #evidence: PluginEvidence[] | undefined;
  #latest: GptmeProcess | undefined;

  constructor(release: InstalledRelease, plan: GptmePlan) {
    this.#release = release;
    this.#plan = plan;
    this.#folder = mkdtempSync(join(plan.run.scratch, "gptme-"));
    this.facts = hostFacts(release.version);
    this.setup = plan.setup;
    this.idPrefix = `dp${plan.run.runId}`;
    const commandFor = prepareLaunch(release, plan, this.#folder);
    this.#processes = new Map(
      plan.forms.map((form) => [form, new GptmeProcess(commandFor(form), (event) => this.#note(event))]),
    );
  }

  async untilReady(): Promise<string | undefined> {
    const isReady = (): boolean => {
      this.assertRunning();
      if (this.isStuckLoading(this.#plan.run.settings.timeoutSeconds * 1000))
        throw new Error("A plugin blocks gptme as it starts.");
      return this.#all().every(({ isIdle }) => isIdle);
    };
    try {
      if (await waitUntil(isReady, { deadlineMs: BOOT_DEADLINE_MS })) return undefined;
      return `${this.facts.label} was not ready after ${BOOT_DEADLINE_MS / 1000} s.`;
    } catch (error) {
      return messageOf(error);
    }
  }

  plugins(): PluginEvidence[] {
    return (this.#evidence ??= this.#plan.plugins.map((source) =>
      evidenceOf(source, this.#eventsOf(source.id), this.#release),
    ));
  }

  spell({ tool, args = {} }: ScriptedCall, form: Form): WrittenCall {
    return spell(tool, this.#loaded(tool), args, form);
  }

  async send(message: Message, _signal: AbortSignal, via?: unknown): Promise<string> {
    const { form, conversation, text, rules, calls: [call, ...more] = [] } = message;
    if (via) throw new UsageError("gptme has no page or channel to take a message by, so leave out `via`.");
    if (more.length > 0) throw new UsageError("A turn on gptme has one call, so name one trigger.");
    this.#latest = this.#processes.get(form);
    if (!this.#latest) throw new KitError(`${this.facts.label} was not started for the form ${form}.`);
    const isIn = (tools: string[] = []): boolean => tools.includes(call?.tool ?? "");
    const callKey = JSON.stringify([call?.tool, call?.args]);
    const order = {
      conversation,
      text,
      callKey,
      otherAnswers: isIn(rules?.otherAnswers),
    };
    return this.#latest.send(message, order);
  }

  async observe([call]: ModelCall[], wasReplied: boolean): Promise<HostEvidence[]> {
    const turn = this.#latest?.turn;
    if (!call || !turn) return [];
    const { message, runs, hooks } = turn;
    const made = {
      tool: this.#loaded(call.name),
      args: call.args,
      form: message.form,
      invented: message.rules !== undefined,
    };
    const fired = (hook: string): number => hooks.filter((each) => each === hook).length;
    return [
      {
        executions: runs.map(({ plugin, settled }) => executionOf(plugin, settled, made)),
        hooks: { before: fired("before"), after: fired("after") },
        audit: wasReplied ? await audit(this.#plan.run, call, turn) : [],
        requests: runs.flatMap(({ settled }) => settled?.requests ?? []),
        ...hostsApart(this.#latest?.denialsOfTurn()),
        dropped: wasReplied && runs.length === 0 ? whyDropped(made, call.result?.text ?? "") : undefined,
      },
    ];
  }

  /** A turn has one call. */
  isSameCall(made: ModelCall, seen: HostCall): boolean {
    return made.name === seen.tool;
  }

  activity(): Activity[] {
    return (this.#latest?.turn?.runs ?? []).map(({ tool, startedAt, settled }) => ({
      callId: "",
      tool,
      startedAt,
      yielded: false,
      hasSettled: settled !== undefined,
    }));
  }

  isStuckLoading(timeoutMs: number): boolean {
    return this.#all().some((gptme) => isHeldTooLong(gptme, timeoutMs));
  }

  /** gptme has one thread, so a call that does not end holds it. */
  async isResponsive(): Promise<boolean> {
    return !this.hasEnded() && (this.#latest?.isIdle ?? true);
  }

  crasher(): Crasher | undefined {
    const ended = this.#all().find(({ process }) => process.ending());
    return ended && crasherOf(ended, this.#plan.plugins);
  }

  crashedPlugins(): PluginEvidence[] {
    const failedToStart = this.hasEnded() && !this.#latest;
    return this.plugins().flatMap((plugin) => {
      const failure =
        (failedToStart ? startFailureOf(plugin, this.#eventsOf(plugin.id)) : undefined) ??
        this.#all()
          .map((gptme) => failureIn(gptme, plugin.id))
          .find(Boolean);
      return failure ? { ...plugin, failure } : [];
    });
  }

  assertRunning(): void {
    for (const { process } of this.#all()) process.assertRunning();
  }

  assertNotStopped(): void {
    for (const { process, isIdle } of this.#all()) {
      const signal = /SIG(KILL|TERM|INT|HUP)/.exec(process.ending()?.description ?? "")?.[0];
      if (signal === "SIGKILL" || (signal && isIdle))
        throw new KitError(`${this.facts.label} was sent ${signal} from outside.`);
    }
  }

  hasEnded(): boolean {
    return this.#all().some(({ process }) => process.ending());
  }

  backgroundRequests(): SentRequest[] {
    return this.#all()[0]?.backgroundRequests ?? [];
  }

  log(): string[] {
    return (this.#latest ?? this.#all()[0])?.process.output.lines() ?? [];
  }

  readFile(path: string): Promise<string | undefined> {
    return readIn(this.#plan.run.workspace, path);
  }

  writeFile(path: string, text: string): Promise<void> {
    return writeIn(this.#plan.run.workspace, path, text);
  }

  async stop(): Promise<void> {
    await Promise.all(this.#all().map(({ process }) => process.stop()));
  }

  kill(): Promise<void> {
    return this.stop();
  }

  removeFiles(): void {
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 5 });
  }

  // The kit writes the audit rows itself, gptme refuses no plugin over its settings, and it loads only copies.
  async prepareAudit(): Promise<void> {}
  async rejectedPlugins(): Promise<PluginEvidence[]> {
    return [];
  }
  assertUndisturbed(): void {}
  caveats(): undefined {}

  #note(event: PluginEvent): void {
    // An example may hold the time or the home folder, which differ between processes.
    const key = JSON.stringify(event.kind === "tool" ? [event.plugin, event.name] : event);
    if (this.#events.has(key)) return;
    this.#events.set(key, event);
    this.#evidence = undefined;
  }

  #eventsOf(id: string): PluginEvent[] {
    return [...this.#events.values()].filter(({ plugin }) => plugin === id);
  }

  #loaded(name: string): LoadedTool | undefined {
    return [...this.#events.values()].find(
      (event): event is PluginEvent & LoadedTool => event.kind === "tool" && event.name === name,
    );
  }

  #all(): GptmeProcess[] {
    return [...this.#processes.values()];
  }
}
