interface Row {
  work: string;
  unit: "s" | "MB";
  /** The most that it may be, given the floor. */
  target?: (floor: number) => number;
  /** What is the floor for it, if not a bare gateway. */
  floor?: "gptmeBare" | "bareSuite";
}

const rows = {
  floor: { work: "Floor: a bare gateway boots and ends one tool turn", unit: "s" },
  bare20: { work: "A bare gateway boots and takes the calls of `check` to 20 tools", unit: "s" },
  check20: { work: "`check`, 1 plugin with 20 tools", unit: "s", target: (floor) => 1.25 * floor },
  unconfined20: { work: "The same `check` with no confinement", unit: "s" },
  bare500: { work: "A bare gateway boots and takes the calls of `check` to 500 tools", unit: "s" },
  check50: { work: "`check`, 2 plugins with 50 tools", unit: "s" },
  check240: { work: "`check`, 12 plugins with 240 tools", unit: "s" },
  check500: { work: "`check`, 25 plugins with 500 tools", unit: "s", target: (floor) => 2.5 * floor },
  checkAgain: {
    work: "A second `check` of a package from npm, with 20 tools",
    unit: "s",
    target: (floor) => 1.5 * floor,
  },
  watch: { work: "`check --watch`, from a save to the verdict", unit: "s", target: () => 2 },
  bareSuite: { work: "A bare gateway boots and takes 55 turns of one call, with no window", unit: "s" },
  suite: {
    work: "`npx playwright test`, with two windows",
    unit: "s",
    floor: "bareSuite",
    target: (floor) => 1.1 * floor + 60,
  },
  gptmeBare: { work: "Three bare gptme runs of 20 calls, one for each format", unit: "s" },
  gptmeCheck: {
    work: "`check` on gptme, 20 tools in three formats",
    unit: "s",
    floor: "gptmeBare",
    target: (floor) => 1.5 * floor,
  },
  help: { work: "`--help`", unit: "s", target: () => 0.3 },
  flag: { work: "An unknown flag", unit: "s", target: () => 0.3 },
  value: { work: "A wrong value of a flag", unit: "s", target: () => 0.3 },
  memory: { work: "The kit's peak memory at 500 tools", unit: "MB", target: () => 500 },
} satisfies Record<string, Row>;

export type Figure = keyof typeof rows;

export function renderTable(samples: Map<Figure, number[]>): string {
  const lines = (Object.entries(rows) as [Figure, Row][]).flatMap(
    ([figure, { work, unit, target, floor = "floor" }]) => {
      const measured = samples.get(figure);
      if (!measured) return [];
      const shown = (value: number): string => `${Number(value.toPrecision(value < 1 ? 2 : 3))} ${unit}`;
      const base = samples.get(floor as Figure);
      const limit = base && target?.(median(base));
      const verdict = limit === undefined ? "" : `${shown(limit)}: ${median(measured) <= limit ? "met" : "missed"}`;
      const range = `${shown(Math.min(...measured))} to ${shown(Math.max(...measured))}`;
      return `| ${work} | ${shown(median(measured))} | ${range} | ${verdict} |`;
    },
  );
  return ["| Work | Median | Range | Target |", "| --- | --- | --- | --- |", ...lines].join("\n");
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}
