import type { Omitting } from "../../evidence/cause.ts";
import type { PluginEvidence, PluginFailure } from "../../evidence/plugin.ts";
import type { ServerTool } from "../../mcp/listing.ts";
import { type NativeTool, objectsIn } from "../../model/agent-api.ts";
import { ProxiedServer } from "../servers/server.ts";
import type { ListedServer } from "../servers/source.ts";
import { invalidityOf, ownReasonOf } from "../servers/tools.ts";
import type { HostEvidence, ModelCall, SessionPlan } from "../session.ts";
import { fullName, lettersOf, type ListedTool } from "./names.ts";

/** One server behind an agent. That a tool is lost is for the agent's request to show, and this only explains it. */
export class AgentServer extends ProxiedServer {
  /** Its name in the agent's config. */
  readonly key: string;

  constructor(source: ListedServer, key: string, plan: SessionPlan) {
    super(source, (own) => `${key}__${own}`, plan);
    this.key = key;
    this.witness.softensFailures = false;
  }

  listed(): ListedTool[] {
    return [...this.tools].map(([name, { name: ownName, description }]) => ({
      name,
      ownName,
      server: this.key,
      description: typeof description === "string" ? description : "",
    }));
  }

  /** Most agents do not start a server again that has ended. */
  isDown(): boolean {
    const hasEnded = this.proxy.trouble !== undefined && !this.source.runsElsewhere;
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
    const tool = this.tools.get(call.name);
    const isTask = call.result && tool && ownReasonOf(tool)?.kind === "needs-task";
    return { ...seen, dropped: isTask ? { kind: "task-not-run", tool: call.name } : undefined };
  }

  /** `offered` has the agent's tools by the kit's names. */
  evidenceOn(offered: Map<string, NativeTool>, output: string[]): PluginEvidence {
    const evidence = this.evidence(output);
    const own = [...offered].filter(([name]) => this.tools.has(name));
    const offeredAs = Object.fromEntries(own.map(([name, tool]) => [name, fullName(tool)]));
    const withOutputSchema = [...this.tools].flatMap(([name, { outputSchema }]) => (outputSchema ? name : []));
    return { ...evidence, server: evidence.server && { ...evidence.server, offeredAs, withOutputSchema } };
  }

  protected linesIn(output: string[]): string[] {
    return output.filter((line) => line.includes(this.key));
  }

  protected absenceOf(tool: ServerTool): Omitting {
    const [offered, reason] = [this.#offered(), ownReasonOf(tool)];
    const firstPage = objectsIn(this.source.server.listing.pages[0]?.tools);
    const other = offered.find(({ name }) => lettersOf(name) === lettersOf(tool.name))?.name;
    if (reason) return reason;
    if (!firstPage.includes(tool) && offered.every((each) => firstPage.includes(each)))
      return { kind: "later-page", tool: tool.name };
    return other === undefined
      ? { kind: "left-out", tool: tool.name }
      : { kind: "name-merged", tool: tool.name, other };
  }

  protected failure(): PluginFailure {
    const { pages, transport } = this.source.server.listing;
    const detail =
      this.proxy.trouble ?? `it lists its tools to the kit over ${transport}, and the model is offered none`;
    return { kind: "not-loaded", detail, cause: { kind: "lost-by-agent" }, ...pages.map(invalidityOf).find(Boolean) };
  }

  #offered(): ServerTool[] {
    return [...this.tools].flatMap(([name, tool]) => (this.offers.get(name)?.offered ? [tool] : []));
  }
}
