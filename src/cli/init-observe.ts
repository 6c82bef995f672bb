import { relative } from "node:path";
import type { Tally } from "../diagnosis/tally.ts";
import type { SentRequest } from "../evidence/call.ts";
import type { TapReader } from "../openclaw/tap/reader.ts";
import type { Checkup } from "../probe/check/checkup.ts";
import type { RunReport } from "../report/schema.ts";
import type { Examination } from "./examination.ts";
import { takesMockAddress } from "./init-address.ts";
import { draftProject, type MadeCall, type ProjectDraft } from "./init-draft.ts";

/** Checks the plugins, and drafts a project from the calls that were made on the settings that served each best. */
export async function observe(
  checkup: Checkup,
  { settings, targets }: Examination,
): Promise<{ run: RunReport; project: ProjectDraft }> {
  const attempts: (MadeCall & { tally: Tally })[] = [];
  const taps = new Map<TapReader, SentRequest[]>();
  checkup.onAttempt = (planned, judged, tally) => {
    attempts.push({ planned, judged, tally });
    // A gateway that is replaced takes its tap's file with it.
    const { tap } = checkup.stack.gateway;
    taps.set(tap, tap.backgroundRequests());
  };
  await checkup.callEveryTool();
  const run = checkup.report();
  const subjects = checkup.subjects();
  const { backing } = checkup.stack;
  const project = draftProject({
    plugins: run.plugins.map((report) => ({
      report,
      folder: relative(".", targets.find(({ source }) => source.id === report.id)?.source.folder ?? ".") || ".",
      madeUp: subjects.find(({ plugin }) => plugin.id === report.id)?.plugin.madeUp,
    })),
    calls: attempts.filter(({ planned, tally }) => tally === checkup.tallies.of(planned.plugin, planned.tool)),
    background: [...taps.values()].flat(),
    workspace: backing.workspace,
    services: Object.keys(settings.services),
  });
  if (project.mock) project.mock.isAddressed = await takesMockAddress(checkup, project);
  return { run, project };
}
