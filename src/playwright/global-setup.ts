import { dirname } from "node:path";
import type { FullConfig } from "@playwright/test";
import { redactStream } from "../evidence/redacted-stream.ts";
import { redactText, Secrets } from "../evidence/secrets.ts";
import { changesUsersStack } from "../settings/attachment.ts";
import { loadSettings } from "../settings/load.ts";
import { exitStatusOf, messageOf } from "../system/errors.ts";
import { failWith } from "./exit-status.ts";
import { startHosts } from "./hosts.ts";
import { RUNNER_VARIABLE } from "./protocol.ts";
import { plainError, serveRunner } from "./rpc.ts";
import { selectionOf } from "./selection.ts";
import { markUnfinished } from "./unfinished.ts";

export default async function globalSetup(config: FullConfig): Promise<() => Promise<void>> {
  const root = config.configFile ? dirname(config.configFile) : process.cwd();
  const secrets = new Secrets(root);
  redactStream(process.stderr, secrets);
  delete process.env[RUNNER_VARIABLE];
  try {
    const settings = await loadSettings(root, secrets, true);
    // Playwright tears down only after SIGINT, and what a run has made in a stack of the user's must be taken back.
    if (changesUsersStack(settings)) process.once("SIGTERM", () => process.kill(process.pid, "SIGINT"));
    const hosts = await startHosts(settings, selectionOf(config));
    // It outlasts the teardown, since Playwright tells how a run has ended only after that.
    process.env[RUNNER_VARIABLE] = (await serveRunner((project) => hosts.serving(project))).url;
    return () => hosts.release();
  } catch (error) {
    const problem = redactText(messageOf(error), secrets);
    failWith(exitStatusOf(error));
    markUnfinished(root, problem);
    throw plainError(problem);
  }
}
