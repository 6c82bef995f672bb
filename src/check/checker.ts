import type { Rules } from "../diagnosis/account/observed.ts";
import type { JudgedCall } from "../diagnosis/judge-call.ts";
import { type Subject, toolNames } from "../diagnosis/plugin/subject.ts";
import { Tallies, type Tally } from "../diagnosis/tally.ts";
import { type BootPlan, bootStack } from "../engine/boot.ts";
import { assertHealthy } from "../engine/health.ts";
import { inOrderOf, reportRun, subjectsOf } from "../engine/judging.ts";
import { isHostDown, recover } from "../engine/recovery.ts";
import type { Stack } from "../engine/stack.ts";
import { endOfSession } from "../engine/supervise.ts";
import type { CallEvidence } from "../evidence/call.ts";
import type { Form } from "../evidence/forms.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import type { Plugin } from "../hosts/host.ts";
import type { Crasher, OwnedSession } from "../hosts/session.ts";
import type { RunReport } from "../report/schema.ts";
import { printable } from "../report/text.ts";
import { KitError } from "../system/errors.ts";
import { say } from "../system/progress.ts";
import { callPlugins } from "./calls.ts";
import { runHandlers } from "./handlers.ts";
import type { Attempt } from "./rounds.ts";
import { SettingsTrials } from "./settings-trials.ts";
import { tryTurn } from "./turn.ts";

export interface CheckPlan extends BootPlan {
  /** Present if the plugins get made-up settings. */
  madeUpSettings?: { prefersNone: boolean };
}

/** Where agents differ in the tools that they get. */
export interface AgentAccess {
  /** The agents that are to call a tool. */
  callers(plugin: string, tool: string): string[];
  /** A plugin's evidence, without the failures that are not its own. */
  review(plugin: PluginEvidence): PluginEvidence;
}

/** All that was found of a plugin on one set of settings. */
interface Found {
  plugin: PluginEvidence;
  tallies: Map<string, Tally>;
  uncallable: Map<string, string>;
}

/** Calls every tool of some plugins on one release, and replaces the session whenever one of them takes it down. */
export class Checker {
  stack: Stack<OwnedSession>;
  access: AgentAccess | undefined;
  /** Told of every attempt at a call, with the tally that its tool has on the settings being tried. */
  onAttempt: ((attempt: Attempt, judged: JudgedCall, tally: Tally) => void) | undefined;
  readonly tallies = new Tallies();
  #plan: CheckPlan;
  readonly #trials: SettingsTrials<Found> | undefined;
  /** What a session that is gone, or an earlier trial, showed of a plugin whose calls are done. */
  readonly #settled = new Map<string, PluginEvidence>();
  /** A call that never ended keeps the host from replacing its plugin. */
  #hasHungCall = false;
  #isCrashBlamed = false;
  /** For each plugin whose calls were planned, why some of its tools got none. */
  readonly #uncallable = new Map<string, Map<string, string>>();
  /** Calls that were running when the session went down with no word of why. */
  readonly #suspects = new Set<Attempt>();

  static async start(given: CheckPlan): Promise<Checker> {
    const { resources } = given;
    const trials = given.madeUpSettings && new SettingsTrials<Found>(resources, given.madeUpSettings);
    const plan = { ...given, plugins: given.plugins.map((source) => trials?.begin(source) ?? source) };
    return new Checker(plan, await bootStack(plan), trials);
  }

  private constructor(plan: CheckPlan, stack: Stack<OwnedSession>, trials: SettingsTrials<Found> | undefined) {
    this.#plan = plan;
    this.stack = stack;
    this.#trials = trials;
  }

