import type { SentRequest } from "../../evidence/call.ts";
import { hostsApart } from "../../evidence/denial.ts";
import type { Form } from "../../evidence/forms.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import type { ScriptedCall, WrittenCall } from "../../model/triggers.ts";
import { KitError, UsageError } from "../../system/errors.ts";
import type { LoadedTool, PluginEvent } from "../../tap/python/events.ts";
import type { Running } from "../extras.ts";
import type { HostEvidence, HostState, Message, ModelCall } from "../session.ts";
import { audit } from "./calls/audit.ts";
import { executionOf, whyDropped } from "./calls/execution.ts";
import { spell } from "./calls/spelling.ts";
import { withoutMessages } from "./dialect.ts";
import { GptmeHandlers } from "./handlers.ts";
import type { InstalledRelease } from "./install/release.ts";
import { type GptmePlan, prepareLaunch } from "./launch.ts";
import { evidenceOf, startFailureOf } from "./plugins/evidence.ts";
import { GptmeProcess, type SettledHandler } from "./process.ts";
import { culpritIn, failureIn, isHeldTooLong, outsideCauseOf } from "./state.ts";

/** One gptme for each format, all on the same copies of the plugins and the same workspace. */
export class GptmeSession implements Running {
  readonly handlers: GptmeHandlers;
  readonly #release: InstalledRelease;
  readonly #plan: GptmePlan;
  readonly #processes: Map<Form, GptmeProcess>;
  /** By their JSON, since each process tells the same. */
  readonly #events = new Map<string, PluginEvent>();
  readonly #evidence = new Map<string, PluginEvidence>();
  #latest: GptmeProcess | undefined;

  constructor(release: InstalledRelease, plan: GptmePlan) {
    this.#release = release;
    this.#plan = plan;
    const commandFor = prepareLaunch(release, plan);
    this.handlers = new GptmeHandlers(plan, () => this.#processFor(plan.forms[0]));
    this.#processes = new Map(
      plan.forms.map((form) => [form, new GptmeProcess(commandFor(form), (event) => this.#note(event))]),
    );
  }

  plugins(): PluginEvidence[] {
    return this.#plan.plugins.map((source) => {
      const handlers = [...this.handlers.of(source.id).values()];
      const evidence = this.#evidence.get(source.id) ?? evidenceOf(source, this.#eventsOf(source.id), this.#release);
      this.#evidence.set(source.id, evidence);
      return handlers.length > 0 ? { ...evidence, handlers: structuredClone(handlers) } : evidence;
    });
  }

  spell({ tool, args = {} }: ScriptedCall, form: Form): WrittenCall {
    return spell(tool, this.#loaded(tool), args, form);
  }

  async send(message: Message): Promise<string> {
    const { form, conversation, text, rules, via, calls: [call, ...more] = [] } = message;
    if (via) throw new UsageError("gptme has no page or channel to take a message by, so leave out `via`.");
    if (more.length > 0) throw new UsageError("A turn on gptme has one call, so name one trigger.");
    this.#latest = this.#processFor(form);
    this.handlers.recent = [];
    const isIn = (tools: string[] = []): boolean => tools.includes(call?.tool ?? "");
    const callKey = JSON.stringify([call?.tool, call?.args]);
    const order = {
      conversation,
      text,
      callKey,
      otherAnswers: isIn(rules?.otherAnswers),
      failsOn: rules?.failing?.[call?.tool ?? ""],
    };
    return this.#latest.send(order, message);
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
    const { id: _id, name: _name, args: _args, ...model } = call;
    const isOwn = (text: string): boolean => runs.some(({ settled }) => settled?.messages.join("\n").includes(text));
    const ofHooks = this.handlers.recent.flatMap(({ messages }) => messages).filter((text) => !isOwn(text));
    return [
      {
        model: { ...model, result: withoutMessages(call.result, ofHooks) },
        executions: runs.map(({ plugin, settled }) => executionOf(plugin, settled, made)),
        hooks: { before: fired("before"), after: fired("after") },
        audit: wasReplied ? await audit(this.#plan.run, call, turn) : [],
        requests: runs.flatMap(({ settled }) => settled?.requests ?? []),
        ...hostsApart(this.#latest?.denialsOfTurn()),
        dropped: wasReplied && runs.length === 0 ? whyDropped(made, call.result?.text ?? "") : undefined,
      },
    ];
  }

  state(): HostState {
    const all = this.#all();
    const ended = all.find(({ process }) => process.ending());
    const timeoutMs = this.#plan.run.settings.timeoutSeconds * 1000;
    const isStuck = all.some((gptme) => isHeldTooLong(gptme, timeoutMs));
    const isStarting = !this.#latest && !all.every(({ isIdle }) => isIdle);
    const failures = this.#plan.plugins.flatMap(({ id }) => {
      const seen = ended && !this.#latest ? this.plugins().find((plugin) => plugin.id === id) : undefined;
      const failure =
        (seen && startFailureOf(seen, this.#eventsOf(id))) ??
        all.map((gptme) => failureIn(gptme, id, timeoutMs)).find(Boolean);
      return failure ? [[id, failure] as const] : [];
    });
    return {
      phase: ended ? "ended" : isStuck ? "stuck" : isStarting ? "starting" : "ready",
      ending: ended?.process.failure()?.message,
      runs: this.#latest?.turn?.runs.map((run) => ({ ...run, yielded: false, hasSettled: run.settled !== undefined })),
      culprit: ended && culpritIn(ended, this.#plan.plugins),
      failures: new Map(failures),
      outsideCause: all.map((gptme) => outsideCauseOf(gptme, this.#release.version)).find(Boolean),
    };
  }

  /** gptme has one thread, so a call that does not end holds it. */
  async isResponsive(): Promise<boolean> {
    return this.state().phase !== "ended" && (this.#latest?.isIdle ?? true);
  }

  backgroundRequests(): SentRequest[] {
    return this.#all()[0]?.backgroundRequests ?? [];
  }

  log(): string[] {
    return (this.#latest ?? this.#all()[0])?.process.output.lines() ?? [];
  }

  async stop(): Promise<void> {
    await Promise.all(this.#all().map(({ process }) => process.stop()));
  }

  #processFor(form: Form): GptmeProcess {
    const gptme = this.#processes.get(form);
    if (!gptme) throw new KitError(`gptme ${this.#release.version} was not started for the form ${form}.`);
    return gptme;
  }

  #note(event: PluginEvent | SettledHandler): void {
    if (event.kind === "settled") return this.handlers.noteRun(event);
    if (event.kind === "handler")
      this.handlers.note(event.plugin, event.handler, event.dropped && { dropped: event.dropped });
    // An example may hold the time or the home folder, which differ between processes.
    const key = JSON.stringify(event.kind === "tool" ? [event.plugin, event.name] : event);
    if (this.#events.has(key)) return;
    this.#events.set(key, event);
    this.#evidence.delete(event.plugin);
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
