import { redactText, type Secrets } from "../evidence/secrets.ts";
import type { Host } from "../hosts/host.ts";
import { runningStackOf } from "../settings/attachment.ts";
import type { Settings } from "../settings/load.ts";
import { KitError, messageOf } from "../system/errors.ts";
import { Freshness } from "./freshness.ts";
import type { PlaywrightRun, RunApi, RunnerApi } from "./protocol.ts";
import type { Selection } from "./selection.ts";
import { planSuite, startSuites, type Suite } from "./start.ts";
import { SuiteRun } from "./suite-run.ts";

/** The hosts that one global setup has started. Playwright's UI and editors send many runs through them. */
export class Hosts {
  readonly #settings: Settings;
  readonly #secrets: Secrets;
  readonly #started: Suite[];
  readonly #freshness: Map<Host, Freshness>;
  #run: SuiteRun | undefined;
  #isRunOpen = false;
  #isReleased = false;

  static async start(settings: Settings, selection: Selection, secrets: Secrets): Promise<Hosts> {
    const plan = planSuite(settings, selection);
    // Before the plugins are copied, so that no edit falls in between.
    const freshness = new Map(plan.hosts.map(({ host, plugins }) => [host, new Freshness(host, plugins, settings)]));
    return new Hosts(settings, secrets, await startSuites(plan, runningStackOf(settings.environment)), freshness);
  }

  private constructor(settings: Settings, secrets: Secrets, started: Suite[], freshness: Map<Host, Freshness>) {
    this.#settings = settings;
    this.#secrets = secrets;
    this.#started = started;
    this.#freshness = freshness;
  }

  /** What a worker of a project, or the reporter, talks to. */
  serving(project: string): Partial<RunnerApi> & RunApi {
    const api: RunApi = {
      begin: async (selection) => this.#begin(selection),
      tell: async (told) => this.#current().tell(told),
      conclude: async () => this.#current().conclude(),
      end: (told) => this.#end(told),
    };
    return Object.assign(this.#run?.runnerOf(project) ?? {}, api);
  }

  /** The last report is made of what the hosts have seen, so they stay until Playwright has told how the run ended. */
  async release(): Promise<void> {
    this.#isReleased = true;
    // The user's own teardown comes next, and may stop an attached gateway before it has its config back.
    for (const { stack } of this.#started) if (!stack.facts.isOwned) await stack.session.stop();
    if (!this.#isRunOpen) await Promise.all(this.#started.splice(0).map(({ stack }) => stack.stop()));
  }

  #begin(selection: Selection): void {
    const plan = planSuite(this.#settings, selection);
    const suites = this.#started.flatMap((suite) => {
      const own = plan.hosts.find(({ host }) => host === suite.stack.resources.host);
      const ready = this.#freshness.get(suite.stack.resources.host)?.renew(suite.stack);
      return own ? { suite: { ...suite, ...own }, ready } : [];
    });
    this.#run = new SuiteRun(plan, suites, this.#secrets);
    this.#isRunOpen = true;
  }

  async #end(told: PlaywrightRun): ReturnType<RunApi["end"]> {
    // Playwright has stopped before it had loaded the tests.
    const run = this.#isRunOpen ? this.#current() : new SuiteRun(this.#emptyPlan(), [], this.#secrets);
    this.#isRunOpen = false;
    try {
      // After its globalTimeout, Playwright runs no teardown.
      const isOver = this.#isReleased || told.status === "timedout";
      return await run.end(told, async () => (isOver ? this.release() : undefined));
    } catch (error) {
      throw new KitError(redactText(messageOf(error), this.#secrets));
    }
  }

  #emptyPlan(): ReturnType<typeof planSuite> {
    const selection = { all: [], chosen: [], needed: [], whole: true, filtered: true, shard: null };
    return { settings: this.#settings, selection, hosts: [] };
  }

  #current(): SuiteRun {
    if (this.#run) return this.#run;
    throw new KitError("No run has begun.");
  }
}
