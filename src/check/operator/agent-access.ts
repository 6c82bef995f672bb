import { hasRead, isOverData } from "../../rules/absence.ts";
import { isWithheld } from "../../rules/reach.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import type { HidingRule, Reach } from "../../evidence/reach.ts";
import type { Installation, PolicySurvey } from "../../hosts/installation.ts";
import type { PluginConfig } from "../../settings/schema.ts";
import { type JsonObject, unique } from "../../system/values.ts";
import type { AgentAccess } from "../checker.ts";

/** A text in JSON that names a file. */
const PATH = /"((~|\.*)\/[^"]*|[\w/-]+\.(json|pem|key|txt|ya?ml|db))"/;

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
    const detail = excuseFor(plugin, this.#known.replaced.get(id) ?? [], this.#known.settings[id]);
    return detail ? { ...plugin, failure: { kind: "unconfigured", detail } } : plugin;
  }
}

/** How the scratch gateway's placeholders, or the files that it lacks, may have kept a plugin from loading. */
function excuseFor(plugin: PluginEvidence, replaced: string[], settings: JsonObject = {}): string | undefined {
  const { kind, detail = "", thrown, crash } = plugin.failure ?? {};
  if (kind === "rejected") {
    const named = detail.split("; ").map((complaint) => replaced.find((path) => complaint.includes(path)));
    return named.includes(undefined)
      ? undefined
      : `it does not accept a placeholder for its setting ${unique(named).join(", ")}`;
  }
  const paths = Object.keys(settings).filter((name) => PATH.test(JSON.stringify(settings[name]) ?? ""));
  const suspects = [...replaced, ...(crash ? [] : paths)].filter((name) => hasRead(plugin.registration, name));
  const mayBeExcused = thrown && (!crash || isOverData(crash)) && suspects.length > 0;
  return mayBeExcused
    ? `${detail}. A placeholder or a missing file for ${suspects.join(", ")} may be the cause`
    : undefined;
}
