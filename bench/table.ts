interface Row {
  work: string;
  unit: "s" | "MB";
  /** The most that it may be, given its base. */
  target?: (base: number) => number;
  /** The bare host's run that it is held against. */
  base?: "bare20" | "bare500" | "bareSuite" | "gptmeBare" | "appBare" | "agentsBare";
}

const aTenthMore = (base: number): number => 1.1 * base;

const rows = {
  bare20: { work: "A bare gateway boots and takes the calls of `check` to 20 tools", unit: "s" },
  check20: { work: "`check`, 1 plugin with 20 tools", unit: "s", base: "bare20", target: aTenthMore },
  plain20: { work: "The same `check` with no experiments", unit: "s" },
  unconfined20: { work: "The same `check` with no confinement", unit: "s" },
  bare500: { work: "A bare gateway boots and takes the calls of `check` to 500 tools", unit: "s" },
  check50: { work: "`check`, 2 plugins with 50 tools", unit: "s" },
  check240: { work: "`check`, 12 plugins with 240 tools", unit: "s" },
  check500: { work: "`check`, 25 plugins with 500 tools", unit: "s", base: "bare500", target: aTenthMore },
  plain500: { work: "The same `check` with no experiments", unit: "s" },
  checkAgain: {
    work: "A second `check` of a package from npm, with 20 tools",
    unit: "s",
    base: "bare20",
    target: (base) => 1.5 * base,
  },
  watch: { work: "`check --watch`, from a save to the verdict", unit: "s", target: () => 2 },
  call: { work: "`call` beside that watch", unit: "s", target: () => 2 },
  bareSuite: { work: "A bare gateway boots and takes 55 turns of one call, with no window", unit: "s" },
  suite: {
    work: "`npx playwright test`, with two windows",
    unit: "s",
    base: "bareSuite",
    target: (base) => aTenthMore(base) + 60,
  },
  appBare: { work: "A warm turn of one call through the example app, from a bare client", unit: "s" },
  appProbe: { work: "The same turn as a probe", unit: "s", base: "appBare", target: aTenthMore },
  gptmeBare: { work: "Three bare gptme runs of 20 calls, one for each format", unit: "s" },
  gptmeCheck: {
    work: "`check` on gptme, 20 tools in three formats",
    unit: "s",
    base: "gptmeBare",
    target: (base) => 1.5 * base,
  },
  agentsBare: { work: "Bare runs of the four agents in each form, with two calls to each of 20 tools", unit: "s" },
  agentsCheck: {
    work: "`check` of an MCP server with 20 tools on the four agents",
    unit: "s",
    base: "agentsBare",
    target: (base) => 1.5 * base,
  },
  help: { work: "`--help`", unit: "s", target: () => 0.3 },
  flag: { work: "An unknown flag", unit: "s", target: () => 0.3 },
  value: { work: "A wrong value of a flag", unit: "s", target: () => 0.3 },
  memory: { work: "The kit's peak memory at 500 tools", unit: "MB", target: () => 400 },
} satisfies Record<string, Row>;

export type Figure = keyof typeof rows;

/** The run without which a figure's target cannot be told. */
export function baseOf(figure: string): Row["base"] {
  return (rows as Record<string, Row>)[figure]?.base;
}

export function renderTable(samples: Map<Figure, number[]>): string {
  const lines = (Object.entries(rows) as [Figure, Row][]).flatMap(([figure, { work, unit, target, base }]) => {
    const measured = samples.get(figure);
    if (!measured) return [];
    const shown = (value: number): string => `${Number(value.toPrecision(value < 1 ? 2 : 3))} ${unit}`;
    const bare = median((base && samples.get(base)) ?? []);
    const ratio = base ? `${(median(measured) / bare).toFixed(2)} ×` : "";
    const limit = target?.(bare);
    const verdict = limit === undefined ? "" : `${shown(limit)}: ${median(measured) <= limit ? "met" : "missed"}`;
    const range = `${shown(Math.min(...measured))} to ${shown(Math.max(...measured))}`;
    return `| ${work} | ${shown(median(measured))} | ${range} | ${ratio} | ${verdict} |`;
  });
  return ["| Work | Median | Range | Of the bare run | Target |", "| --- | --- | --- | --- | --- |", ...lines].join(
    "\n",
  );
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}
