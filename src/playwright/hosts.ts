import { once } from "node:events";
import { runBuild } from "../engine/build.ts";
import { redactText } from "../evidence/secrets.ts";
import { changesUsersStack, runningStackOf } from "../settings/attachment.ts";
import type { Settings } from "../settings/load.ts";
import { KitError, messageOf } from "../system/errors.ts";
import { keepFresh } from "./freshness.ts";
import type { RunApi } from "./protocol.ts";
import type { Api } from "./rpc.ts";
import type { Selection } from "./selection.ts";
import { planSuite, startSuites } from "./start.ts";
import { SuiteRun } from "./suite-run.ts";

/** The hosts that one global setup has started. Playwright's UI and editors send many runs through them. */
export interface Hosts {
  /** What a worker of a project, or the reporter, talks to. */
  serving(project: string): Partial<Api>;
  release(): Promise<void>;
}

const NO_TESTS: Selection = { all: [], chosen: [], needed: [], whole: true, filtered: true, shard: null };

export async function startHosts(settings: Settings, first: Selection): Promise<Hosts> {
  await runBuild(settings);
  const firstPlan = planSuite(settings, first);
  // Before the plugins are copied, so that no edit falls in between.
  const renewals = new Map(firstPlan.hosts.map(({ host, plugins }) => [host, keepFresh(host, plugins, settings)]));
  const started = await startSuites(firstPlan, runningStackOf(settings.environment, settings.app));
  let run: SuiteRun | undefined;
  let isRunOpen = false;
  let isReleased = false;
  const interrupted = changesUsersStack(settings) && once(process, "SIGINT");

  function current(): SuiteRun {
    if (run) return run;
    throw new KitError("No run has begun.");
  }

  /** The last report is made of what the hosts have seen, so they stay until Playwright has told how the run ended. */
  async function release(): Promise<void> {
    // A shard with no test ends before its app is joined, and still has to report the app's form.
    if (interrupted) await Promise.race([run?.untilReady(), interrupted]);
    isReleased = true;
    run?.leaveOthersHosts();
    // The user's own teardown comes next, and may stop an attached gateway before it has its config back.
    for (const { stack } of started) if (!stack.facts.isOwned) await stack.session.stop();
    if (!isRunOpen) await Promise.all(started.splice(0).map(({ stack }) => stack.stop()));
  }

  const api: RunApi = {
    async begin(selection) {
      const plan = planSuite(settings, selection);
      const suites = started.flatMap((suite) => {
        const own = plan.hosts.find(({ host }) => host === suite.stack.resources.host);
        const ready = renewals.get(suite.stack.resources.host)?.(suite.stack);
        return own ? { suite: { ...suite, ...own }, ready } : [];
      });
      run = new SuiteRun(plan, suites);
      isRunOpen = true;
    },
    tell: async (told) => current().tell(told),
    conclude: async () => current().conclude(),
    async end(told) {
      // With no open run, Playwright has stopped before it had loaded the tests.
      const ending = isRunOpen ? current() : new SuiteRun({ settings, selection: NO_TESTS, hosts: [] }, []);
      isRunOpen = false;
      // After its globalTimeout, Playwright runs no teardown.
      const isOver = isReleased || told.status === "timedout";
      try {
        return await ending.end(told, async () => (isOver ? release() : undefined));
      } catch (error) {
        throw new KitError(redactText(messageOf(error), settings.secrets));
      }
    },
  };
  return { serving: (project) => Object.assign(run?.runnerOf(project) ?? {}, api), release };
}
