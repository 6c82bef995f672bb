import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { type App, appAgent } from "../../../settings/app.ts";
import type { AgentPolicies } from "../../../settings/schema.ts";
import { KitError, messageOf, UsageError } from "../../../system/errors.ts";
import { patternOf, quoted, unique } from "../../../system/values.ts";
import { createQueue } from "../../../system/waiting.ts";
import type { Configuring, Grant } from "../../extras.ts";
import type { Plugin } from "../../plugin.ts";
import type { SessionPlan, Setup } from "../../session.ts";
import { askApp } from "./ask.ts";

/** The app's agents, which a run finds or makes once each, and leaves as it found them. */
export class AppAgents implements Configuring {
  setup: Setup;
  readonly known = new Map<string, Grant & { id: string; tools: string[] }>();
  readonly #app: App;
  readonly #plan: SessionPlan;
  /** The latest first. */
  readonly #made: { name: string; undo: () => unknown }[] = [];
  /** What is under way when the run is interrupted must be taken back too. */
  readonly #queue = createQueue();
  #isOver = false;

  constructor(app: App, plan: SessionPlan) {
    [this.#app, this.#plan, this.setup] = [app, plan, plan.setup];
  }

  async change(setup: Setup): Promise<boolean> {
    if (!isDeepStrictEqual(setup.pluginConfig, this.setup.pluginConfig))
      throw new UsageError("An app writes the settings of its plugins itself, so change them through the app.");
    const madeBefore = this.#made.length;
    for (const [name, policy] of Object.entries(setup.agents)) {
      // With no `ensureAgent`, only a test that has changed a policy can have made a grant.
      const isGranted = this.#app.ensureAgent !== undefined || !isDeepStrictEqual(policy, this.setup.agents[name]);
      if (isGranted) await this.#queue(() => this.#grant(name, toolsUnder(policy, this.#plan.plugins)));
    }
    this.setup = setup;
    return this.#made.length > madeBefore;
  }

  takeBack(): Promise<void> {
    this.#isOver = true;
    return this.#queue(async () => {
      const left: string[] = [];
      for (const { name, undo } of this.#made.splice(0)) {
        await askApp(this.#plan.run.settings, "undo", z.unknown(), undo).catch((error: unknown) =>
          left.push(`The app still has what this run made for the agent ${quoted([name])}. ${messageOf(error)}`),
        );
      }
      if (left.length > 0) throw new KitError(left.join("\n"));
    });
  }

  async #grant(name: string, tools: string[]): Promise<void> {
    const { settings } = this.#plan.run;
    const earlier = this.known.get(name)?.tools;
    if (this.#isOver || isDeepStrictEqual(earlier, tools)) return;
    const { id } = await askApp(settings, "ensureAgent", appAgent, async () => {
      const agent = this.#app.ensureAgent ? await this.#app.ensureAgent(name, [...tools]) : { id: name };
      // At once, so that it is undone even if the rest of the answer is wrong.
      if (typeof agent?.undo === "function") this.#made.unshift({ name, undo: () => agent.undo?.() });
      return agent;
    });
    const awaited = new Map([...(earlier ?? []), ...tools].map((tool) => [tool, tools.includes(tool)]));
    this.known.set(name, { id, tools, awaited, madeAt: Date.now() });
  }
}

/** As in the host's policy, an entry is a tool's name, a pattern with `*`, or a plugin's id. */
export function toolsUnder({ allow = ["*"], deny = [] }: AgentPolicies[string], plugins: Plugin[]): string[] {
  const named = (entry: string): string[] => {
    const pattern = new RegExp(`^${entry.split("*").map(patternOf).join(".*")}$`);
    const found = plugins.flatMap(({ id, declaredTools = [] }) =>
      declaredTools.filter((tool) => id === entry || pattern.test(tool)),
    );
    return found.length > 0 || entry.includes("*") || plugins.some(({ id }) => id === entry) ? found : [entry];
  };
  return unique(allow.flatMap(named)).filter((tool) => !deny.flatMap(named).includes(tool));
}
