import type { CallRules } from "../../../evidence/call.ts";
import type { Omitting } from "../../../evidence/cause.ts";
import type { PluginFailure } from "../../../evidence/plugin.ts";
import type { ServerTool } from "../../../mcp/listing.ts";
import { shorten } from "../../../system/values.ts";
import { waitUntil } from "../../../system/waiting.ts";
import { ProxiedServer } from "../../servers/server.ts";
import type { HostEvidence, ModelCall } from "../../session.ts";
import { absenceOf, flawOfServer } from "./losses.ts";

const RESTART_DEADLINE_MS = 30_000;
/** The host answers so while it starts a server again. */
const RESTARTING = /server .* is (disconnected|not connected)/;

/** What a gateway makes of one server. */
export class GatewayServer extends ProxiedServer {
  /** In the latest turn the host gave up waiting for its list, which came in time when the kit asked. */
  wasMissed = false;
  readonly #flaw = flawOfServer(this.source.server.listing, this.source.server.entry);
  readonly #failuresSeen = new Set<string>();
  #settledBeforeTurn: number | undefined;

  override start(): Promise<void> {
    return super.start(() => this.#mayStart());
  }

  override beginTurn(rules?: CallRules): void {
    super.beginTurn(rules);
    this.wasMissed = false;
    this.#settledBeforeTurn = this.proxy.settledStarts;
  }

  /** On a busy machine the host's limit can pass while the answer is on its way. */
  endTurn(log: string[]): void {
    const fresh = this.#logged(log).filter((line) => line.includes("failed to start") && !this.#failuresSeen.has(line));
    this.wasMissed = !this.#flaw && fresh.some((line) => /(listing|Request) timed out/.test(line));
    for (const line of fresh) this.#failuresSeen.add(line);
  }

  /** The host fails every call until the new process is up, however long that takes to start. */
  async untilRestarted(calls: ModelCall[]): Promise<void> {
    const before = this.#settledBeforeTurn;
    const isAwaited = calls.some((call) => this.#wasTurnedAway(call, RESTARTING));
    if (before !== undefined && isAwaited)
      await waitUntil(() => this.proxy.settledStarts !== before, { deadlineMs: RESTART_DEADLINE_MS });
  }

  override observe(call: ModelCall): Partial<HostEvidence> {
    const seen = super.observe(call);
    const wasTurnedAway = [RESTARTING, /Connection closed/].some((words) => this.#wasTurnedAway(call, words));
    return { ...seen, wasCutOff: seen.wasCutOff || (!seen.executions?.length && (this.wasMissed || wasTurnedAway)) };
  }

  #wasTurnedAway(call: ModelCall, words: RegExp): boolean {
    return this.tools.has(call.name) && this.callsTo(call).length === 0 && words.test(call.result?.whole ?? "");
  }

  #logged(log: string[]): string[] {
    return log.filter((line) => line.includes(`server "${this.source.server.name}"`));
  }

  /** The host tries a failed server again in every turn. Once the cause is known, that would only start it in vain. */
  #mayStart(): boolean {
    if (this.offers.size > 0) return !this.isLost();
    return !(this.#failuresSeen.size > 0 && (this.#flaw ?? this.proxy.trouble));
  }

  protected linesIn(log: string[]): string[] {
    return this.#logged(log).map((line) => line.replace(/^\S*\d\d:\d\d:\d\d\S* /, ""));
  }

  protected absenceOf(tool: ServerTool): Omitting {
    return absenceOf(tool, this.source.server);
  }

  protected failure(log: string[]): PluginFailure {
    const { trouble, withheldVariables: names } = this.proxy;
    if (this.#flaw) return { kind: "not-loaded", ...this.#flaw };
    if (trouble && names.length > 0) {
      const detail = `OpenClaw does not pass it ${names.join(", ")}, and ${trouble}`;
      return { kind: "not-loaded", detail, cause: { kind: "variables-withheld", names } };
    }
    const detail = trouble ?? shorten(log.at(-1) ?? "it offers none of its tools, and logs nothing", 400);
    return { kind: "not-loaded", detail, cause: { kind: "not-connected" } };
  }
}
