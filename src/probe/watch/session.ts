import { toolNames } from "../../diagnosis/plugin/subject.ts";
import { isResponsive } from "../../openclaw/client.ts";
import { groupsWithoutSlotRivals } from "../../openclaw/plugins/slots.ts";
import type { PluginSource } from "../../openclaw/plugins/source.ts";
import type { RunReport } from "../../report/schema.ts";
import { printable } from "../../report/text.ts";
import { type Backing, startBacking } from "../../stack/backing.ts";
import type { Settings } from "../../settings/load.ts";
import { KitError } from "../../system/errors.ts";
import { step } from "../../system/progress.ts";
import { quoted, unique } from "../../system/values.ts";
import { type CheckPlan, Checkup } from "../check/checkup.ts";
import { type Claim, withRivals } from "./rivals.ts";
import { swapCopies } from "./swap.ts";

/** Node never unloads a module, and the audit log and the host's sessions only grow, so all is then started afresh. */
const ROUNDS_PER_START = 50;

/** Why these plugins cannot be in one gateway, if they cannot. */
export function clashAmong(plugins: PluginSource[]): string | undefined {
  const loadable = plugins.filter(({ failure }) => !failure);
  const [, [rival] = []] = groupsWithoutSlotRivals(loadable.map((source) => ({ source })));
  if (rival)
    return `--watch keeps one gateway, which loads only one plugin of the kind ${quoted(rival.source.manifest?.kind ?? [])}. Watch ${rival.source.id} on its own.`;
  const twin = plugins.find((plugin) => plugins.find(({ id }) => id === plugin.id) !== plugin);
  return twin && `Two plugins have the id "${twin.id}".`;
}

/** A checkup that follows plugins as they change. After an error it starts afresh. */
export class WatchSession {
  readonly #settings: Settings;
  readonly #plan: Omit<CheckPlan, "backing" | "plugins">;
  #backing: Backing | undefined;
  #checkup: Checkup | undefined;
  #plugins: PluginSource[] = [];
  #rounds = 0;
  #preparation: Promise<void> | undefined;

  constructor(settings: Settings, plan: Omit<CheckPlan, "backing" | "plugins">) {
    this.#settings = settings;
    this.#plan = plan;
  }

  /** A plugin that is the same object as last time keeps its verdicts. Gives nothing once `isOvertaken`. */
  async check(plugins: PluginSource[], isOvertaken: () => boolean): Promise<RunReport | undefined> {
    const clash = clashAmong(plugins);
    if (clash) throw new KitError(clash);
    await this.#preparation;
    const changed = [...this.#plugins, ...plugins].filter(
      (plugin) => !(plugins.includes(plugin) && this.#plugins.includes(plugin)),
    );
    this.#plugins = plugins;
    this.#rounds += 1;
    try {
      if (this.#checkup) await this.#update(this.#checkup, unique(changed.map(({ id }) => id)));
      const checkup = this.#checkup ?? (await this.#start());
      if (isOvertaken()) return undefined;
      await checkup.callEveryTool();
      return checkup.report();
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  /** Uses the time until the next save to replace what is used up. */
  prepare(): void {
    const checkup = this.#checkup;
    if (!checkup || checkup.hasNewCrash() || (this.#rounds < ROUNDS_PER_START && !checkup.isGatewaySpent())) return;
    const replace = async (): Promise<unknown> => {
      if (this.#rounds < ROUNDS_PER_START) return checkup.replaceGateway();
      await this.stop();
      return this.#start();
    };
    this.#preparation = replace()
      // The next round starts afresh, and reports the trouble if it lasts.
      .catch(() => this.stop())
      .then(() => void (this.#preparation = undefined));
  }

  /** Whether a plugin's code has ended the gateway since the last round. */
  hasCrashed(): boolean {
    return !this.#preparation && this.#checkup?.hasNewCrash() === true;
  }

  async stop(): Promise<void> {
    const parts = [this.#checkup, this.#backing];
    this.#checkup = this.#backing = undefined;
    for (const part of parts) await part?.stop();
  }

  async #start(): Promise<Checkup> {
    this.#rounds = 0;
    const backing = (this.#backing = await startBacking(this.#settings, Object.keys(this.#settings.services)));
    return (this.#checkup = await Checkup.start({ ...this.#plan, backing, plugins: this.#plugins }));
  }

  async #update(checkup: Checkup, changed: string[]): Promise<void> {
    checkup.blameNewCrash();
    // A boot goes on past a plugin that does not load, but a reload is all or nothing.
    const { gateway, excluded } = checkup.stack;
    const admitted = checkup.admitted().map(({ id }) => id);
    excluded.push(...gateway.plugins().filter(({ id, failure }) => failure && admitted.includes(id)));

    const declared = this.#plugins.map(({ id, manifest }) => ({ id, tools: manifest?.contracts?.tools ?? [] }));
    const affected = withRivals(changed, [...claimsIn(checkup), ...declared]);
    checkup.replan(this.#plugins, affected);
    await loadPending(checkup);
    // Some releases also dispatch what a manifest does not declare, and that shows only now.
    if (this.#plan.host.release.dropsUndeclaredTools) return;
    const loaded = checkup.admitted().map(({ id }) => id);
    const rivals = withRivals(affected, claimsIn(checkup)).filter((id) => loaded.includes(id));
    checkup.replan(this.#plugins, rivals);
  }
}

/** Gets new copies of the pending plugins into the gateway, leaving out those that will not load. */
async function loadPending(checkup: Checkup): Promise<void> {
  for (let pending = checkup.pending(); pending.length > 0; pending = checkup.pending()) {
    const { stack } = checkup;
    const canReload =
      stack.gateway.release.reloadsPlugins && !checkup.isGatewaySpent() && (await isResponsive(stack.gateway));
    const title = `Reloading ${pending.map(({ id }) => id).join(", ")}`;
    const swap = canReload
      ? await step(printable(title), () => swapCopies(stack, checkup.admitted(), pending))
      : "unclear";
    if (swap === "loaded") return;
    if (swap === "unclear") return checkup.replaceGateway();
    stack.excluded.push(...swap.culprits);
  }
}

function claimsIn(checkup: Checkup): Claim[] {
  return checkup.subjects().map(({ plugin }) => ({ id: plugin.id, tools: toolNames(plugin) }));
}
