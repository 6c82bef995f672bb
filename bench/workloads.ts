import { on } from "node:events";
import { appendFileSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { builtFile, packageRoot } from "../src/system/package.ts";
import { kitMemory } from "./memory.ts";
import { writePlugins } from "./plugins.ts";

const CLI = builtFile("cli/main.js");
const SAVES = 5;

export async function measureCheck(
  scratch: string,
  plugins: number,
  toolsEach: number,
  { env = {}, settings }: { env?: NodeJS.ProcessEnv; settings?: object } = {},
): Promise<{ seconds: number; megabytes: number }> {
  const cwd = mkdtempSync(join(scratch, "check-"));
  if (settings) writeFileSync(join(cwd, "dispatch-probe.config.mjs"), `export default ${JSON.stringify(settings)};`);
  const run = execa(process.execPath, [CLI, "check", ...writePlugins(cwd, plugins, toolsEach)], { cwd, env });
  let megabytes = 0;
  const sampler = setInterval(() => (megabytes = Math.max(megabytes, kitMemory(run.pid ?? 0))), 1000);
  const { stdout, durationMs } = await run.finally(() => clearInterval(sampler));
  expectAll(plugins * toolsEach, stdout);
  return { seconds: durationMs / 1000, megabytes };
}

/** Seconds from each of several saves of a plugin with 20 tools to its new verdict, and for a `call` after each. */
export async function measureWatch(scratch: string): Promise<{ watch: number[]; call: number[] }> {
  const cwd = mkdtempSync(join(scratch, "watch-"));
  const [plugin = ""] = writePlugins(cwd, 1, 20);
  const run = execa(process.execPath, [CLI, "check", "--watch", plugin], { cwd, reject: false });
  const [watch, call]: [number[], number[]] = [[], []];
  let savedAt: number | undefined;
  try {
    for await (const [line] of on(createInterface(run.stdout), "line", { close: ["close"] })) {
      if (!/\d+ of \d+ tools dispatched/.test(String(line))) continue;
      expectAll(20, String(line));
      if (savedAt !== undefined) {
        watch.push((performance.now() - savedAt) / 1000);
        call.push(
          (await execa(process.execPath, [CLI, "call", "p0_t0", '{"city":"Oslo"}'], { cwd })).durationMs / 1000,
        );
      }
      if (watch.length === SAVES) return { watch, call };
      savedAt = performance.now();
      appendFileSync(join(plugin, "index.js"), `// save ${watch.length}\n`);
    }
    throw new Error(`check --watch ended by itself: ${(await run).stderr}`);
  } finally {
    run.kill("SIGINT");
    await run;
  }
}

export async function measureSuite(scratch: string): Promise<number> {
  const env = { DISPATCH_PROBE_REPORT_DIR: join(scratch, "report") };
  const { stdout, durationMs } = await execa("npx", ["playwright", "test"], { cwd: packageRoot, env });
  expectAll(21, stdout);
  return durationMs / 1000;
}

/** Seconds for a warm turn through the example app, from a bare client and as a probe. */
export async function measureApp(scratch: string): Promise<{ appBare: number[]; appProbe: number[] }> {
  const env = { DISPATCH_PROBE_REPORT_DIR: join(scratch, "report"), DISPATCH_PROBE_STABLE_SECONDS: "0" };
  // A filtered run owes no coverage.
  const args = ["playwright", "test", "--config=bench/app", "turns.probe", "--reporter=list"];
  const { stdout } = await execa("npx", args, { cwd: packageRoot, env });
  return JSON.parse(/^Seconds: (.*)/m.exec(stdout)?.[1] ?? "") as { appBare: number[]; appProbe: number[] };
}

export async function measureCommand(args: string[], status: number): Promise<number> {
  const { exitCode, durationMs } = await execa(process.execPath, [CLI, ...args], { reject: false });
  if (exitCode !== status) throw new Error(`dispatch-probe ${args.join(" ")} exited with ${exitCode}, not ${status}.`);
  return durationMs / 1000;
}

/** A run that skips its work must not count as a quick one. */
export function expectAll(tools: number, output: string): void {
  if (!output.includes(`${tools} of ${tools} tools dispatched`))
    throw new Error(`Not every tool was dispatched:\n${output}`);
}
