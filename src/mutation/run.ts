import { isDeepStrictEqual } from "node:util";
import { toolNames } from "../evidence/subject.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import type { Suite } from "../playwright/start.ts";
import { redact, subjectsOf } from "../engine/judging.ts";
import { KitError, UsageError } from "../system/errors.ts";
import { step } from "../system/progress.ts";
import { count, quoted, shorten } from "../system/values.ts";
import { catalogue, type Entry } from "./catalogue.ts";
import { catcherOf, type History } from "./history.ts";
import type { LoadKind, Mutant } from "./mutant.ts";
import { nextRound } from "./plan.ts";
import { type Project, type RoundRecord, runTests } from "./playwright.ts";
import { probesOf } from "./probes.ts";
import { mutationReport, type MutationReport, reportMutant } from "./report.ts";
import { CleanRunner, mutantsOf, RoundRunner } from "./runners.ts";

/** A clean run, then rounds of mutants until each is decided. `only` narrows them to some tools. */
export async function runMutants(project: Project, suite: Suite, only: string[] | undefined): Promise<MutationReport> {
  const { stack } = suite;
  const host = { name: stack.facts.name, version: stack.facts.version };
  const plugins = (): PluginEvidence[] =>
    subjectsOf(stack, true).flatMap(({ plugin }) => (plugin.server ? [] : plugin));
  const stopped = (causes: string[]): MutationReport => {
    const problem = ["The suite must pass with no mutant before any is tried, but:", ...causes].join("\n  ");
    return mutationReport([], { complete: false, host, problem });
  };

  const unloaded = plugins().flatMap(({ id, failure }) => (failure ? `${id} did not load: ${failure.detail}` : []));
  if (unloaded.length > 0) return stopped(unloaded);
  const known = plugins().flatMap(toolNames);
  const unknown = only?.filter((name) => !known.includes(name)) ?? [];
  if (unknown.length > 0)
    throw new UsageError(`--tool names ${quoted(unknown)}, but the plugins have only ${quoted(known) || "none"}.`);

  const runner = new CleanRunner(suite);
  const clean = await step("Running the suite with no mutant", () => runTests(project, runner, {}));
  if (runner.breakdown instanceof KitError) throw runner.breakdown;
  const failures = failuresIn(clean, suite);
  if (failures.length > 0) return stopped(failures);

  const entries = catalogue({
    plugins: plugins(),
    probes: probesOf(clean.tests, (testId) => runner.calls.get(testId) ?? []),
    tools: stack.resources.settings.tools,
    release: stack.facts,
  }).filter(({ mutant }) => only?.includes(mutant.tool) ?? true);
  if (entries.every(({ setAside }) => setAside))
    throw new UsageError("There is nothing to mutate: the settings skip every tool, or the plugins have none.");

  const history = await runRounds(project, suite, entries);
  const mutants = entries.map((entry) => reportMutant(entry, history));
  return mutationReport(mutants, { complete: only === undefined, host });
}

async function runRounds(project: Project, suite: Suite, entries: Entry[]): Promise<History> {
  const history: History = [];
  const reached = entries.filter(({ probes }) => probes.length > 0);
  for (let trials = nextRound(entries, history); trials.length > 0; trials = nextRound(entries, history)) {
    const mutants = trials.flatMap(({ mutant }) => mutant ?? []);
    await loadMutants(suite, mutants);

    const caught = reached.filter((entry) => catcherOf(history, entry)).length;
    const title =
      mutants.length > 0
        ? `Trying ${count(mutants.length, "mutant")} (${caught} of ${reached.length} caught so far)`
        : `Checking that ${count(trials.length, "probe")} can still pass with no mutant`;
    const runner = new RoundRunner(suite, trials);
    const testIds = trials.flatMap(({ probe }) => probe.testIds);
    const likelyToFail = trials.flatMap(({ probe, mutant }) =>
      mutant && probe.testIds.length === 1 ? probe.testIds : [],
    );
    const record = await step(title, () => runTests(project, runner, { testIds, likelyToFail }));
    // This throws if a service has ended, which fails probes whatever their mutants do.
    await suite.stack.resources.services.unknownRequests();
    for (const observer of runner.observers) {
      const outcome = observer.outcomeIn(record);
      if (outcome.kind !== "passed") outcome.detail = excerpt(outcome.detail, suite);
      history.push({ probe: observer.probe, mutant: observer.mutant, outcome });
    }
  }
  return history;
}

/** Makes the session run copies of the plugins with just these mutants of their manifests and registrations. */
async function loadMutants(suite: Suite, mutants: Mutant[]): Promise<void> {
  const { stack } = suite;
  const wanted = stack.plan.plugins.map((plugin) => {
    const toolsOf = (kind: LoadKind): string[] =>
      mutants.filter((mutant) => mutant.plugin === plugin.id && mutant.kind === kind).map(({ tool }) => tool);
    return mutantsOf(suite).apply(plugin, {
      undeclared: toolsOf("name-undeclared"),
      unregistered: toolsOf("registration-dropped"),
    });
  });
  await stack.renew(wanted.filter((plugin, index) => !isDeepStrictEqual(plugin, stack.plugins[index])));
  if (stack.excluded.length > 0)
    throw new KitError(`The gateway did not start again with ${quoted(stack.excluded.map(({ id }) => id))}.`);
}

function failuresIn({ tests, errors }: RoundRecord, suite: Suite): string[] {
  const failed = tests
    .filter(({ asExpected }) => !asExpected)
    .map(
      ({ title, location, error, status }) =>
        `${location.file}:${location.line}  ${title}: ${error?.message ?? status}`,
    );
  return [...errors, ...failed].map((text) => excerpt(text, suite));
}

/** Secrets go first, because one that is cut in two can no longer be found. */
function excerpt(text: string, { stack }: Suite): string {
  return shorten(redact(stack, text).replaceAll(/\s+/g, " "), 500);
}
