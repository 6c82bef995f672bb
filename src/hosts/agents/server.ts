import type { Omitting } from "../../evidence/cause.ts";
import type { PluginEvidence, PluginFailure } from "../../evidence/plugin.ts";
import type { NativeTool } from "../../model/agent-api.ts";
import { valueAt } from "../../system/values.ts";
import { ProxiedServer } from "../servers/server.ts";
import type { ListedServer } from "../servers/source.ts";
import { invalidityOf, listedTools } from "../servers/tools.ts";
import type { HostEvidence, ModelCall, SessionPlan } from "../session.ts";
import { fullName, lettersOf, type ListedTool } from "./names.ts";

/** One server behind an agent. That a tool is lost is for the agent's request to show, and this only explains it. */
export class AgentServer extends ProxiedServer {
  /** Its name in the agent's config. */
  readonly key: string;

  constructor(source: ListedServer, key: string, plan: SessionPlan) {
    super(source, new Map(listedTools(source.server.listing).map(({ name }) => [name, `${key}__${name}`])), plan);
    this.key = key;
    this.witness.softensFailures = false;
  }

  tools(): ListedTool[] {
    return [...this.ownNames].map(([name, ownName]) => {
      const description = this.#fieldOf(ownName, "description");
      return { name, ownName, server: this.key, description: typeof description === "string" ? description : "" };
    });
  }

  /** Most agents do not start a server again that has ended. */
  isDown(): boolean {
    const hasEnded = this.proxy.trouble !== undefined && this.proxy.settledStarts !== undefined;
    const wasEnded = this.witness.calls.some((call) => call.wasHeldUp || call.disruption?.kind === "server-ended");
    return this.#offered().length > 0 && (hasEnded || wasEnded);
  }

  override observe(call: ModelCall): Partial<HostEvidence> {
    const seen = super.observe(call);
    // Some agents take a result that the protocol's own library rejects.
    for (const { outcome } of call.result?.isHostError ? [] : (seen.executions ?? []))
      if (outcome?.kind === "returned" && outcome.loss && "issue" in outcome.loss) outcome.loss = undefined;
    if (!call.offered || seen.executions?.length) return seen;
    if (seen.wasCutOff || this.isDown()) return { ...seen, wasCutOff: true };
    const isTask = call.result !== undefined && this.#needsTask(this.ownNames.get(call.name));
    return { ...seen, dropped: isTask ? { kind: "task-not-run", tool: call.name } : undefined };
  }

  /** `offered` has the agent's tools by the kit's names. */
  evidenceOn(offered: Map<string, NativeTool>, output: string[]): PluginEvidence {
    const log = output.filter((line) => line.includes(this.key)).slice(0, 5);
    const evidence = this.evidence({ absenceOf: (tool) => this.#absenceOf(tool), failure: this.#failure(), log });
    const own = [...offered].filter(([name]) => this.ownNames.has(name));
    const offeredAs = Object.fromEntries(own.map(([name, tool]) => [name, fullName(tool)]));
    const withOutputSchema = [...this.ownNames].flatMap(([name, tool]) =>
      this.#fieldOf(tool, "outputSchema") ? name : [],
    );
    return { ...evidence, server: evidence.server && { ...evidence.server, offeredAs, withOutputSchema } };
  }

  #absenceOf(tool: string): Omitting {
    const { listing } = this.source.server;
    const offered = this.#offered();
    const firstPage = listedTools({ ...listing, pages: listing.pages.slice(0, 1) }).map(({ name }) => name);
    const visibility = this.#fieldOf(tool, "_meta", "ui", "visibility");
    const other = offered.find((name) => lettersOf(name) === lettersOf(tool));
    if (Array.isArray(visibility) && !visibility.includes("model"))
      return { kind: "unavailable", reason: "It is meant for the server's own app, and not for a model." };
    if (!firstPage.includes(tool) && offered.every((name) => firstPage.includes(name)))
      return { kind: "later-page", tool };
    if (other !== undefined) return { kind: "name-merged", tool, other };
    return { kind: this.#needsTask(tool) ? "needs-task" : "left-out", tool };
  }

  /** Present if the agent offers none of its tools, and not for reasons of their own. */
  #failure(): PluginFailure | undefined {
    if (this.#offered().length > 0 || [...this.ownNames.values()].every((tool) => this.#needsTask(tool)))
      return undefined;
    const { pages, transport } = this.source.server.listing;
    const detail =
      this.proxy.trouble ?? `it lists its tools to the kit over ${transport}, and the model is offered none`;
    return { kind: "not-loaded", detail, cause: { kind: "lost-by-agent" }, ...pages.map(invalidityOf).find(Boolean) };
  }

  /** By their own names. */
  #offered(): string[] {
    return [...this.ownNames].flatMap(([name, own]) => (this.offers.get(name)?.offered ? own : []));
  }

  #needsTask(tool: string | undefined): boolean {
    return this.#fieldOf(tool, "execution", "taskSupport") === "required";
  }

  #fieldOf(tool: string | undefined, ...path: string[]): unknown {
    return valueAt(
      listedTools(this.source.server.listing).find(({ name }) => name === tool),
      path,
    );
  }
}
