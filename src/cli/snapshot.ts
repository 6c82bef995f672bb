import { checkPlugins, type CheckRequest } from "../check/request.ts";
import { redactRecord } from "../evidence/secrets.ts";
import type { RunReport } from "../report/schema.ts";
import { readSnapshot, SNAPSHOT_FILE, writeSnapshot } from "../report/snapshot/file.ts";
import { listed, printable } from "../report/text.ts";
import { say } from "../system/progress.ts";

/** 491 days, 12 hours and 7 minutes, by which the year, the month, the day, the weekday and the time all differ. */
export const CLOCK_SHIFT_MS = ((491 * 24 + 12) * 60 + 7) * 60_000 + 23_456;

/** Writes the snapshot from these runs, and from one more on each host that shows what differs from run to run. */
export async function updateSnapshot(
  requests: CheckRequest[],
  runs: RunReport[],
  isWhole: boolean,
  openapi?: string[],
): Promise<void> {
  const again: RunReport[] = [];
  say("Checking again on another day, to find what differs from run to run.");
  for (const request of requests.filter((each) => each === requests.find(({ host }) => host === each.host))) {
    const environment = { ...request.settings.environment, DISPATCH_PROBE_CLOCK_SHIFT_MS: CLOCK_SHIFT_MS };
    again.push(await checkPlugins({ ...request, settings: { ...request.settings, environment } }));
  }
  const [{ settings }] = requests as [CheckRequest];
  const unsettled = writeSnapshot(
    settings.root,
    readSnapshot(settings.root, true) ?? {},
    redactRecord([runs, again], settings.secrets),
    isWhole,
    openapi,
  );
  if (unsettled.length > 0)
    say(
      printable(
        `The two runs made different calls or requests for ${listed(unsettled, 10)}, so the snapshot cannot guard those.`,
      ),
    );
  say(`Wrote ${SNAPSHOT_FILE}. Commit it, and every later check compares with it.`);
}
