import { existsSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { ROUND_VARIABLE, RUNNER_VARIABLE } from "../playwright/protocol.ts";
import { type Api, serveRunner } from "../playwright/rpc.ts";
import type { Selection } from "../playwright/selection.ts";
import { KitError, UsageError } from "../system/errors.ts";
import { readIfThere, writeJson } from "../system/files.ts";
import { builtFile } from "../system/package.ts";
import { startProcess } from "../system/processes.ts";

/** The user's Playwright project, and a folder for all that its runs write. */
export interface Project {
  configFile: string;
  scratch: string;
}

// `mutate` and its reporter in Playwright's process speak through order.json and record.json, in one folder.

export interface RoundOrder {
  /** Default: all. */
  testIds?: string[];
  /** Playwright keeps its worker after a failure only if it expected one. */
  likelyToFail?: string[];
}

export interface RoundRecord {
  selection: Selection;
  tests: TestRecord[];
  /** Errors outside any test. */
  errors: string[];
}

export interface TestRecord {
  id: string;
  title: string;
  location: { file: string; line: number };
  /** The same for tests of one serial group, which can only run together. */
  serialGroup?: string;
  /** The same for tests that run in order in one worker. */
  sequence?: string;
  /** It belongs to another project's setup or teardown, which Playwright always runs in full. */
  isSetup: boolean;
  status: "passed" | "failed" | "timedOut" | "skipped" | "interrupted";
  asExpected: boolean;
  durationMs: number;
  error?: { message: string; hasLocation: boolean };
}

/** A retry would hide a catch, and a mutant's answer must never become a snapshot. */
const RUN_FLAGS = ["--retries=0", "--repeat-each=1", "--max-failures=0", "--update-snapshots=none", "--trace=off"];

/** `init` writes `playwright.dispatch.config.ts` where the usual name is taken, so that comes first. */
export function findConfig(given: string | undefined): string {
  const path = resolve(given ?? ".");
  if (!existsSync(path)) throw new UsageError(`--config names ${path}, which does not exist.`);
  if (statSync(path).isFile()) return path;
  const found = ["playwright.dispatch.config", "playwright.config"]
    .flatMap((name) => ["ts", "js", "mts", "mjs", "cts", "cjs"].map((ending) => join(path, `${name}.${ending}`)))
    .find(existsSync);
  if (found) return found;
  throw new UsageError(
    `There is no Playwright config in ${path}. Name one with --config, or run  dispatch-probe init.`,
  );
}

/** Loads the suite and runs none of it, so that a wrong config costs no boot. */
export async function readSuite(project: Project): Promise<Selection> {
  const { record, output } = await runPlaywright(project, {}, ["--list"], {});
  if (!record || record.errors.length > 0)
    throw new UsageError(`Playwright cannot load ${project.configFile}:\n${record?.errors.join("\n") ?? output}`);
  if (record.selection.all.length === 0)
    throw new UsageError(
      `${project.configFile} starts no gateway. Wrap its config with withDispatchProbe(…); mutate leaves out projects for gptme.`,
    );
  return record.selection;
}

export async function runTests(project: Project, runner: Partial<Api>, order: RoundOrder): Promise<RoundRecord> {
  const server = await serveRunner(() => runner);
  try {
    const { record, output } = await runPlaywright(project, order, RUN_FLAGS, { [RUNNER_VARIABLE]: server.url });
    if (!record) throw new KitError(`Playwright ended with no results. Its last output:\n${output}`);
    return record;
  } finally {
    await server.stop();
  }
}

async function runPlaywright(
  { configFile, scratch }: Project,
  order: RoundOrder,
  flags: string[],
  env: NodeJS.ProcessEnv,
): Promise<{ record: RoundRecord | undefined; output: string }> {
  const recordFile = join(scratch, "record.json");
  rmSync(recordFile, { force: true });
  writeJson(join(scratch, "order.json"), order);
  const { ended, output } = startProcess({
    name: "Playwright",
    file: process.execPath,
    args: [
      commandFor(configFile),
      "test",
      `--config=${configFile}`,
      `--reporter=${builtFile("mutation/reporter.js")}`,
      `--output=${join(scratch, "results")}`,
      ...flags,
    ],
    env: { ...process.env, ...env, [ROUND_VARIABLE]: scratch },
  });
  await ended;
  return { record: readIfThere<RoundRecord>(recordFile), output: output.tail() };
}

function commandFor(configFile: string): string {
  try {
    return createRequire(configFile).resolve("@playwright/test/cli");
  } catch {
    throw new UsageError(`mutate runs the suite of ${configFile}, but @playwright/test is not installed there.`);
  }
}
