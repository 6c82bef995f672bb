import type { FullConfig, FullProject } from "@playwright/test";
import type { Form } from "../evidence/forms.ts";
import { unique } from "../system/values.ts";

/** What a project's `metadata` tells the runner. */
export interface Claim {
  host?: string;
  plugins: string[] | undefined;
  services: string[] | undefined;
  chatPage?: boolean;
  /** Another project depends on it, and it names no plugin. It answers only for those that no other project does. */
  isSetup?: boolean;
  /** It has `default: false`, which Playwright does not hand on to a global setup. */
  onRequest: boolean;
}

export interface SuiteProject extends Claim {
  name: string;
  form: Form | undefined;
}

/** Which part of the suite this run is. */
export interface Selection {
  /** The projects of a run with no `--project`. */
  all: SuiteProject[];
  chosen: SuiteProject[];
  /** Those, and the projects that they depend on. */
  needed: SuiteProject[];
  /** No `--project` has left one out. */
  whole: boolean;
  /** Tests were picked by file, by title or with `only`, so a tool with no call means nothing. */
  filtered: boolean;
  shard: FullConfig["shard"];
}

const FILTER_OPTION =
  /^(-[gG]|--(grep|grep-invert|last-failed|only-changed|test-list|test-list-invert|ui|ui-host|ui-port)(=|$))/;
const PATTERN_OPTION = /^(-[gG]|--grep(-invert)?=?)$/;
const SWITCHES = new Set([
  "-x",
  "--fail-on-flaky-tests",
  "--forbid-only",
  "--fully-parallel",
  "--headed",
  "--ignore-snapshots",
  "--no-deps",
  "--pass-with-no-tests",
  "--quiet",
]);

export function selectionOf({ projects, filteredProjects, shard, argv }: FullConfig, hasOnly = false): Selection {
  const withDependencies = (project: FullProject): FullProject[] => [
    project,
    ...projects.filter(({ name }) => project.dependencies.includes(name)).flatMap(withDependencies),
  ];
  const chosen = suitesAmong(filteredProjects);
  const all = suitesAmong(projects).filter(({ onRequest }) => !onRequest);
  return {
    all,
    chosen,
    needed: suitesAmong(unique(filteredProjects.flatMap(withDependencies))),
    whole: all.every(({ name, isSetup }) => isSetup || chosen.some((project) => project.name === name)),
    filtered: hasOnly || isFiltered(argv),
    shard,
  };
}

/**
 * Playwright shows a reporter only what its filters have left, so they are read from its record of the command line.
 * A word is a file filter
 * unless it may be an option's value: a mistake then demands coverage of a partial run, and never waives it for a full one.
 */
export function isFiltered(argv: string[]): boolean {
  const start = argv.indexOf("test", 2);
  // An editor's test server runs whatever tests are clicked.
  if (start === -1) return true;
  const end = argv.indexOf("--");
  const args = argv.slice(start + 1, end === -1 ? undefined : end).flatMap(splitShortOptions);
  let valuesDue = 0;
  for (const [index, arg] of args.entries()) {
    // An unset variable in a CI script leaves an empty pattern, which picks every test.
    if (FILTER_OPTION.test(arg) && !(PATTERN_OPTION.test(arg) && (arg.endsWith("=") || args[index + 1] === "")))
      return true;
    if (arg.startsWith("-"))
      valuesDue = arg === "--project" ? Infinity : arg.includes("=") || /^-\w./.test(arg) || SWITCHES.has(arg) ? 0 : 1;
    else if (valuesDue-- <= 0 && arg !== "") return true;
  }
  return false;
}

/** `-x` takes no value, so another short option may follow it in the same word, as in `-xj 2`. */
function splitShortOptions(arg: string): string[] {
  return /^-x./.test(arg) ? ["-x", `-${arg.slice(2)}`] : [arg];
}

function suitesAmong(projects: FullProject[]): SuiteProject[] {
  return projects.flatMap(({ name, metadata, use }) => {
    const claim = metadata.dispatchProbe as Claim | undefined;
    return claim ? { ...claim, name, form: (use as { form?: Form }).form } : [];
  });
}
