import { accountOfRun, type Rules } from "../diagnosis/observed.ts";
import { errorKey, isError } from "../rules/finding.ts";
import type { JudgedCall } from "../rules/facts.ts";
import { type Subject, toolNames } from "../evidence/subject.ts";
import { Tallies, type Tally } from "../diagnosis/tally.ts";
import type { BootPlan } from "../engine/boot.ts";
import { Driver } from "../engine/driver.ts";
import { inOrderOf, reportRun, subjectsOf } from "../engine/judging.ts";
import { isHostDown, recover } from "../engine/recovery.ts";
import { crashedPlugins } from "../engine/supervise.ts";
import type { CallEvidence } from "../evidence/call.ts";
import type { Form } from "../evidence/forms.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import type { Plugin } from "../hosts/plugin.ts";
import type { Culprit } from "../hosts/session.ts";
import type { RunReport } from "../report/schema.ts";
import { printable } from "../report/text.ts";
import { say } from "../system/progress.ts";
import { SettingsTrials, type TrialOptions } from "./settings-trials.ts";
import { type Attempt, tryTurn } from "./turn.ts";

export interface CheckPlan extends BootPlan {
  /** Present if the plugins get made-up settings. */
  madeUpSettings?: TrialOptions;
  /** Present if only these tools are called, and no handler. */
  only?: string[];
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

export const NO_DESCRIBED_REQUEST = "No request was for an API that the OpenAPI files describe.";

/** Keeps what the calls to some plugins on one release show, and blames whichever of them takes the session down. */
export class Checker {
  readonly stack: Driver;
  access: AgentAccess | undefined;
  /** Told of every attempt at a call, with the tally that its tool has on the settings being tried. */
  onAttempt: ((attempt: Attempt, judged: JudgedCall, tally: Tally) => void) | undefined;
  readonly only: CheckPlan["only"];
  readonly tallies = new Tallies();
  readonly #trials: SettingsTrials<Found> | undefined;
  /** What a session that is gone, or an earlier trial, showed of a plugin whose calls are done. */
  readonly #settled = new Map<string, PluginEvidence>();
  #isCrashBlamed = false;
  /** For each plugin whose calls were planned, why some of its tools got none. */
  readonly uncallable = new Map<string, Map<string, string>>();
  /** Calls that were running when the session went down with no word of why. */
  readonly #suspects = new Set<Attempt>();

  static async start(given: CheckPlan): Promise<Checker> {
    const { resources } = given;
    const trials = given.madeUpSettings && new SettingsTrials<Found>(resources, given.madeUpSettings);
    const plugins = given.plugins.map((source) => trials?.begin(source) ?? source);
    return new Checker(await Driver.start({ ...given, plugins }), trials, given.only);
  }

  private constructor(stack: Driver, trials: SettingsTrials<Found> | undefined, only: CheckPlan["only"]) {
    this.stack = stack;
    this.only = only;
    this.#trials = trials;
  }

