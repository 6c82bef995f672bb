import { namesMadeUp, TAKES_TEXT_APART } from "../../evidence/made-up.ts";
import { isWithheld } from "../../rules/reach.ts";
import type { PluginEvidence, PluginFailure } from "../../evidence/plugin.ts";
import type { HidingRule, Reach } from "../../evidence/reach.ts";
import type { Installation, PolicySurvey } from "../../hosts/installation.ts";
import type { PluginConfig } from "../../settings/schema.ts";
import { unique } from "../../system/values.ts";
import type { AgentAccess } from "../checker.ts";

interface Known {
  installation: Installation;
  survey: PolicySurvey;
  /** The plugins as they were with no tool policy. Some releases never import one whose tools are all hidden. */
  unrestricted: PluginEvidence[];
  /** The settings that got a placeholder, by plugin. */
  replaced: Map<string, string[]>;
  /** What each plugin got. */
  settings: PluginConfig;
}

/** Who of an operator's agents gets which tool. */
export class OperatorAccess implements AgentAccess {
  readonly #known: Known;

  constructor(known: Known) {
    this.#known = known;
  }

  rulesAgainst(pluginId: string): HidingRule[] {
    const seen = this.#known.unrestricted.find(({ id }) => id === pluginId);
    return seen ? this.#known.installation.rulesAgainst(seen) : [];
  }

  reaches(plugin: string, tool: string): Reach[] {
    const hiddenBy = this.rulesAgainst(plugin);
    return this.#known.installation.agents.map(({ id: agent }) =>
      hiddenBy.length > 0 ? { agent, offered: false, hiddenBy } : this.#known.survey.reach(agent, tool),
    );
  }

  callers(plugin: string, tool: string): string[] {
    const reaches = this.reaches(plugin, tool);
    if (isWithheld(reaches)) return [];
    const offeredTo = reaches.filter(({ offered }) => offered).map(({ agent }) => agent);
    if (offeredTo.length > 0) return offeredTo;
    // The policy is not why it is missing, so a call finds the cause. An agent with no tools may get no turn.
    return [
      [...this.#known.survey.own].find(([, tools]) => tools.length > 0)?.[0] ?? this.#known.installation.controlAgent,
    ];
  }

  review(plugin: PluginEvidence): PluginEvidence {
    const { id, failure, registration } = plugin;
    if (this.rulesAgainst(id).length > 0) return { ...plugin, failure: undefined };
    // In a gateway that has replaced a crashed one, the policy may hide a server's tools from the kit's own look.
    if (plugin.server || (failure?.kind === "not-loaded" && !registration))
      return this.#known.unrestricted.find((earlier) => earlier.id === id) ?? plugin;
    if (failure?.kind !== "rejected" && !(failure?.kind === "not-loaded" && registration)) return plugin;
    const detail = excuseFor(failure, this.#known.replaced.get(id) ?? [], this.#known.settings[id]);
    return detail ? { ...plugin, failure: { kind: "unconfigured", detail } } : plugin;
  }
}

/** How the kit's own changes to a plugin's settings may have kept it from loading. A mere mention of one excuses no crash. */
function excuseFor({ detail, crash }: PluginFailure, replaced: string[], settings: unknown): string | undefined {
  const missing = /\bENOENT\b.*?'(.*?)'/.exec(detail)?.[1];
  const paths = JSON.stringify(settings ?? {}).match(/(?<=")[^"]*[/.][^"]*(?=")/g) ?? [];
  if (missing && paths.some((path) => missing.includes(path.replace(/^(~|\.)\//, ""))))
    return `it reads ${missing}, which the scratch gateway does not have`;
  const placeholders = Object.fromEntries(replaced.map((path) => [path.split(".").at(-1) ?? path, ""]));
  if (crash && crash.kind !== "unparsable") {
    const tookTextApart =
      TAKES_TEXT_APART.test(crash.message) &&
      namesMadeUp(crash.code, { pluginConfig: placeholders, hostConfig: {}, env: {} });
    return tookTextApart ? `it takes apart a placeholder for one of its settings: ${crash.message}` : undefined;
  }
  const named = detail
    .split("; ")
    .map((complaint) => replaced.find((path) => (complaint + (crash?.code ?? "")).includes(path)));
  return named.includes(undefined)
    ? undefined
    : `it does not accept a placeholder for its setting ${unique(named).join(", ")}`;
}
