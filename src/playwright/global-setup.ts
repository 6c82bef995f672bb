import { dirname } from "node:path";
import type { FullConfig } from "@playwright/test";
import { redactStream } from "../evidence/redacted-stream.ts";
import { redactText, Secrets } from "../evidence/secrets.ts";
import { buildReport } from "../report/build.ts";
import { summaryLine } from "../report/terminal.ts";
import { writeReport } from "../report/write.ts";
import { runningStackOf } from "../settings/attachment.ts";
import { loadSettings, type Settings } from "../settings/load.ts";
import { stopStack } from "../engine/stack.ts";
import { exitStatus, exitStatusOf, messageOf } from "../system/errors.ts";
import { withoutRunnerCommands } from "../system/runner-commands.ts";
import { RUNNER_VARIABLE } from "./protocol.ts";
import { plainError, serveRunner } from "./rpc.ts";
import { Runners } from "./runners.ts";
import { selectionOf } from "./selection.ts";
import { planSuite, startSuites } from "./start.ts";

export default async function startHosts(config: FullConfig): Promise<() => Promise<void>> {
  let settings: Settings | undefined;
  const root = config.configFile ? dirname(config.configFile) : process.cwd();
  const secrets = new Secrets(root);
  const shown = (error: unknown): string => redactText(messageOf(error), secrets);
  redactStream(process.stderr, secrets);
  try {
    settings = await loadSettings(root, secrets);
    // Whatever becomes of this run, an earlier green report must not speak for it.
    writeReport(settings.reportFolder, buildReport([], { complete: false, problems: ["The run did not finish."] }));
    const plan = planSuite(settings, selectionOf(config));
    const suites = await startSuites(plan, runningStackOf(settings.environment));
    const runners = new Runners(plan, suites);
    const server = await serveRunner((project) => runners.runnerOf(project));
    process.env[RUNNER_VARIABLE] = server.url;

    return async () => {
      try {
        const line = summaryLine(runners.report ?? runners.write(false));
        const uncovered = !runners.report && !plan.selection.filtered;
        // Playwright prints its totals after the teardown.
        process.once("exit", (status) => {
          if (status === 0 && uncovered) {
            console.error(
              "The coverage spec did not run, so this run proves nothing. Drop --no-deps, and check coverageSpec in the config.",
            );
            process.exitCode = exitStatus.usage;
          }
          streamForPeople(config).write(`${withoutRunnerCommands(line)}\n`);
        });
        if (runners.hasKitFailed()) failWith(exitStatus.kit);
      } catch (error) {
        failWith(exitStatusOf(error));
        throw plainError(shown(error));
      } finally {
        await server.stop();
        await Promise.all(suites.map(({ stack }) => stopStack(stack))).catch((error: unknown) => {
          failWith(exitStatus.kit);
          throw plainError(shown(error));
        });
      }
    };
  } catch (error) {
    failWith(exitStatusOf(error));
    if (settings) writeReport(settings.reportFolder, buildReport([], { complete: false, problems: [shown(error)] }));
    throw plainError(shown(error));
  }
}

/** Playwright knows only 1 for a failure. */
function failWith(status: number): void {
  process.once("exit", (given) => {
    if (given === 1) process.exitCode = status;
  });
}

function streamForPeople({ reporter }: FullConfig): NodeJS.WriteStream {
  const machineReads = reporter.some(
    ([name, options]) =>
      (name === "json" || name === "junit") && !(options as { outputFile?: string } | undefined)?.outputFile,
  );
  return machineReads ? process.stderr : process.stdout;
}
