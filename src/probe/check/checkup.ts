import { judgeCall, type JudgedCall } from "../../diagnosis/judge-call.ts";
import type { Rules } from "../../diagnosis/account/observed.ts";
import { type Subject, toolNames } from "../../diagnosis/plugin/subject.ts";
import { Tallies, type Tally } from "../../diagnosis/tally.ts";
import type { CallEvidence } from "../../evidence/call.ts";
import type { Form } from "../../evidence/forms.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import type { OwnedGateway } from "../../openclaw/owned-gateway.ts";
import { evidenceAtRest } from "../../openclaw/plugins/evidence.ts";
import { ownCode } from "../../openclaw/plugins/imports.ts";
import { sensitiveValuesOf } from "../../openclaw/plugins/open-settings.ts";
import type { PluginSource } from "../../openclaw/plugins/source.ts";
import type { Work } from "../../openclaw/tap/events.ts";
import type { RunReport } from "../../report/schema.ts";
import { printable } from "../../report/text.ts";
import { addSecrets } from "../../stack/backing.ts";
import type { Stack } from "../../stack/stack.ts";
import { headlineOf, KitError } from "../../system/errors.ts";
import { say, step } from "../../system/progress.ts";
import { count, shorten } from "../../system/values.ts";
import { type BootPlan, bootStack } from "../boot.ts";
import { culpritsIn } from "../culprits.ts";
import { inOrderOf, reportRun, subjectsOf } from "../judging.ts";
import { describeEnd } from "../supervise.ts";
import { besideFullest, tryTurn } from "./turn.ts";
import { planCalls } from "./call-plan.ts";
import { existingDefaults, hasReachedOutside, leadsOutside } from "./containment.ts";
import { type Attempt, followPlans, intoTurns } from "./rounds.ts";
import { SettingsTrials } from "./trials.ts";

export interface CheckPlan extends BootPlan {
  /** Present if the plugins get made-up settings. */
  madeUpSettings?: { prefersNone: boolean };
}

/** Where agents differ in the tools that they get. */
export interface Audience {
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

type Judge = (pairs: { call: Attempt; evidence: CallEvidence | undefined }[]) => void;

/** Calls every tool of some plugins on one release, and replaces the gateway whenever one of them takes it down. */
export class Checkup {
  stack: Stack<OwnedGateway>;
  audience: Audience | undefined;
  /** Told of every attempt at a call, with the tally that its tool has on the settings being tried. */
  onAttempt: ((attempt: Attempt, judged: JudgedCall, tally: Tally) => void) | undefined;
  readonly tallies = new Tallies();
  #plan: CheckPlan;
  readonly #trials: SettingsTrials<Found> | undefined;
  /** What a gateway that is gone, or an earlier trial, showed of a plugin whose calls are done. */
  readonly #settled = new Map<string, PluginEvidence>();
  /** A call that never ended keeps the host from replacing its plugin. */
  #hasHungCall = false;
  #isCrashBlamed = false;
  /** For each plugin whose calls were planned, why some of its tools got none. */
  readonly #uncallable = new Map<string, Map<string, string>>();
  /** The plugins that can reach a real service or real data. */
  readonly #uncontained = new Set<string>();
  /** Calls that were running when the gateway went down with no word of why. */
  readonly #suspects = new Set<Attempt>();

  static async start(given: CheckPlan): Promise<Checkup> {
    const { backing } = given;
    for (const { id, manifest } of given.plugins)
      if (manifest) addSecrets(backing, sensitiveValuesOf(manifest, backing.pluginConfig[id]));
    const trials = given.madeUpSettings && new SettingsTrials<Found>(backing, given.madeUpSettings);
    const plan = { ...given, plugins: given.plugins.map((source) => trials?.begin(source) ?? source) };
    return new Checkup(plan, await bootStack(plan), trials);
  }

