import type { CallEvidence } from "../../evidence/call.ts";
import { quoted } from "../../system/values.ts";
import { type Finding, finding } from "../finding.ts";
import { factoryOf } from "../plugin/factories.ts";
import type { Subject } from "../plugin/subject.ts";

export function notOffered(subject: Subject, { tool, agent }: CallEvidence): Finding {
  const { host, plugin } = subject;
  const factory = factoryOf(subject, tool);
  const start = `${host.label} did not offer ${quoted([tool])} to the agent ${quoted([agent])}`;
  if (factory?.outcome === "nothing" || factory?.outcome === "threw") {
    return finding("not-offered", {
      message: `${start}: its factory gave it earlier, but ${factory.error ? `threw in this session (${factory.error})` : "not in this session"}.`,
      fix: "return the tool every time that the factory runs; the host calls it for each turn",
    });
  }
  const logged = plugin.log.findLast((line) => host.isToolComplaint(line) && line.split(/[^\w-]+/).includes(tool));
  return finding("not-offered", {
    message: `${start}.${logged ? ` Its log says: ${logged}` : ""}`,
    fix: host.wording.grantTool(tool),
  });
}