  subjects(): Subject[] {
    const { plugins } = this.stack;
    const asSettled = (plugin: PluginEvidence): PluginEvidence =>
      (plugin.failure?.kind === "crashed" ? undefined : this.#settled.get(plugin.id)) ?? plugin;
    const present = subjectsOf(this.stack, false);
    const absent = [...this.#settled.values()]
      .filter(({ id }) => !present.some(({ plugin }) => plugin.id === id))
      .map((plugin) => ({ plugin, host: this.stack.facts, fullyConfigured: false }));
    return inOrderOf(plugins, [...present, ...absent])
      .filter(({ plugin }) => plugins.some(({ id }) => id === plugin.id))
      .map((subject) => ({ ...subject, plugin: this.access?.review(subject.plugin) ?? asSettled(subject.plugin) }));
  }

  isChosen({ server }: PluginEvidence, tool: string): boolean {
    return this.only?.some((name) => name === tool || name === server?.ownNames[tool]) ?? true;
  }

  /** Whether no way leads from a plugin to a real service or real data. */
  isSealed(id: string): boolean {
    const { resources, plugins } = this.stack;
    return resources.confinement.isSealed && !plugins.some((plugin) => plugin.id === id && plugin.runsElsewhere);
  }

  /** The plugins in the session whose tools are still to be called. */
  pending(): Plugin[] {
    return this.stack.admitted().filter(({ id }) => !this.uncallable.has(id));
  }

  /** Those of some plugins whose settings may still turn out to be their best. */
  worthCalling(plugins: Plugin[]): Plugin[] {
    const lost = this.subjects().filter(({ plugin }) => this.#trials?.needsCalls(plugin) === false);
    return plugins.filter(({ id }) => !lost.some(({ plugin }) => plugin.id === id));
  }

  /** Goes on with these plugins, and forgets all that was found about the `changed` ids. The session is left as it is. */
  replan(plugins: Plugin[], changed: string[]): void {
    const planned = (source: Plugin): Plugin =>
      (changed.includes(source.id) ? undefined : this.stack.plugins.find(({ id }) => id === source.id)) ??
      this.#trials?.begin(source) ??
      source;
    this.#startOver(plugins.map(planned), changed);
  }

  /** `undispatched` is "ignored" where no tool was meant to be called, and only drift is judged. */
  report(undispatched: "hint" | "ignored" = "hint"): RunReport {
    const run = reportRun(this.stack, this.subjects(), this.tallies, (id) => this.rulesFor(id, undispatched));
    const { plan, resources, forms } = this.stack;
    const isDescribed = resources.operations.length > 0;
    const calls = run.plugins.flatMap(({ id }) =>
      [...this.tallies.ofPlugin(id).values()].flatMap(({ shown }) => shown),
    );
    const isUnused = isDescribed && !calls.some(({ evidence }) => evidence.requests.some(({ misfits }) => misfits));
    const answeredBy = !plan.madeUpCalls?.standIn ? "no stand-in" : isDescribed ? "OpenAPI" : undefined;
    if (isUnused && undispatched === "hint")
      for (const list of ["caveats", "unchecked"] as const) run[list] = [...(run[list] ?? []), NO_DESCRIBED_REQUEST];
    return { ...run, forms, answeredBy };
  }

  rulesFor(plugin: string, undispatched: "hint" | "ignored"): Rules {
    return {
      tools: this.stack.resources.settings.tools,
      handlers: this.stack.resources.settings.handlers,
      forms: this.stack.forms,
      strictParameters: false,
      undispatched,
      driftOnly: undispatched === "ignored",
      uncallable: this.uncallable.get(plugin),
      isChosen: (evidence, tool) => this.isChosen(evidence, tool),
    };
  }

  /** Whether code under test has ended the session between turns, and is yet to be blamed for it. */
  hasNewCrash(): boolean {
    const { phase, culprit } = this.stack.session.state();
    return phase === "ended" && !this.#isCrashBlamed && culprit !== undefined && this.#isCurrent(culprit);
  }

  blameNewCrash(): void {
    if (!this.hasNewCrash()) return;
    this.#isCrashBlamed = true;
    this.#blameOutsideTurn(this.stack.session.state().culprit);
  }

  /** Gets new copies of the pending plugins into the session, leaving out those that will not load. */
  async loadPending(): Promise<void> {
    for (let pending = this.pending(); pending.length > 0; pending = this.pending()) {
      const outcome = await this.stack.reload(pending);
      if (outcome === "loaded") return;
      if (outcome === "unclear") return this.replaceSession();
    }
  }

  async replaceSession(): Promise<void> {
    // A plugin whose calls are done only slows the boot, unless it competes for the name of a tool.
    const names = this.pending().flatMap(({ declaredTools }) => declaredTools ?? []);
    const isNeeded = (id: string): boolean => {
      const settled = this.#settled.get(id);
      return !settled || toolNames(settled).some((name) => names.includes(name));
    };
    await this.stack.restart(this.stack.admitted().filter(({ id }) => isNeeded(id)));
    this.#isCrashBlamed = false;
  }

  /** Hands the calls that can be judged to `judge`, and gives the turns that must be run again. */
  async runTurn(
    planned: Attempt[],
    form: Form,
    judge: (done: Map<Attempt, CallEvidence>) => void,
  ): Promise<Attempt[][]> {
    const turn = await tryTurn(this.stack, planned, form);
    const { calls, end } = turn;
    const isOutsideTurn = isHostDown(end) && !calls.some(({ disruption }) => disruption);
    const isExplained =
      isOutsideTurn && this.#blameOutsideTurn(end.kind === "host-ended" ? end.culprit : undefined, form);
    const { done, again, unexplained } = recover(planned, turn, this.#suspects, isExplained);
    judge(done);
    if (unexplained) say(`${unexplained} Its calls are made again, one at a time.`);
    if (isHostDown(end)) await this.replaceSession();
    return again;
  }

  /** Goes on in a new session, if code under test has ended or frozen this one outside a turn. Tells whether it has. */
  async recoverFromHandler(requestFailed: boolean): Promise<boolean> {
    const isDown = await this.stack.isDownAfterRequest(requestFailed, (culprit) => this.#blameOutsideTurn(culprit));
    if (isDown) await this.replaceSession();
    return isDown;
  }

  /** Repeats `tryOut` in a new session for as long as some plugin has other made-up settings to try. */
  async onBestSettings(tryOut?: () => Promise<void>): Promise<void> {
    for (;;) {
      await tryOut?.();
      const subjects = this.subjects();
      const again = subjects.filter((subject) => this.#isToBeTriedAgain(subject)).map(({ plugin }) => plugin.id);
      if (again.length === 0) return;
      for (const { plugin } of subjects)
        if (!again.includes(plugin.id) && !this.#settled.has(plugin.id)) this.#settled.set(plugin.id, plugin);
      say(printable(`Trying other made-up settings for ${again.join(", ")}.`));
      await this.replaceSession();
    }
  }

  #startOver(plugins: Plugin[], changed: string[]): void {
    this.stack.replan(plugins, changed);
    for (const id of changed) {
      this.tallies.byPlugin.delete(id);
      for (const known of [this.uncallable, this.#settled]) known.delete(id);
    }
  }

  #isToBeTriedAgain(subject: Subject): boolean {
    const { plugin } = subject;
    const { id } = plugin;
    if (!this.#trials?.isSearching(id)) return false;
    const tallies = this.tallies.ofPlugin(id);
    const calls = [...tallies.values()].flatMap(({ samples }) => [...samples.values()]);
    const errors = (): string[] => {
      const account = accountOfRun({ subject, tallies: this.tallies, rules: this.rulesFor(id, "hint") });
      return [account, ...account.tools, ...account.handlers].flatMap(({ faults }) =>
        faults.filter(isError).map(errorKey),
      );
    };
    const outcome = this.#trials.learn(
      { plugin, calls, errors, searchers: this.stack.session.searchers?.(id) },
      { plugin, tallies, uncallable: this.uncallable.get(id) ?? new Map() },
    );
    if (!outcome) return false;
    const source = "next" in outcome ? outcome.next : outcome.source;
    this.#startOver(
      this.stack.plugins.map((each) => (each.id === id ? source : each)),
      [id],
    );
    if ("next" in outcome) return true;
    const { best } = outcome;
    this.tallies.byPlugin.set(id, best.tallies);
    this.uncallable.set(id, best.uncallable);
    this.#settled.set(id, best.plugin);
    // It stands for a session that is gone, so the plugin has no further part in this one.
    this.stack.excluded.push(best.plugin);
    return false;
  }

  /** Blames an earlier call's timer, or leaves out a plugin for its own background work. Tells whether anything explains it. */
  #blameOutsideTurn(culprit: Culprit | undefined, form = this.stack.forms[0]): boolean {
    if (culprit && !this.#isCurrent(culprit)) return true;
    if (culprit?.plugin && culprit.call) {
      const tally = this.tallies.of(culprit.plugin.id, culprit.call.tool);
      // If it happens again with the tool left alone, the whole plugin has to go.
      if (!tally.hasCrashedHost()) {
        tally.lateCrash = { detail: culprit.detail, form, denials: culprit.denials };
        return true;
      }
    }
    const blamed = crashedPlugins(this.stack.session);
    this.stack.excluded.push(...blamed);
    return blamed.length > 0;
  }

  /** Whether it is the code under test. The timers of an earlier copy can outlive it. */
  #isCurrent({ plugin }: Culprit): boolean {
    return plugin !== undefined && this.stack.admitted().includes(plugin);
  }
}
