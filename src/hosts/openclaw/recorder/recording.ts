import { randomUUID } from "node:crypto";
import { auditLogOn, type Entry, type Query } from "../../../audit/log.ts";
import { runIdIn } from "../../../audit/run-mark.ts";
import { migrationSql } from "../../../audit/schema.ts";
import { connectServer } from "../../../audit/server.ts";
import { isSecretName, namedSecretsIn } from "../../../evidence/secret-names.ts";
import { Secrets } from "../../../evidence/secrets.ts";
import { messageOf } from "../../../system/errors.ts";
import { isObject } from "../../../system/values.ts";
import { createQueue } from "../../../system/waiting.ts";
import { outerCallId } from "../call-ids.ts";
import type { HostApi, ToolEvent, TurnContext } from "./host-api.ts";
import { hasFailed } from "./outcome.ts";
import type { RunKnowledge } from "./protocol.ts";

const LOOKUP_TOOLS = new Set(["tool_search", "tool_describe"]);
const REMEMBERED = 2000;

/** Turns the host's hooks for a run's calls into entries, in order, without ever holding a call up. */
export class Recording {
  /** Present where the gateway is somebody else's, and may have real users. */
  readonly #database: Query | undefined;
  /** With no database, the entries wait for the kit, which redacts and stores them. */
  readonly #held: Entry[] = [];
  readonly #queue = createQueue();
  readonly #runs = new Map<string, RunKnowledge>();
  readonly #errors = new Map<string, string>();
  /** Calls of `tool_call` or `exec` that reached a tool, whose own row stands for them. */
  readonly #wrappers = new Map<string, true>();
  #isMigrated = false;

  constructor(databaseUrl: string | undefined) {
    // No time-out: a tool that blocks the gateway's main thread would run any timer out.
    this.#database = databaseUrl ? connectServer(databaseUrl, 0).query : undefined;
  }

  begin(runId: string, knowledge: RunKnowledge): void {
    remember(this.#runs, runId, knowledge);
  }

  async flush(runId: string): Promise<{ error?: string; entries: Entry[] }> {
    await this.#queue(() => Promise.resolve());
    const error = this.#errors.get(runId);
    this.#errors.delete(runId);
    return { error, entries: this.#held.splice(0) };
  }

  hook(hook: "before" | "after", event: ToolEvent, context: TurnContext, api: HostApi): void {
    const { toolName, toolCallId: callId = randomUUID(), runId: turnId = "", params = {} } = event;
    // A real user's session key or call id can look like a run's, so there a run must have made itself known.
    const runId = [context.sessionKey, callId].map(runIdIn).find((id) => id && (this.#runs.has(id) || !this.#database));
    if (!runId) return;

    const outer = outerCallId(callId);
    if (outer) remember(this.#wrappers, `${turnId} ${outer}`, true);
    const wrapsAnother = toolName === "tool_call" || (toolName === "exec" && "code" in params);
    const resumesCode = toolName === "wait" && typeof params.runId === "string" && params.runId.startsWith("cm_");
    if (
      LOOKUP_TOOLS.has(toolName) ||
      resumesCode ||
      (wrapsAnother && (hook === "before" || this.#wrappers.has(`${turnId} ${callId}`)))
    )
      return;

    // A `tool_call` that reached no tool is audited under the name that it asked for.
    const asked = toolName === "tool_call" && typeof params.id === "string";
    const { owners, secrets: told } = this.#runs.get(runId) ?? { owners: {}, secrets: [] };
    const tool = asked ? String(params.id) : ownSpelling(toolName, owners);
    const entry: Entry = { runId, callId, tool, hook };
    if (hook === "after")
      entry.ending = {
        turnId,
        agent: context.agentId ?? null,
        plugin: Object.hasOwn(owners, tool) ? (owners[tool] ?? null) : null,
        outcome: hasFailed(event) ? "failure" : "success",
        durationMs: event.durationMs === undefined ? null : Math.round(event.durationMs),
        arguments: asked && isObject(params.args) ? params.args : params,
        error: event.error ?? null,
      };
    const store = async (): Promise<unknown> => {
      // A copy, since the tool may still change its arguments.
      if (!this.#database) return this.#held.push(JSON.parse(JSON.stringify(entry)) as Entry);
      const secrets = Secrets.of(told);
      // The run knows neither this gateway's own keys nor, when it begins, a probe's.
      secrets.add("gateway", namedSecretsIn({ config: api.config, env: { ...process.env } }));
      secrets.add(`argument ${tool}`, namedSecretsIn(params, isSecretName));
      if (!this.#isMigrated) await this.#database(migrationSql);
      this.#isMigrated = true;
      return auditLogOn(this.#database).append(entry, secrets);
    };
    this.#queue(store).catch((error: unknown) => {
      remember(this.#errors, runId, messageOf(error));
      api.logger.error(`dispatch-probe-recorder lost a row: ${messageOf(error)}`);
    });
  }
}

/** The host gives its hooks a tool's name in lower case. */
function ownSpelling(name: string, owners: RunKnowledge["owners"]): string {
  if (Object.hasOwn(owners, name)) return name;
  return Object.keys(owners).find((known) => known.toLowerCase() === name) ?? name;
}

function remember<Value>(map: Map<string, Value>, key: string, value: Value): void {
  const [oldest] = map.set(key, value).keys();
  if (oldest !== undefined && map.size > REMEMBERED) map.delete(oldest);
}