  subjects(): Subject[] {
    const { plugins } = this.#plan;
    const asSettled = (plugin: PluginEvidence): PluginEvidence =>
      (plugin.failure?.kind === "crashed" ? undefined : this.#settled.get(plugin.id)) ?? plugin;
    const present = subjectsOf(this.stack, false);
    const absent = [...this.#settled.values()]
      .filter(({ id }) => !present.some(({ plugin }) => plugin.id === id))
      .map((plugin) => ({ plugin, host: this.#plan.release.facts, fullyConfigured: false }));
    return inOrderOf(plugins, [...present, ...absent])
      .filter(({ plugin }) => plugins.some(({ id }) => id === plugin.id))
      .map((subject) => ({ ...subject, plugin: this.access?.review(subject.plugin) ?? asSettled(subject.plugin) }));
  }

  /** The plugins that belong in the session. */
  admitted(): Plugin[] {
    return this.#plan.plugins.filter(({ id }) => !this.stack.excluded.some((plugin) => plugin.id === id));
  }

  /** Those of them whose tools are still to be called. */
  pending(): Plugin[] {
    return this.admitted().filter(({ id }) => !this.#uncallable.has(id));
  }

  /** Goes on with these plugins, and forgets all that was found about the `changed` ids. The session is left as it is. */
  replan(plugins: Plugin[], changed: string[]): void {
    const planned = (source: Plugin): Plugin =>
      (changed.includes(source.id) ? undefined : this.#plan.plugins.find(({ id }) => id === source.id)) ??
      this.#trials?.begin(source) ??
      source;
    this.#startOver(plugins.map(planned), changed);
  }

  callEveryTool(): Promise<void> {
    return this.#onBestSettings(() => this.#callPending());
  }

  /** Finds the settings on which each plugin registers the most, and calls no tool. */
  settleSettings(): Promise<void> {
    return this.#onBestSettings(() => Promise.resolve());
  }

  /** `undispatched` is "ignored" where no tool was meant to be called, and only drift is judged. */
  report(undispatched: "hint" | "ignored" = "hint"): RunReport {
    const run = reportRun(this.stack, this.subjects(), this.tallies, (id) => this.rulesFor(id, undispatched));
    return { ...run, forms: this.#plan.forms };
  }

  rulesFor(plugin: string, undispatched: "hint" | "ignored"): Rules {
    return {
      tools: this.#plan.resources.settings.tools,
      handlers: this.#plan.resources.settings.handlers,
      forms: this.#plan.forms,
      strictParameters: false,
      undispatched,
      driftOnly: undispatched === "ignored",
      uncallable: this.#uncallable.get(plugin),
    };
  }

  isSessionSpent(): boolean {
    return this.#hasHungCall || this.stack.session.hasEnded();
  }

  /** Whether code under test has ended the session between turns, and is yet to be blamed for it. */
  hasNewCrash(): boolean {
    const { session } = this.stack;
    const crasher = session.hasEnded() && !this.#isCrashBlamed ? session.crasher() : undefined;
    return crasher !== undefined && this.#isCurrent(crasher);
  }

  blameNewCrash(): void {
    if (!this.hasNewCrash()) return;
    this.#isCrashBlamed = true;
    this.stack.excluded.push(...(this.#blameOutsideTurn(this.stack.session.crasher(), this.#plan.forms[0]) ?? []));
  }

  async replaceSession(blamed: PluginEvidence[] = []): Promise<void> {
    const { session, excluded } = this.stack;
    excluded.push(...blamed);
    // A plugin whose calls are done only slows the boot, unless it competes for the name of a tool.
    const names = this.pending().flatMap(({ declaredTools }) => declaredTools ?? []);
    const isNeeded = (id: string): boolean => {
      const settled = this.#settled.get(id);
      return !settled || toolNames(settled).some((name) => names.includes(name));
    };
    await session.stop();
    const stack = await bootStack({
      ...this.#plan,
      setup: { ...this.#plan.setup, operator: session.setup.operator },
      plugins: this.admitted().filter(({ id }) => isNeeded(id)),
    });
    this.stack = { ...stack, excluded: [...excluded, ...stack.excluded] };
    this.#hasHungCall = this.#isCrashBlamed = false;
    session.removeFiles();
  }

  /** Hands the calls that can be judged to `judge`, and gives the turns that must be run again. */
  async runTurn(
    planned: Attempt[],
    form: Form,
    judge: (done: Map<Attempt, CallEvidence>) => void,
  ): Promise<Attempt[][]> {
    const turn = await tryTurn(this.stack, planned, form);
    const { calls, end } = turn;
    this.#hasHungCall ||= end.kind === "hung";
    const isOutsideTurn = isHostDown(end) && !calls.some(({ disruption }) => disruption);
    const blamed = isOutsideTurn
      ? this.#blameOutsideTurn(end.kind === "host-ended" ? end.crasher : undefined, form)
      : undefined;
    const { done, again, unexplained } = recover(planned, turn, this.#suspects, blamed !== undefined);
    judge(done);
    if (unexplained) say(`${unexplained} Its calls are made again, one at a time.`);
    if (isHostDown(end)) await this.replaceSession(blamed);
    return again;
  }

  /** Goes on in a new session, if code under test has ended or frozen this one outside a turn. Tells whether it has. */
  async recoverFromHandler(requestFailed: boolean): Promise<boolean> {
    const { session } = this.stack;
    const ended = await endOfSession(session, requestFailed);
    await assertHealthy(this.stack);
    if (!ended && !session.isStuckLoading(0)) return false;
    const blamed = session.handlers?.blameRequest() ? [] : this.#blameOutsideTurn(ended?.crasher, this.#plan.forms[0]);
    if (!blamed) throw new KitError(ended?.error ?? "The host's main thread is blocked.");
    await this.replaceSession(blamed);
    return true;
  }

  stop(): Promise<void> {
    return this.stack.session.stop();
  }

  #startOver(plugins: Plugin[], changed: string[]): void {
    this.#plan = { ...this.#plan, plugins };
    for (const id of changed) {
      this.tallies.forget(id);
      for (const known of [this.#uncallable, this.#settled]) known.delete(id);
    }
    const rejected = plugins
      .filter(({ id, failure }) => failure && failure.kind !== "not-installed" && changed.includes(id))
      .map((source) => this.#plan.release.inspect(source, this.#plan.resources.pluginConfig[source.id]));
    this.stack.excluded = [...this.stack.excluded.filter(({ id }) => !changed.includes(id)), ...rejected];
  }

  /** Repeats `tryOut` in a new session for as long as some plugin has other made-up settings to try. */
  async #onBestSettings(tryOut: () => Promise<void>): Promise<void> {
    for (;;) {
      await tryOut();
      const subjects = this.subjects();
      const again = subjects.filter(({ plugin }) => this.#isToBeTriedAgain(plugin)).map(({ plugin }) => plugin.id);
      if (again.length === 0) return;
      for (const { plugin } of subjects)
        if (!again.includes(plugin.id) && !this.#settled.has(plugin.id)) this.#settled.set(plugin.id, plugin);
      say(printable(`Trying other made-up settings for ${again.join(", ")}.`));
      await this.replaceSession();
    }
  }

  #isToBeTriedAgain(plugin: PluginEvidence): boolean {
    const { id } = plugin;
    if (!this.#trials?.isSearching(id)) return false;
    const tallies = this.tallies.ofPlugin(id);
    const calls = [...tallies.values()].flatMap(({ samples }) => [...samples.values()]);
    const outcome = this.#trials.learn(
      { plugin, calls },
      { plugin, tallies, uncallable: this.#uncallable.get(id) ?? new Map() },
    );
    if (!outcome) return false;
    const source = "next" in outcome ? outcome.next : outcome.source;
    this.#startOver(
      this.#plan.plugins.map((each) => (each.id === id ? source : each)),
      [id],
    );
    if ("next" in outcome) return true;
    const { best } = outcome;
    this.tallies.restore(id, best.tallies);
    this.#uncallable.set(id, best.uncallable);
    this.#settled.set(id, best.plugin);
    // It stands for a session that is gone, so the plugin has no further part in this one.
    this.stack.excluded.push(best.plugin);
    return false;
  }

  async #callPending(): Promise<void> {
    const pending = this.pending();
    for (const { id } of pending) this.#uncallable.set(id, new Map());
    if (pending.length > 0) await callPlugins(this, pending, this.#uncallable);
    await runHandlers(this);
  }

  /** Blames an earlier call's timer, or a plugin's own background work. Gives the plugins to leave out from now on. */
  #blameOutsideTurn(crasher: Crasher | undefined, form: Form): PluginEvidence[] | undefined {
    if (crasher && !this.#isCurrent(crasher)) return [];
    if (crasher?.plugin && crasher.call) {
      const tally = this.tallies.of(crasher.plugin.id, crasher.call.tool);
      // If it happens again with the tool left alone, the whole plugin has to go.
      if (!tally.hasCrashedHost()) {
        tally.lateCrash = { detail: crasher.detail, form, denials: crasher.denials };
        return [];
      }
    }
    const blamed = this.stack.session.crashedPlugins();
    return blamed.length > 0 ? blamed : undefined;
  }

  /** Whether it is the code under test. The timers of an earlier copy can outlive it. */
  #isCurrent({ plugin }: Crasher): boolean {
    return plugin !== undefined && this.admitted().includes(plugin);
  }
}
