import { randomUUID } from "node:crypto";
import { type AuditLog, openAuditLog } from "../../../audit/log.ts";
import { isSecretName, redactArguments, redactText, secretsIn } from "../../../evidence/secrets.ts";
import { messageOf } from "../../../system/errors.ts";
import { isObject } from "../../../system/values.ts";
import { createQueue } from "../../../system/waiting.ts";
import { outerCallId, runIdIn } from "../call-ids.ts";
import type { HostApi, ToolEvent, TurnContext } from "./host-api.ts";
import { hasFailed } from "./outcome.ts";
import type { RunKnowledge } from "./protocol.ts";

/** The run id of calls that no probe made. */
const NO_RUN = "none";
const LOOKUP_TOOLS = new Set(["tool_search", "tool_describe"]);
const MAX_ERROR_LENGTH = 2000;
const REMEMBERED = 2000;

/** Turns the host's hooks into rows, in order, without ever holding a call up. */
export class Recording {
  readonly #log: AuditLog;
  readonly #queue = createQueue();
  readonly #runs = new Map<string, RunKnowledge>();
  readonly #errors = new Map<string, string>();
  /** Calls of `tool_call` or `exec` that reached a tool, whose own row stands for them. */
  readonly #wrappers = new Map<string, true>();
  #migrated = false;

  constructor(databaseUrl: string) {
    this.#log = openAuditLog(databaseUrl, 0);
  }

  begin(runId: string, knowledge: RunKnowledge): void {
    remember(this.#runs, runId, knowledge);
  }

  async flush(runId: string): Promise<string | undefined> {
    await this.#queue(() => Promise.resolve());
    const error = this.#errors.get(runId);
    this.#errors.delete(runId);
    return error;
  }

  hook(hook: "before" | "after", event: ToolEvent, context: TurnContext, api: HostApi): void {
    const { toolName, toolCallId: callId = randomUUID(), runId: turnId = "", params = {} } = event;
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
    const runId = runIdIn(context.sessionKey) ?? runIdIn(callId) ?? NO_RUN;
    const { owners, secrets: told } = this.#runs.get(runId) ?? { owners: {}, secrets: [] };
    const tool = asked ? String(params.id) : ownSpelling(toolName, owners);
    this.#write(runId, api, () => this.#log.appendHook({ runId, callId, tool, hook }));
    if (hook === "before") return;

    const secrets = [
      ...told,
      ...secretsIn(api.config),
      ...secretsIn({ ...process.env }),
      ...secretsIn(params, isSecretName),
    ];
    const row = {
      runId,
      turnId,
      callId,
      agent: context.agentId ?? null,
      plugin: Object.hasOwn(owners, tool) ? (owners[tool] ?? null) : null,
      eventType: `tool.${tool}`,
      outcome: hasFailed(event) ? ("failure" as const) : ("success" as const),
      durationMs: event.durationMs === undefined ? null : Math.round(event.durationMs),
      arguments: redactArguments(asked && isObject(params.args) ? params.args : params, secrets),
      error: event.error === undefined ? null : redactText(event.error, secrets).slice(0, MAX_ERROR_LENGTH),
    };
    this.#write(runId, api, () => this.#log.append(row));
  }

  #write(runId: string, api: HostApi, write: () => Promise<void>): void {
    this.#queue(async () => {
      if (!this.#migrated) await this.#log.migrate();
      this.#migrated = true;
      await write();
    }).catch((error: unknown) => {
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
