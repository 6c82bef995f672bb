// Usage: npm run soak -- [probes]. Sends probes through one gateway while a core is kept busy, and prints the kit's memory.
import { randomUUID } from "node:crypto";
import { Runner } from "../src/playwright/runner.ts";
import { planSuite, startSuites } from "../src/playwright/start.ts";
import { loadSettings } from "../src/settings/load.ts";
import { packageRoot } from "../src/system/package.ts";
import { startProcess } from "../src/system/processes.ts";
import { kitMemory } from "./memory.ts";

const probes = Number(process.argv[2] ?? 2000);
const SAMPLE_EVERY = 100;
const project = {
  name: "soak",
  suite: "soak",
  form: undefined,
  plugins: ["pinchy-context"],
  services: [],
  onRequest: false,
};
const selection = { all: [project], chosen: [project], needed: [project], whole: false, filtered: true, shard: null };

const [suite] = await startSuites(planSuite(await loadSettings(packageRoot), selection));
if (!suite) throw new Error("The settings find no plugin.");
const busy = startProcess({ name: "The busy loop", file: "sh", args: ["-c", "while :; do :; done"] });
const runner = new Runner(suite);
let wrong = 0;
try {
  let sampledAt = performance.now();
  for (let number = 1; number <= probes; number++) {
    const problem = await probeOnce(`u${number}`);
    if (problem) console.log(`Probe ${number} went wrong (${++wrong} so far): ${problem}`);
    if (number % SAMPLE_EVERY > 0) continue;
    const seconds = (performance.now() - sampledAt) / 1000 / SAMPLE_EVERY;
    globalThis.gc?.();
    const heap = process.memoryUsage().heapUsed / 2 ** 20;
    console.log(
      `${number} probes, ${seconds.toFixed(2)} s each: heap ${heap.toFixed(1)} MB, resident ${kitMemory(process.pid).toFixed(0)} MB`,
    );
    sampledAt = performance.now();
  }
  const rows = (await runner.auditRows()).filter(({ eventType }) => eventType === "tool.pinchy_save_user_context");
  console.log(`${probes - wrong} of ${probes} probes were right, with ${rows.length} audit rows.`);
  process.exitCode = wrong === 0 && rows.length === probes ? 0 : 1;
} finally {
  await busy.stop();
  await suite.stack.stop();
}

/** Goes the way of a Playwright test, without Playwright, whose own record of results grows with each test. */
async function probeOnce(user: string): Promise<string | undefined> {
  const test = { attempt: randomUUID(), testId: user };
  const content = randomUUID();
  const order = { ...test, form: undefined, agent: undefined, session: undefined };
  const { call } = await runner.probe({
    ...order,
    call: { tool: "pinchy_save_user_context", args: { user, content } },
  });
  const stored = await runner.readFile(`context/users/${user}.md`);
  const isRight = call.verdict === "dispatched" && call.reply.includes(`${user}.md`) && stored === content;
  const failure = isRight ? undefined : call.explanation;
  await runner.endTest({ ...test, failure });
  return failure;
}
