import { createRequire } from "node:module";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { outlineOf, routeOf } from "../../evidence/exchange.ts";
import type { CallReport, Report } from "../../report/schema.ts";
import { withoutPlaces } from "../../report/snapshot/entries.ts";
import { common, VARIES } from "../../report/snapshot/lines.ts";
import { attachmentVariables } from "../../settings/attachment.ts";
import { readIfThere } from "../../system/files.ts";
import { ownNewFolder } from "../../system/ownership.ts";
import { runProcess } from "../../system/processes.ts";
import { step } from "../../system/progress.ts";
import { jsonIn, mapValues } from "../../system/values.ts";
import { CLOCK_SHIFT_MS } from "../snapshot.ts";
import { MOCK_ID } from "./requests.ts";

/** What a probe's call sent and answered in each run so far. */
export interface Recording {
  requests: unknown;
  /** The plugin also sends requests that only prepare others, in whichever probe comes first. */
  mayHaveOthers: boolean;
  result: unknown;
  json: unknown;
}

/** By the title of a probe. */
export type Recordings = Map<string, Recording>;

export interface SuiteToRecord {
  root: string;
  config: string;
  /** The tool of each new probe, by its title. */
  tools: Map<string, string>;
  /** The routes of the requests that only prepare others. */
  preparing: string[];
  rewrite(recordings: Recordings): void;
}

const MOST_RUNS = 3;

/**
 * Runs the suite on another day to learn what its new probes are to assert, and then as it is written. What differs
 * between the runs is left open. Gives the report of the last run, or what went wrong where there is none.
 */
export async function recordAndRun(suite: SuiteToRecord): Promise<Report | string> {
  let known: Recordings | undefined = suite.tools.size > 0 ? undefined : new Map();
  for (let run = 1; ; run++) {
    const report = await step(known ? "Running the suite" : "Recording what the probes see", () =>
      runSuite(suite, !known),
    );
    if (typeof report === "string") return report;
    const seen = recordingsIn(report, suite, known);
    if (isDeepStrictEqual(seen, known) || (known && report.ok) || run === MOST_RUNS) return report;
    suite.rewrite((known = seen));
  }
}

async function runSuite({ root, config }: SuiteToRecord, isShifted: boolean): Promise<Report | string> {
  const scratch = ownNewFolder();
  const cli = createRequire(join(root, "index.js")).resolve("@playwright/test/cli");
  const { output } = await runProcess({
    name: "Playwright",
    file: process.execPath,
    args: [cli, "test", "-c", config, "--output", join(scratch.path, "results")],
    env: {
      ...process.env,
      // Nobody has read these probes yet, so they must not run on a gateway of the user's.
      ...mapValues(attachmentVariables.shape, () => ""),
      DISPATCH_PROBE_REPORT_DIR: scratch.path,
      DISPATCH_PROBE_STABLE_SECONDS: "0",
      DISPATCH_PROBE_CLOCK_SHIFT_MS: String(isShifted ? CLOCK_SHIFT_MS : 0),
    },
  });
  const report = readIfThere<Report>(join(scratch.path, "report.json"));
  scratch.discard();
  return report?.runs.length ? report : output.tail();
}

function recordingsIn({ runs }: Report, { root, tools, preparing }: SuiteToRecord, earlier?: Recordings): Recordings {
  const recordingOf = ({ requests = [], result = "" }: CallReport): Recording => {
    const uncut = (text: string): string => text.replace(/… \(\d+ characters\)$/, VARIES);
    const own = requests.filter((request) => !preparing.includes(routeOf(request)));
    const outlines = own.map((each) =>
      outlineOf({ ...each, body: uncut(each.body) === each.body ? each.body : VARIES }),
    );
    const seen = { requests: outlines.sort((a, b) => routeOf(a).localeCompare(routeOf(b))), result: uncut(result) };
    const text = JSON.stringify(
      withoutPlaces({ ...seen, json: /^[[{]/.test(result) ? jsonIn(result) : undefined }, root),
    );
    const open = text.replaceAll("<id>", MOCK_ID).replaceAll(/<(scratch|project|port|machine)>/g, VARIES);
    return { ...(JSON.parse(open) as Recording), mayHaveOthers: preparing.length > 0 };
  };
  const calls = runs
    .flatMap(({ plugins }) => plugins.flatMap((plugin) => plugin.tools))
    .flatMap(({ name, offeredAs = name, calls: made = [] }) =>
      made.filter(({ label = "" }) => tools.get(label) === offeredAs),
    );
  const seen = new Map(
    calls.map((call) => [call.label ?? "", call.verdict === "dispatched" ? recordingOf(call) : undefined]),
  );
  return new Map(
    [...seen].flatMap(([title, now]) => {
      const before = earlier?.get(title) ?? now;
      const both = now && before && mapValues({ ...now }, (part, key) => common(Reflect.get(before, key), part));
      return both ? [[title, both as unknown as Recording]] : [];
    }),
  );
}
