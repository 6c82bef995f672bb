import { relative } from "node:path";
import type { Tally } from "../../diagnosis/tally.ts";
import type { SentRequest } from "../../evidence/call.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import { offeredName } from "../../evidence/subject.ts";
import type { Session } from "../../hosts/session.ts";
import type { Checker } from "../../check/checker.ts";
import { callEveryTool } from "../../check/every-tool.ts";
import type { PluginReport, RunReport } from "../../report/schema.ts";
import type { CheckRequest } from "../../check/request.ts";
import { draftProject, type MadeCall, type ProjectDraft } from "./draft.ts";

/** Checks the plugins, and drafts a project from the calls that were made on the settings that served each best. */
export async function observe(
  checker: Checker,
  { settings, plugins, host }: CheckRequest,
): Promise<{ run: RunReport; project: ProjectDraft }> {
  const attempts: (MadeCall & { tally: Tally })[] = [];
  const background = new Map<Session, SentRequest[]>();
  checker.onAttempt = (planned, judged, tally) => {
    if (planned.repeats || planned.purpose) return;
    attempts.push({ planned, judged, tally });
    // A session that is replaced takes its tap's file with it.
    const { session } = checker.stack;
    background.set(session, session.backgroundRequests?.() ?? []);
  };
  await callEveryTool(checker);
  // The requests of handlers count as such.
  background.set(checker.stack.session, checker.stack.session.backgroundRequests?.() ?? []);
  await checker.stack.session.handlers?.shutDown();
  const run = checker.report();
  const subjects = checker.subjects();
  const { resources } = checker.stack;
  const project = draftProject({
    plugins: run.plugins.map((report) => {
      const source = plugins.find(({ id }) => id === report.id);
      const plugin = subjects.find((subject) => subject.plugin.id === report.id)?.plugin;
      return {
        report: underKitNames(report, plugin),
        folder: relative(".", source?.folder ?? ".") || ".",
        madeUp: plugin?.madeUp,
        handlers: plugin?.handlers,
        command: source && host.kind.valuesOf?.(source).server?.command,
      };
    }),
    calls: attempts.filter(({ planned, tally }) => tally === checker.tallies.of(planned.plugin, planned.tool)),
    background: [...background.values()].flat(),
    workspace: resources.workspace,
    secrets: resources.secrets,
    services: Object.keys(settings.services),
  });
  return { run, project };
}

/** An agent's own name for a server's tool would suit no other host. */
function underKitNames(report: PluginReport, plugin: PluginEvidence | undefined): PluginReport {
  if (!plugin?.server) return report;
  return { ...report, tools: report.tools.map((tool) => ({ ...tool, offeredAs: offeredName([plugin], tool.name) })) };
}
