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

/**
 * Who of an operator's agents gets which tool. `unrestricted` are the plugins as they were with no tool policy, since
 * some releases never import one whose tools are all hidden. `settings` are what each plugin got.
 */
export function operatorAccess(
  installation: Installation,
  survey: PolicySurvey,
  unrestricted: PluginEvidence[],
  settings: PluginConfig,
): AgentAccess & { reaches: (plugin: string, tool: string) => Reach[] } {
  const rulesAgainst = (plugin: string): HidingRule[] => {
    const seen = unrestricted.find(({ id }) => id === plugin);
    return seen ? installation.rulesAgainst(seen) : [];
  };
  const reaches = (plugin: string, tool: string): Reach[] => {
    const hiddenBy = rulesAgainst(plugin);
    return installation.agents.map(({ id: agent }) =>
      hiddenBy.length > 0 ? { agent, offered: false, hiddenBy } : survey.reach(agent, tool),
    );
  };
  return {
    reaches,

    callers(plugin, tool) {
      const all = reaches(plugin, tool);
      if (isWithheld(all)) return [];
      const offeredTo = all.filter(({ offered }) => offered).map(({ agent }) => agent);
      if (offeredTo.length > 0) return offeredTo;
      // The policy is not why it is missing, so a call finds the cause. An agent with no tools may get no turn.
      return [[...survey.own].find(([, tools]) => tools.length > 0)?.[0] ?? installation.controlAgent];
    },

    review(plugin) {
      const { id, failure, registration } = plugin;
      if (rulesAgainst(id).length > 0) return { ...plugin, failure: undefined };
      // In a gateway that has replaced a crashed one, the policy may hide a server's tools from the kit's own look.
      if (plugin.server || (failure?.kind === "not-loaded" && !registration))
        return unrestricted.find((earlier) => earlier.id === id) ?? plugin;
      const detail = excuseFor(plugin, installation.replaced.get(id) ?? [], settings[id]);
      return detail ? { ...plugin, failure: { kind: "unconfigured", detail } } : plugin;
    },
  };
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
