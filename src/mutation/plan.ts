import { unique } from "../system/values.ts";
import type { Entry } from "./catalogue.ts";
import { catcherOf, doubtAbout, type History, outcomeOf, type Trial } from "./history.ts";
import { actsAtLoad, type Mutant } from "./mutant.ts";
import { changes, type Probe } from "./probes.ts";

type MutantTrial = Required<Trial>;

/**
 * The trials of the next Playwright run, in which each probe runs at most once; none when all is decided.
 * First come the replayed successes, while no tool has yet run with wrong arguments and spoilt the data that their probes
 * look at. Then the other mutants that need no reload, each kind that needs one, and the controls of the probes that caught any.
 */
export function nextRound(entries: Entry[], history: History): Trial[] {
  const open = entries
    .filter((entry) => !catcherOf(history, entry))
    .map((entry) => candidates(entry, history))
    // A mutant with one probe must not wait for a mutant that has a choice.
    .toSorted((a, b) => a.length - b.length);
  const among = (isDue: (mutant: Mutant) => boolean): Trial[] =>
    pack(open.map((trials) => trials.filter(({ mutant }) => isDue(mutant))));
  const rounds = [
    among(({ kind }) => kind === "plausible-success"),
    among((mutant) => !actsAtLoad(mutant)),
    among(({ kind }) => kind === "name-undeclared"),
    among(({ kind }) => kind === "registration-dropped"),
    controls(entries, history),
  ];
  return rounds.find((trials) => trials.length > 0) ?? [];
}

/** The likeliest catchers first. Probes that expect a refusal catch little and may wait for a time-out, so they come last. */
function candidates({ mutant, probes }: Entry, history: History): MutantTrial[] {
  const untried = probes.filter(
    (probe) => !outcomeOf(history, { probe, mutant }) && doubtAbout(history, probe) === undefined,
  );
  const successes = untried.filter(({ calls }) =>
    calls.some((call) => changes(mutant, call) && call.verdict === "dispatched"),
  );
  const misses = (probe: Probe): number =>
    history.filter((past) => past.probe === probe && past.mutant && past.outcome.kind === "passed").length;
  const toolsOf = ({ calls }: Probe): number => unique(calls.map(({ tool }) => tool)).length;
  return (successes.length > 0 ? successes : untried)
    .toSorted((a, b) => misses(a) - misses(b) || toolsOf(a) - toolsOf(b) || a.durationMs - b.durationMs)
    .map((probe) => ({ probe, mutant }));
}

function pack(choices: MutantTrial[][]): MutantTrial[] {
  const round: MutantTrial[] = [];
  const fits = (trial: MutantTrial): boolean =>
    round.every(
      (other) => other.probe !== trial.probe && !disturbs(other.mutant, trial) && !disturbs(trial.mutant, other),
    );
  for (const trials of choices) {
    const trial = trials.find(fits);
    if (trial) round.push(trial);
  }
  return round;
}

/**
 * Whether a loaded mutant could fail a probe that is there for another one. One undeclared name takes every tool of its
 * factory along. That the probe's own tool goes twice over changes nothing.
 */
function disturbs(loaded: Mutant, { probe, mutant }: MutantTrial): boolean {
  return (
    actsAtLoad(loaded) &&
    probe.calls.some(
      ({ plugin, tool }) =>
        tool !== mutant.tool && plugin === loaded.plugin && (loaded.kind === "name-undeclared" || tool === loaded.tool),
    )
  );
}

/** Tests that run in order in one worker are kept apart, so that one that needs another before it is found out. */
function controls(entries: Entry[], history: History): Trial[] {
  const catchers = unique(entries.flatMap((entry) => catcherOf(history, entry) ?? []));
  const due = catchers.filter((probe) => !outcomeOf(history, { probe }));
  return due
    .filter(
      (probe) => probe.sequence === undefined || due.find(({ sequence }) => sequence === probe.sequence) === probe,
    )
    .map((probe) => ({ probe }));
}
