import { WatchedFiles } from "../check/watch/watched-files.ts";
import { isError } from "../rules/finding.ts";
import { judgeHandler } from "../diagnosis/judge-handler.ts";
import { installAll } from "../engine/boot.ts";
import type { Driver } from "../engine/driver.ts";
import { subjectsOf } from "../engine/judging.ts";
import type { Host } from "../hosts/host.ts";
import type { Plugin } from "../hosts/plugin.ts";
import type { Settings } from "../settings/load.ts";
import { UsageError } from "../system/errors.ts";
import { createQueue } from "../system/waiting.ts";

/** Keeps a host that serves many runs on the plugins as they are now. */
export class Freshness {
  readonly #files: WatchedFiles;
  readonly #queue = createQueue();
  #loaded: Plugin[];

  constructor(host: Host, plugins: Plugin[], { root, reportFolder }: Settings) {
    const inFolders = plugins.filter(({ isServer }) => !isServer);
    this.#files = new WatchedFiles(host, inFolders, root, reportFolder);
    this.#loaded = this.#files.read();
  }

  /** Loads what has changed since the last run. A host that a run has spoilt, or that cannot reload, is replaced. */
  renew(stack: Driver): Promise<void> {
    return this.#queue(async () => {
      const [changed] = this.#files.changedSettings();
      if (changed) throw new UsageError(`${changed} has changed. Run Playwright's global setup again, or restart it.`);
      // The plugins of an attached gateway are its owner's.
      if (!stack.facts.isOwned) return;
      if (this.#files.changes().length > 0) await this.#files.build(stack.resources.settings);
      const now = this.#files.read();
      const stale = now
        .filter(({ id }) => stack.plugins.some((plugin) => plugin.id === id))
        .filter((plugin) => !this.#loaded.includes(plugin) || remembersRun(stack, plugin.id));
      await stack.renew(await installAll(stack.plan.release, stale, stack.resources));
      this.#loaded = now;
    });
  }
}

/** A copy keeps the record of its handlers' runs, and an earlier run's probes and failures must not count in this one. */
function remembersRun(stack: Driver, id: string): boolean {
  const subject = subjectsOf(stack, true).find(({ plugin }) => plugin.id === id);
  const ran = subject?.plugin.handlers?.filter(({ runs }) => runs.length > 0) ?? [];
  if (stack.session.reload && ran.some(({ kind }) => ["command", "route", "method"].includes(kind))) return true;
  return ran.some((handler) => subject && judgeHandler(handler, subject).findings.some(isError));
}