  private constructor(plan: CheckPlan, stack: Stack<OwnedGateway>, trials: SettingsTrials<Found> | undefined) {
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
      .map((plugin) => ({ plugin, host: this.#plan.host.facts, fullyConfigured: false }));
    return inOrderOf(plugins, [...present, ...absent])
      .filter(({ plugin }) => plugins.some(({ id }) => id === plugin.id))
      .map((subject) => ({ ...subject, plugin: this.audience?.review(subject.plugin) ?? asSettled(subject.plugin) }));
  }

  /** The plugins that belong in the gateway. */
  admitted(): PluginSource[] {
    return this.#plan.plugins.filter(({ id }) => !this.stack.excluded.some((plugin) => plugin.id === id));
  }

  /** Those of them whose tools are still to be called. */
  pending(): PluginSource[] {
    return this.admitted().filter(({ id }) => !this.#uncallable.has(id));
  }

  /** Goes on with these plugins, and forgets all that was found about the `changed` ids. The gateway is left as it is. */
  replan(plugins: PluginSource[], changed: string[]): void {
    const planned = (source: PluginSource): PluginSource =>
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
    const {
      backing: { settings },
      forms,
    } = this.#plan;
    const rules = {
      tools: settings.tools,
      forms,
      strictParameters: false,
      undispatched,
      driftOnly: undispatched === "ignored",
    };
    const rulesFor = (plugin: string): Rules => ({ ...rules, uncallable: this.#uncallable.get(plugin) });
    return { ...reportRun(this.stack, this.subjects(), this.tallies, rulesFor), forms };
  }

  isGatewaySpent(): boolean {
    return this.#hasHungCall || this.stack.gateway.process.ending() !== undefined;
  }

  /** Whether code under test has ended the gateway between turns, and is yet to be blamed for it. */
  hasNewCrash(): boolean {
    const { gateway } = this.stack;
    const fatal = gateway.process.ending() && !this.#isCrashBlamed ? gateway.tap.fatal() : undefined;
    return fatal !== undefined && this.#isCurrent(fatal.work);
  }

  blameNewCrash(): void {
    if (!this.hasNewCrash()) return;
    this.#isCrashBlamed = true;
    this.stack.excluded.push(...(this.#blameOutsideTurn(this.stack.gateway.tap.fatal(), this.#plan.forms[0]) ?? []));
  }

  async replaceGateway(culprits: PluginEvidence[] = []): Promise<void> {
    const { gateway, excluded } = this.stack;
    excluded.push(...culprits);
    // A plugin whose calls are done only slows the boot, unless it competes for the name of a tool.
    const names = this.pending().flatMap(({ manifest }) => manifest?.contracts?.tools ?? []);
    const isNeeded = (id: string): boolean => {
      const settled = this.#settled.get(id);
      return !settled || toolNames(settled).some((name) => names.includes(name));
    };
    await gateway.stop();
    const stack = await bootStack({
      ...this.#plan,
      setup: { ...this.#plan.setup, operator: gateway.setup.operator },
      plugins: this.admitted().filter(({ id }) => isNeeded(id)),
    });
    this.stack = { ...stack, excluded: [...excluded, ...stack.excluded] };
    this.#hasHungCall = this.#isCrashBlamed = false;
    gateway.removeFiles();
  }

  stop(): Promise<void> {
    return this.stack.gateway.stop();
  }

  #startOver(plugins: PluginSource[], changed: string[]): void {
    this.#plan = { ...this.#plan, plugins };
    for (const id of changed) {
      this.tallies.forget(id);
      for (const known of [this.#uncallable, this.#settled, this.#uncontained]) known.delete(id);
    }
    const rejected = plugins
      .filter(({ id, failure }) => failure && failure.kind !== "not-installed" && changed.includes(id))
      .map((source) => evidenceAtRest(source, this.#plan.backing.pluginConfig[source.id]));
    this.stack.excluded = [...this.stack.excluded.filter(({ id }) => !changed.includes(id)), ...rejected];
  }

  /** Repeats `examine` in a new gateway for as long as some plugin has other made-up settings to try. */
  async #onBestSettings(examine: () => Promise<void>): Promise<void> {
    for (;;) {
      await examine();
      const subjects = this.subjects();
      const again = subjects.filter(({ plugin }) => this.#isToBeTriedAgain(plugin)).map(({ plugin }) => plugin.id);
      if (again.length === 0) return;
      for (const { plugin } of subjects)
        if (!again.includes(plugin.id) && !this.#settled.has(plugin.id)) this.#settled.set(plugin.id, plugin);
      say(printable(`Trying other made-up settings for ${again.join(", ")}.`));
      await this.replaceGateway();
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
    // It stands for a gateway that is gone, so the plugin has no further part in this one.
    this.stack.excluded.push(best.plugin);
    return false;
  }

  async #callPending(): Promise<void> {
    const { backing, forms } = this.#plan;
    const pending = this.pending().map(({ id }) => id);
    const subjects = this.subjects().filter(({ plugin }) => pending.includes(plugin.id));
    for (const source of this.pending()) {
      this.#uncallable.set(source.id, new Map());
      if (this.#leadsOutside(source)) this.#uncontained.add(source.id);
    }
    const tools = subjects.flatMap(({ plugin }) => (plugin.failure ? [] : toolNames(plugin)));
    const isContained = (plugin: string): boolean => !this.#uncontained.has(plugin);
    for (const form of pending.length > 0 ? forms : []) {
      this.#noteReach(subjects);
      const plans = subjects.map((subject) => {
        const { id } = subject.plugin;
        const surroundings = { workspace: backing.workspace, isContained: () => isContained(id) };
        return planCalls(subject, backing.settings, surroundings, this.#uncallable.get(id) ?? new Map());
      });
      const fullest = new Map<string, CallEvidence>();
      await step(`Calling ${count(tools.length, "tool")}${forms.length > 1 ? ` as ${form}` : ""}`, () =>
        followPlans(plans, {
          agentsFor: ({ plugin, tool }) => this.audience?.callers(plugin, tool),
          isContained,
          attempt: (attempts) => this.#attempt(attempts, form, fullest),
          count: (call) => (call.evidence.disruption ? undefined : this.tallies.add(call)),
        }),
      );
    }
  }

  #leadsOutside(source: PluginSource): boolean {
    const { settings, scratch, services } = this.#plan.backing;
    const realHosts = [
      ...settings.allowHosts,
      ...Object.values(services.addresses).map(({ gatewayUrl }) => new URL(gatewayUrl).host),
      ...Object.values(settings.services).flatMap(({ hosts }) => hosts),
    ];
    const given = [this.stack.gateway.setup.pluginConfig[source.id], settings.env, settings.hostConfig];
    const leads = { settings: [given, existingDefaults(source.manifest?.configSchema)], code: ownCode(source) };
    return leadsOutside(leads, { realHosts, scratch });
  }

  #noteReach(subjects: Subject[]): void {
    for (const { plugin } of subjects) if (hasReachedOutside(plugin)) this.#uncontained.add(plugin.id);
  }

  /** `fullest` has each tool's call with the most arguments so far. */
  async #attempt(
    attempts: Attempt[],
    form: Form,
    fullest: Map<string, CallEvidence>,
  ): Promise<Map<Attempt, JudgedCall>> {
    const judged = new Map<Attempt, JudgedCall>();
    const judge: Judge = (pairs) => {
      const subjects = this.subjects();
      this.#noteReach(subjects);
      for (const { call, evidence } of pairs) {
        if (!evidence) continue;
        const subject = subjects.find(({ plugin }) => plugin.id === call.plugin);
        const judgedCall = judgeCall(besideFullest(evidence, fullest), subject);
        judged.set(call, judgedCall);
        this.onAttempt?.(call, judgedCall, this.tallies.of(call.plugin, call.tool));
        // It counts at once, so that the tool is not called again.
        if (evidence.disruption) this.tallies.add(judgedCall);
      }
    };
    const turns = intoTurns(attempts);
    for (let turn = turns.shift(); turn; turn = turns.shift()) {
      const due = turn.filter((call) => this.#isSafe(call));
      if (due.length > 0) turns.unshift(...(await this.#runTurn(due, form, judge)));
    }
    return judged;
  }

  /** Gives the turns that must be run again. */
  async #runTurn(planned: Attempt[], form: Form, judge: Judge): Promise<Attempt[][]> {
    const { calls, end } = await tryTurn(this.stack, planned, form);
    const outdated = this.stack.gateway.tap.runs().find((run) => !this.#isCurrent(run));
    if (outdated) throw new KitError(`The gateway ran ${outdated.tool} from an earlier copy of ${outdated.plugin}.`);
    this.#hasHungCall ||= end.kind === "hung";
    const pairs = planned.map((call) => ({ call, evidence: calls.find(({ tool }) => tool === call.tool) }));
    if (end.kind === "replied") {
      if (pairs.some(({ evidence }) => !evidence))
        throw new KitError(`The turn ended before the model was asked. ${describeEnd(end)}`);
      judge(pairs);
      return [];
    }

    const blamed = pairs.filter(({ evidence }) => evidence?.disruption);
    judge(blamed);
    const rest = pairs.filter((pair) => !blamed.includes(pair)).map(({ call }) => call);
    const isDown = end.kind === "gateway-ended" || (end.kind === "hung" && end.frozen);
    const fatal = end.kind === "gateway-ended" ? end.fatal : undefined;
    const culprits = isDown && blamed.length === 0 ? this.#blameOutsideTurn(fatal, form) : undefined;
    const running = pairs.filter(({ evidence }) => evidence?.executions?.length);
    if (blamed.length > 0 || culprits) {
      if (isDown) await this.replaceGateway(culprits);
      return [rest];
    }

    // Nothing says which call it was, so each gets a turn of its own, and is blamed only if it happens again there.
    if (running.length === 0) throw new KitError(describeEnd(end));
    const [only] = pairs;
    const confirmed = pairs.length === 1 && only?.evidence && this.#suspects.has(only.call);
    for (const { call } of running) this.#suspects.add(call);
    const cause = shorten(headlineOf(describeEnd(end)), 300);
    if (confirmed && only.evidence) {
      const disruption =
        end.kind === "hung"
          ? { kind: "hung" as const, afterMs: end.afterMs }
          : isDown
            ? { kind: "host-crashed" as const, detail: cause }
            : undefined;
      const model = { ...only.evidence.model, offered: true, result: undefined };
      judge([{ call: only.call, evidence: { ...only.evidence, model, disruption } }]);
    } else {
      say(`${cause} Its calls are made again, one at a time.`);
    }
    if (isDown) await this.replaceGateway();
    return confirmed ? [] : rest.map((call) => [call]);
  }

  /** Blames an earlier call's timer, or a plugin's own background work. Gives the plugins to leave out from now on. */
  #blameOutsideTurn(fatal: { work: Work; detail: string } | undefined, form: Form): PluginEvidence[] | undefined {
    const { gateway } = this.stack;
    if (fatal && !this.#isCurrent(fatal.work)) return [];
    if (fatal?.work.call) {
      const tally = this.tallies.of(fatal.work.plugin, fatal.work.call.tool);
      // If it happens again with the tool left alone, the whole plugin has to go.
      if (!tally.hasCrashedHost()) {
        tally.lateCrash = { detail: fatal.detail, form };
        return [];
      }
    }
    const culprits = culpritsIn(gateway);
    return culprits.length > 0 ? culprits : undefined;
  }

  #isSafe({ plugin, tool }: Attempt): boolean {
    const tally = this.tallies.of(plugin, tool);
    return (
      !tally.findings.has("tool-hung") &&
      !tally.hasCrashedHost() &&
      !this.stack.excluded.some(({ id }) => id === plugin)
    );
  }

  /** Whether a staged copy is the one under test. The timers of an earlier one can outlive it. */
  #isCurrent({ instance }: { instance: string }): boolean {
    return this.stack.gateway.staged.some(
      (copy) => copy.instance === instance && this.admitted().includes(copy.source),
    );
  }
}
