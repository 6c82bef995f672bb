import { resolve } from "node:path";
import { openShared } from "../audit/database.ts";
import { redactRecord, redactText, redactValue } from "../evidence/secrets.ts";
import { defaultHost } from "../hosts/index.ts";
import type { Installation } from "../hosts/installation.ts";
import { applyBaseline } from "../report/baseline.ts";
import { buildReport } from "../report/build.ts";
import { placeInGit } from "../report/commit.ts";
import { narrowedTo } from "../report/lookup.ts";
import type { RunReport } from "../report/schema.ts";
import { applySnapshot } from "../report/snapshot/compare.ts";
import type { PluginEntry } from "../report/snapshot/entries.ts";
import { readSnapshot, type Snapshot } from "../report/snapshot/file.ts";
import { listed, printable } from "../report/text.ts";
import type { Settings } from "../settings/load.ts";
import { exitStatus, KitError, UsageError } from "../system/errors.ts";
import { expandHome } from "../system/paths.ts";
import { say } from "../system/progress.ts";
import { quoted, unique } from "../system/values.ts";
import { takeBaseline } from "./baseline.ts";
import type { CheckFlags } from "./check-flags.ts";
import { checkInstallation, checkPlugins, type CheckRequest } from "../check/request.ts";
import { requestsOf } from "./check-requests.ts";
import { beginReport, publish, reportFolder, settingsOfCommand } from "./output.ts";
import { updateSnapshot } from "./snapshot.ts";
import { type Conclude, watch } from "./watch.ts";

export async function check(names: string[], flags: CheckFlags): Promise<number> {
  const { settings, stored } = withSnapshot(await settingsUnder(flags), flags);
  const folder = reportFolder(flags, settings);
  const baseline = flags.baseline === undefined ? undefined : takeBaseline(flags.baseline, folder);
  const installation =
    flags.openclawConfig === undefined
      ? undefined
      : await defaultHost.readInstallation?.(flags.openclawConfig, settings.secrets);
  const inOrder = stored !== undefined || flags.updateSnapshot;
  const requests = (await requestsOf(names, flags, settings, installation)).map((each) => ({
    ...each,
    inOrder,
    only: flags.tool,
  }));

  const isOfHost = ({ madeWith }: PluginEntry): boolean =>
    requests.some(({ host }) => host.dialect.forms.some((form) => madeWith.startsWith(`${form},`)));
  const isWhole =
    !(names[0] ?? flags.mcp ?? flags.mcpConfig ?? flags.builtin ?? flags.tool) &&
    (!(flags.openclaw ?? flags.gptme ?? flags.host) || Object.values(stored ?? {}).every(isOfHost));
  const conclude: Conclude = (runs, problems, isWarm = false) => {
    const { strict, tool: only } = flags;
    const { root, secrets } = settings;
    // What is stored may be older than a secret, or than the rule that finds it.
    const [shown, known] = redactRecord([runs.map((run) => narrowedTo(only, run)), baseline] as const, secrets);
    // A round of --watch sees a snapshot that was written meanwhile.
    const snapshot = stored && !flags.updateSnapshot && (isWarm ? readSnapshot(root) : stored);
    const how = {
      root,
      isWhole: isWhole && !flags.watch,
      isNarrowed: only !== undefined,
      isWarm,
      allowsAdditions: known !== undefined,
    };
    const compared =
      snapshot && problems.length === 0
        ? applySnapshot(shown, redactValue(snapshot, (text) => redactText(text, secrets)) as Snapshot, how)
        : shown;
    const context = { command: "check", strict, complete: problems.length === 0 && !only, ...placeInGit(root) };
    const report = buildReport(compared, { ...context, problems: redactRecord(problems, secrets) });
    return known
      ? applyBaseline(report, { ...known, runs: known.runs.map((run) => narrowedTo(only, run)) }, { strict })
      : report;
  };
  if (flags.watch && requests[0]) {
    if (requests.length > 1) throw new UsageError("--watch keeps one host running, so name the plugins of one.");
    return watch(requests[0], folder, flags, conclude);
  }

  const runs: RunReport[] = [];
  beginReport(folder, runs);
  const database = requests.length > 1 ? await openShared(settings.environment) : undefined;
  const sharing = requests.map((request) => ({ ...request, database }));
  const problems = await runAll(sharing, installation, runs).finally(() => database?.stop());
  assertFound(problems.length === 0 ? flags.tool : [], runs);
  if (flags.updateSnapshot && problems.length === 0) await updateSnapshot(requests, runs, isWhole, flags.openapi);
  const report = conclude(runs, problems);
  const status = publish(report, folder, flags);
  return report.problems?.length ? exitStatus.kit : status;
}

export async function settingsUnder({ timeout, openapi }: Pick<CheckFlags, "timeout" | "openapi">): Promise<Settings> {
  const loaded = await settingsOfCommand(process.cwd());
  const files = openapi?.map((file) => resolve(expandHome(file))) ?? loaded.openapi;
  return { ...loaded, timeoutSeconds: timeout ?? loaded.timeoutSeconds, openapi: files };
}

/** On other answers than it was made with, most of a snapshot could not be compared. */
function withSnapshot(settings: Settings, flags: CheckFlags): { settings: Settings; stored?: Snapshot } {
  const stored = flags.openclawConfig === undefined ? readSnapshot(settings.root, flags.updateSnapshot) : undefined;
  const files = unique(Object.values(stored ?? {}).flatMap(({ openapi = [] }) => openapi));
  if (files.length === 0 || settings.openapi.length > 0 || flags.updateSnapshot) return { settings, stored };
  say(printable(`Using ${listed(files, 5)}, with which the snapshot was made.`));
  return { settings: { ...settings, openapi: files.map((file) => resolve(expandHome(file))) }, stored };
}

/** Adds each run to `runs` as it ends, and gives the problems. */
async function runAll(
  requests: CheckRequest[],
  installation: Installation | undefined,
  runs: RunReport[],
): Promise<string[]> {
  const problems: string[] = [];
  for (const request of requests) {
    try {
      runs.push(await (installation ? checkInstallation(request, installation) : checkPlugins(request)));
    } catch (error) {
      if (!(error instanceof KitError)) throw error;
      problems.push(error.message);
      const { name, version } = request.release.facts;
      runs.push({ host: { name, version }, checked: false, plugins: [] });
    }
  }
  return problems;
}

function assertFound(names: string[] = [], runs: RunReport[]): void {
  const unknown = names.filter((name) => runs.every((run) => narrowedTo([name], run).plugins.length === 0));
  const known = runs.flatMap(({ plugins }) => plugins.flatMap(({ tools }) => tools.map(({ name }) => name)));
  if (unknown.length > 0)
    throw new UsageError(`--tool names ${quoted(unknown)}, but the tools are: ${listed(unique(known), 100)}.`);
}
