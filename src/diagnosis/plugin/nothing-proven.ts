import { count, unique } from "../../system/values.ts";
import { type Finding, finding, MAX_FIX_LENGTH } from "../finding.ts";
import { key, settingsHint } from "../settings-hint.ts";
import type { Tally } from "../tally.ts";
import type { Subject } from "./subject.ts";

/** How many names a hint lists of each kind, in the order tried. */
const LIST_LENGTHS = [8, 4, 2, 1];

export function nothingProven({ plugin }: Subject, byTool: Map<string, Tally>): Finding {
  const refused = [...byTool].filter(([, { samples }]) =>
    [...samples.values()].some(({ verdict }) => verdict === "refused"),
  );
  const senders = refused.filter(([, { requests }]) => requests.length > 0).length;
  const why = plugin.failure?.detail ?? (refused.length > 0 ? "every call was refused" : "no tool could be called");

  const hosts = unique([...byTool.values()].flatMap(({ wantedHosts }) => [...wantedHosts]));
  const ownArguments = refused.slice(0, 1).map(([tool]) => `tools: { ${key(tool)}: { args: { … } } }`);
  const fixes = [
    ...LIST_LENGTHS.map((length) => [...settingsHint(plugin, hosts, length), ...ownArguments]),
    settingsHint(plugin, hosts, 1),
  ]
    .filter((hints) => hints.length > 0)
    .map((hints) => `give it what it needs in dispatch-probe.config.ts:  ${hints.join(",  ")}`);
  return finding("nothing-proven", {
    message:
      senders > 0
        ? `No call to ${plugin.id} made the round trip: ${senders} of ${count(byTool.size, "tool")} sent a request, but every call was refused.`
        : `Nothing was proven about ${plugin.id}: ${why.replace(/\.$/, "")}.`,
    fix: fixes.find((fix) => fix.length <= MAX_FIX_LENGTH) ?? fixes.at(-1) ?? "see each tool's note",
    location: plugin.manifest.location,
  });
}
