import { installAll } from "../../engine/boot.ts";
import type { Plugin } from "../../hosts/plugin.ts";
import { type CallAnswer, callOnce, type CallOrder } from "../one-call.ts";
import { type CheckRequest, startChecker } from "../request.ts";
import { toolNames } from "../../evidence/subject.ts";
import { groupsThatFitOneSession } from "../exclusive-kinds.ts";
import type { RunReport } from "../../report/schema.ts";
import { KitError } from "../../system/errors.ts";
import { quoted, unique } from "../../system/values.ts";
import type { Checker } from "../checker.ts";
import { callEveryTool } from "../every-tool.ts";

/** A plugin's id, and the names of its tools before and after a change. */
interface PluginTools {
  id: string;
  tools: string[];
}

/** Node never unloads a module, and the audit log and the host's sessions only grow, so all is then started afresh. */
const ROUNDS_PER_START = 50;

/** Why these plugins cannot be in one session, if they cannot. */
export function clashAmong(plugins: Plugin[]): string | undefined {
  const loadable = plugins.filter(({ failure }) => !failure);
  const [, [rival] = []] = groupsThatFitOneSession(loadable);
  if (rival)
    return `--watch keeps one host running, which loads only one plugin of the kind ${quoted(rival.exclusiveKinds)}. Watch ${rival.id} on its own.`;
  const twin = plugins.find((plugin) => plugins.find(({ id }) => id === plugin.id) !== plugin);
  return twin && `Two plugins have the id "${twin.id}".`;
}

/** A checker that follows plugins as they change. After an error it starts afresh. */
export class Watcher {
  readonly #request: CheckRequest;
  #checker: Checker | undefined;
  #plugins: Plugin[] = [];
  #rounds = 0;
  #preparation: Promise<void> | undefined;

  constructor(request: CheckRequest) {
    this.#request = request;
  }

  /** A plugin that is the same object as last time keeps its verdicts. Gives nothing once `isOvertaken`. */
  async check(plugins: Plugin[], isOvertaken: () => boolean): Promise<RunReport | undefined> {
    const clash = clashAmong(plugins);
    if (clash) throw new KitError(clash);
    await this.#preparation;
    const changed = [...this.#plugins, ...plugins].filter(
      (plugin) => !(plugins.includes(plugin) && this.#plugins.includes(plugin)),
    );
    this.#plugins = plugins;
    this.#rounds += 1;
    try {
      if (this.#checker) await this.#update(this.#checker, unique(changed.map(({ id }) => id)));
      const checker = this.#checker ?? (await this.#start());
      if (isOvertaken()) return undefined;
      await callEveryTool(checker);
      return checker.report();
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  /** Gives nothing if the plugin that has the tool is not in the session, as when it runs on other settings. */
  async call(order: CallOrder): Promise<CallAnswer | undefined> {
    await this.#preparation;
    if (this.#checker?.stack.isSpent()) await this.#checker.replaceSession();
    const answer = this.#checker && (await callOnce(this.#checker, order));
    const isKnown = answer?.tools?.some(({ name }) => name === order.tool);
    return answer?.refusal && isKnown && answer.findings.length === 0 ? undefined : answer;
  }

  /** Uses the time until the next save to replace what is used up. */
  prepare(): void {
    const checker = this.#checker;
    if (!checker || checker.hasNewCrash() || (this.#rounds < ROUNDS_PER_START && !checker.stack.isSpent())) return;
    const replace = async (): Promise<unknown> => {
      if (this.#rounds < ROUNDS_PER_START) return checker.replaceSession();
      await this.stop();
      return this.#start();
    };
    this.#preparation = replace()
      // The next round starts afresh, and reports the trouble if it lasts.
      .catch(() => this.stop())
      .then(() => void (this.#preparation = undefined));
  }

  /** Whether a plugin's code has ended the session since the last round. */
  hasCrashed(): boolean {
    return !this.#preparation && this.#checker?.hasNewCrash() === true;
  }

  async stop(): Promise<void> {
    const checker = this.#checker;
    this.#checker = undefined;
    await checker?.stack.stop();
  }

  async #start(): Promise<Checker> {
    this.#rounds = 0;
    return (this.#checker = await startChecker({ ...this.#request, plugins: this.#plugins }));
  }

  async #update(checker: Checker, changed: string[]): Promise<void> {
    checker.blameNewCrash();
    checker.stack.excludeUnloaded();
    const declared = this.#plugins.map(({ id, declaredTools = [] }) => ({ id, tools: declaredTools }));
    const affected = withSharedNames(changed, [...toolsIn(checker), ...declared]);
    const installed = await installAll(this.#request.release, this.#plugins, checker.stack.resources);
    checker.replan(installed, affected);
    await checker.loadPending();
    // Some releases also dispatch what a manifest does not declare, and that shows only now.
    if (this.#request.release.facts.dropsUndeclaredTools) return;
    const loaded = checker.stack.admitted().map(({ id }) => id);
    const sharing = withSharedNames(affected, toolsIn(checker)).filter((id) => loaded.includes(id));
    checker.replan(installed, sharing);
  }
}

function toolsIn(checker: Checker): PluginTools[] {
  return checker.subjects().map(({ plugin }) => ({ id: plugin.id, tools: toolNames(plugin) }));
}

/** The changed plugins, and those that share a tool name with one: which of them answers to it may have changed. */
export function withSharedNames(changed: string[], plugins: PluginTools[]): string[] {
  const names = new Set(plugins.filter(({ id }) => changed.includes(id)).flatMap(({ tools }) => tools));
  const sharing = plugins.filter(({ id, tools }) => !changed.includes(id) && tools.some((tool) => names.has(tool)));
  return sharing.length === 0
    ? changed
    : withSharedNames(unique([...changed, ...sharing.map(({ id }) => id)]), plugins);
}
