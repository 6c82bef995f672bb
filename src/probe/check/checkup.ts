import { judgeCall } from "../../diagnosis/judge-call.ts";
import type { Rules } from "../../diagnosis/account/observed.ts";
import type { Subject } from "../../diagnosis/plugin/subject.ts";
import { Tallies } from "../../diagnosis/tally.ts";
import type { CallEvidence } from "../../evidence/call.ts";
import type { Form } from "../../evidence/forms.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import type { OwnedGateway } from "../../openclaw/owned-gateway.ts";
import { evidenceAtRest } from "../../openclaw/plugins/evidence.ts";
import type { PluginSource } from "../../openclaw/plugins/source.ts";
import type { Work } from "../../openclaw/tap/events.ts";
import type { RunReport } from "../../report/schema.ts";
import type { Stack } from "../../stack/stack.ts";
import { headlineOf, KitError } from "../../system/errors.ts";
import { say, step } from "../../system/progress.ts";
import { count, shorten } from "../../system/values.ts";
import { type BootPlan, bootStack } from "../boot.ts";
import { useForm } from "../change.ts";
import { culpritsIn } from "../culprits.ts";
import { inOrderOf, reportRun, subjectsOf } from "../judging.ts";
import { describeEnd, endOfGateway, type TurnEnd } from "../supervise.ts";
import { runTurn } from "../turn.ts";
import { type Audience, firstCalls, furtherCalls, intoTurns, type PlannedCall } from "./plan.ts";

/** Calls every tool of some plugins on one release, and replaces the gateway whenever one of them takes it down. */
export class Checkup {
  stack: Stack<OwnedGateway>;
  audience: Audience | undefined;
  readonly tallies = new Tallies();
  #plan: BootPlan;
  /** A call that never ended keeps the host from replacing its plugin. */
  #hasHungCall = false;
  #isCrashBlamed = false;
  /** For each plugin whose calls were planned, why some of its tools got none. */
  readonly #uncallable = new Map<string, Map<string, string>>();
  /** Calls that were running when the gateway went down with no word of why. */
  readonly #suspects = new Set<PlannedCall>();

  static async start(plan: BootPlan): Promise<Checkup> {
    return new Checkup(plan, await bootStack(plan));
  }

  private constructor(plan: BootPlan, stack: Stack<OwnedGateway>) {
    this.#plan = plan;
    this.stack = stack;
  }

  subjects(): Subject[] {
    const { plugins } = this.#plan;
    return inOrderOf(plugins, subjectsOf(this.stack, false))
      .filter(({ plugin }) => plugins.some(({ id }) => id === plugin.id))
      .map((subject) => ({ ...subject, plugin: this.audience?.review(subject.plugin) ?? subject.plugin }));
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
    this.#plan = { ...this.#plan, plugins };
    for (const id of changed) {
      this.tallies.forget(id);
      this.#uncallable.delete(id);
    }
    const rejected = plugins
      .filter(({ id, failure }) => failure && changed.includes(id))
      .map((source) => evidenceAtRest(source, this.#plan.backing.pluginConfig[source.id]));
    this.stack.excluded = [...this.stack.excluded.filter(({ id }) => !changed.includes(id)), ...rejected];
  }

  async callEveryTool(): Promise<void> {
    const {
      backing: { settings },
      forms,
    } = this.#plan;
    const pending = this.pending().map(({ id }) => id);
    if (pending.length === 0) return;
    const calls = this.subjects()
      .filter(({ plugin }) => pending.includes(plugin.id))
      .flatMap((subject) => {
        const uncallable = new Map<string, string>();
        this.#uncallable.set(subject.plugin.id, uncallable);
        return firstCalls(subject, settings, uncallable);
      })
      .flatMap((call) => this.audience?.callers(call.plugin, call.tool).map((agent) => ({ ...call, agent })) ?? call);
    for (const form of forms) {
      await step(
        `Calling ${count(new Set(calls.map(({ tool }) => tool)).size, "tool")}${forms.length > 1 ? ` as ${form}` : ""}`,
        async () => {
          await this.#call(calls, form);
          await this.#call(
            calls.flatMap((call) => furtherCalls(call, this.tallies.of(call.plugin, call.tool), settings)),
            form,
          );
        },
      );
    }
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
    await gateway.stop();
    const stack = await bootStack({
      ...this.#plan,
      setup: { ...this.#plan.setup, operator: gateway.setup.operator },
      plugins: this.admitted(),
    });
    this.stack = { ...stack, excluded: [...excluded, ...stack.excluded] };
    this.#hasHungCall = this.#isCrashBlamed = false;
    gateway.removeFiles();
  }

  stop(): Promise<void> {
    return this.stack.gateway.stop();
  }

  async #call(calls: PlannedCall[], form: Form): Promise<void> {
    const turns = intoTurns(calls);
    for (let turn = turns.shift(); turn; turn = turns.shift()) {
      const due = turn.filter((call) => this.#isSafe(call));
      if (due.length > 0) turns.unshift(...(await this.#runTurn(due, form)));
    }
  }

  /** Gives the turns that must be run again. */
  async #runTurn(planned: PlannedCall[], form: Form): Promise<PlannedCall[][]> {
    const { calls, end } = await this.#tryTurn(planned, form);
    const outdated = this.stack.gateway.tap.runs().find((run) => !this.#isCurrent(run));
    if (outdated) throw new KitError(`The gateway ran ${outdated.tool} from an earlier copy of ${outdated.plugin}.`);
    this.#hasHungCall ||= end.kind === "hung";
    const pairs = planned.map((call) => ({ call, evidence: calls.find(({ tool }) => tool === call.tool) }));
    if (end.kind === "replied") {
      if (pairs.some(({ evidence }) => !evidence))
        throw new KitError(`The turn ended before the model was asked. ${describeEnd(end)}`);
      this.#judge(pairs);
      return [];
    }

    const blamed = pairs.filter(({ evidence }) => evidence?.disruption);
    this.#judge(blamed);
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
      this.#judge([{ call: only.call, evidence: { ...only.evidence, model, disruption } }]);
    } else {
      say(`${cause} Its calls are made again, one at a time.`);
    }
    if (isDown) await this.replaceGateway();
    return confirmed ? [] : rest.map((call) => [call]);
  }

  /** The gateway can also go down just after its reply, while the audit rows are fetched. */
  async #tryTurn(planned: PlannedCall[], form: Form): Promise<{ calls: CallEvidence[]; end: TurnEnd }> {
    try {
      await useForm(this.stack, form);
      return await runTurn(this.stack, {
        form,
        calls: planned.map(({ tool, args }) => ({ tool, args })),
        agent: planned[0]?.agent,
        invented: true,
      });
    } catch (error) {
      const end = await endOfGateway(this.stack.gateway, true);
      if (end?.fatal) return { calls: [], end };
      throw error;
    }
  }

  #judge(pairs: { call: PlannedCall; evidence: CallEvidence | undefined }[]): void {
    const subjects = this.subjects();
    for (const { call, evidence } of pairs) {
      if (evidence)
        this.tallies.add(
          judgeCall(
            evidence,
            subjects.find(({ plugin }) => plugin.id === call.plugin),
          ),
        );
    }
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

  #isSafe({ plugin, tool }: PlannedCall): boolean {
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
