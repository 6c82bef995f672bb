// Usage: npm run bench -- [--rounds 3] [work...]. Prints medians of alternating runs, beside their targets.
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { installRelease } from "../src/hosts/openclaw/install/release.ts";
import { readEnvironment } from "../src/settings/environment.ts";
import { ownNewFolder } from "../src/system/ownership.ts";
import { say } from "../src/system/progress.ts";
import { measureAgents } from "./agents.ts";
import { measureBare } from "./bare.ts";
import { measureGptme } from "./gptme.ts";
import { measureSecondCheck } from "./registry.ts";
import { baseOf, type Figure, renderTable } from "./table.ts";
import { measureApp, measureCheck, measureCommand, measureSuite, measureWatch } from "./workloads.ts";

const host = await installRelease(undefined, readEnvironment(process.cwd()));
const { path: scratch } = ownNewFolder(join(tmpdir(), "dispatch-probe-bench-"));

const NO_LANDLOCK = { DISPATCH_PROBE_TEST_ABI: "0", DISPATCH_PROBE_UNCONFINED: "1" };
/** A run that can reach a real host makes no experiment. */
const UNSEALED = { settings: { allowHosts: ["bench.invalid"] } };

const works: Record<string, () => Promise<Partial<Record<Figure, number | number[]>>>> = {
  bare20: async () => ({ bare20: await measureBare(host, scratch, { plugins: 1, toolsEach: 20 }) }),
  bare500: async () => ({ bare500: await measureBare(host, scratch, { plugins: 25, toolsEach: 20 }) }),
  bareSuite: async () => ({ bareSuite: await measureBare(host, scratch, { plugins: 7, toolsEach: 3, probes: 55 }) }),
  check20: async () => ({ check20: (await measureCheck(scratch, 1, 20)).seconds }),
  unconfined20: async () => ({ unconfined20: (await measureCheck(scratch, 1, 20, { env: NO_LANDLOCK })).seconds }),
  plain20: async () => ({ plain20: (await measureCheck(scratch, 1, 20, UNSEALED)).seconds }),
  plain500: async () => ({ plain500: (await measureCheck(scratch, 25, 20, UNSEALED)).seconds }),
  check50: async () => ({ check50: (await measureCheck(scratch, 2, 25)).seconds }),
  check240: async () => ({ check240: (await measureCheck(scratch, 12, 20)).seconds }),
  async check500() {
    const { seconds, megabytes } = await measureCheck(scratch, 25, 20);
    return { check500: seconds, memory: megabytes };
  },
  checkAgain: async () => ({ checkAgain: await measureSecondCheck(scratch) }),
  watch: () => measureWatch(scratch),
  suite: async () => ({ suite: await measureSuite(scratch) }),
  app: () => measureApp(scratch),
  gptme: () => measureGptme(scratch),
  agents: () => measureAgents(scratch),
  usage: async () => ({
    help: await measureCommand(["--help"], 0),
    flag: await measureCommand(["check", "--no-such-flag"], 2),
    value: await measureCommand(["check", "--timeout", "soon"], 2),
  }),
};

const { values, positionals } = parseArgs({
  options: { rounds: { type: "string", default: "3" } },
  allowPositionals: true,
});
const rounds = Number(values.rounds);
if (!Number.isInteger(rounds) || rounds < 1 || positionals.some((name) => !Object.hasOwn(works, name)))
  throw new Error(`Expected a number of --rounds, and any of: ${Object.keys(works).join(", ")}.`);
const wanted = positionals.flatMap((name) => [name, baseOf(name)]);
const chosen = Object.entries(works).filter(([name]) => wanted.length === 0 || wanted.includes(name));

say("Warming the caches…");
await measureBare(host, scratch, { plugins: 1, toolsEach: 1 });
await measureCheck(scratch, 1, 1);

const samples = new Map<Figure, number[]>();
for (let round = 1; round <= rounds; round++) {
  for (const [, work] of chosen) {
    for (const [figure, measured] of Object.entries(await work()) as [Figure, number | number[]][]) {
      samples.set(figure, [...(samples.get(figure) ?? []), measured].flat());
      say(
        `Round ${round}: ${figure} ${[measured]
          .flat()
          .map((value) => value.toFixed(2))
          .join(" ")}`,
      );
    }
  }
}
console.log(`${host.facts.label}, ${availableParallelism()} × ${cpus()[0]?.model}, ${rounds} rounds\n`);
console.log(renderTable(samples));
