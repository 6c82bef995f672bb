import { rmSync } from "node:fs";
import type { PluginEvidence } from "../evidence/plugin.ts";
import type { Running } from "../hosts/extras.ts";
import type { Plugin } from "../hosts/plugin.ts";
import type { Culprit } from "../hosts/session.ts";
import { printable } from "../report/text.ts";
import { KitError } from "../system/errors.ts";
import { step } from "../system/progress.ts";
import { type Booted, type BootPlan, bootStack, unloadable } from "./boot.ts";
import { useForm } from "./change.ts";
import { callControl } from "./control.ts";
import { assertHealthy } from "./health.ts";
import { setupOf, type Stack } from "./stack.ts";
import { crashedPlugins, endOfSession, isUsable } from "./supervise.ts";
import { runTurn, type Turn, type TurnRequest } from "./turn.ts";

/** Keeps some plugins in a working session of any host, which it reloads or replaces as they change or take it down. */
export class Driver implements Stack {
  readonly plan: BootPlan;
  readonly resources: Stack["resources"];
  readonly facts: Stack["facts"];
  readonly forms: Stack["forms"];
  session: Running;
  /** All that are under test. */
  plugins: Plugin[];
  excluded: PluginEvidence[];
  /** The session runs, but cannot be reloaded, as when a call has never ended. */
  isSpoilt = false;
  #folder: string;

  static async start(plan: BootPlan): Promise<Driver> {
    return new Driver(plan, await bootStack(plan));
  }

  constructor(plan: BootPlan, booted: Booted) {
    this.plan = plan;
    this.plugins = plan.plugins;
    ({ resources: this.resources, facts: this.facts, forms: this.forms } = booted);
    ({ session: this.session, excluded: this.excluded, folder: this.#folder } = booted);
  }

  /** The plugins that belong in the session. */
  admitted(): Plugin[] {
    return this.plugins.filter(({ id }) => !this.excluded.some((plugin) => plugin.id === id));
  }

  isSpent(): boolean {
    return this.isSpoilt || this.session.state().phase === "ended";
  }

  async runTurn(request: TurnRequest): Promise<Turn> {
    await useForm(this, request.form);
    const turn = await runTurn(this, request);
    this.isSpoilt ||= turn.end.kind === "hung";
    return turn;
  }

  /** After a request to a handler. It throws if the host is down, and neither that handler nor `blame` explains it. */
  async isDownAfterRequest(hasFailed: boolean, blame?: (culprit: Culprit | undefined) => boolean): Promise<boolean> {
    const ended = await endOfSession(this.session, hasFailed);
    await assertHealthy(this);
    if (!ended && this.session.state().phase !== "stuck") return false;
    if (this.session.handlers?.blameRequest() || blame?.(ended?.culprit)) return true;
    throw new KitError(ended?.error ?? "The host's main thread is blocked.");
  }

  /** Goes on with these plugins, and gives the `changed` ids another chance. The session is left as it is. */
  replan(plugins: Plugin[], changed: string[]): void {
    const fresh = plugins.filter(({ id }) => changed.includes(id));
    this.plugins = plugins;
    this.excluded = [...this.excluded.filter(({ id }) => !changed.includes(id)), ...unloadable(fresh, this.plan)];
  }

  /** A boot goes on past a plugin that does not load, but a reload is all or nothing. */
  excludeUnloaded(): void {
    const admitted = this.admitted().map(({ id }) => id);
    this.excluded.push(...this.session.plugins().filter(({ id, failure }) => failure && admitted.includes(id)));
  }

  /** Has the session load new copies. With "unclear", only a new session can tell what is wrong. */
  async reload(fresh: Plugin[]): Promise<"loaded" | "excluded-one" | "unclear"> {
    const { session } = this;
    const { reload } = session;
    if (!reload || this.isSpoilt || !(await isUsable(session))) return "unclear";
    const ids = fresh.map(({ id }) => id);
    return step(printable(`Reloading ${ids.join(", ")}`), async () => {
      const outcome = await reload(this.admitted(), fresh);
      if (outcome === "applied" && (await this.#hasLoadedAll())) return "loaded";
      const crashed = (): PluginEvidence[] => crashedPlugins(session).filter(({ id }) => ids.includes(id));
      const blamed = typeof outcome === "object" ? [outcome.refused] : crashed();
      if (blamed.length === 0) return "unclear";
      this.excluded.push(...blamed);
      if (typeof outcome === "string") await session.stop();
      return "excluded-one";
    });
  }

  async restart(plugins = this.admitted()): Promise<void> {
    await this.session.stop();
    const { session, excluded, folder } = await bootStack({ ...this.plan, plugins, setup: setupOf(this) });
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 5 });
    this.excluded.push(...excluded);
    this.session = session;
    this.#folder = folder;
    this.isSpoilt = false;
  }

  /** Gets new copies of some plugins into a working session, in the quickest way that the host has. */
  async renew(fresh: Plugin[]): Promise<void> {
    if (fresh.length === 0 && !this.isSpent()) return;
    this.excludeUnloaded();
    this.replan(
      this.plugins.map((old) => fresh.find(({ id }) => id === old.id) ?? old),
      fresh.map(({ id }) => id),
    );
    let outcome = await this.reload(fresh);
    while (outcome === "excluded-one") outcome = await this.reload(fresh);
    if (outcome === "loaded") return;
    this.excluded = [];
    await this.restart();
  }

  stop(): Promise<void> {
    return this.session.stop().finally(() => this.resources.stop());
  }

  /** The control turn also runs the new copies' factories, which shows their tools. */
  async #hasLoadedAll(): Promise<boolean> {
    const { session } = this;
    if (!(await isUsable(session))) return false;
    // A new session meets the same trouble, and reports it, unless it lay with this one.
    const pending = await session.config?.whyPending?.((form) => callControl(this, form)).catch(String);
    return !pending && session.plugins().every(({ failure }) => !failure || failure.kind === "unconfigured");
  }
}
