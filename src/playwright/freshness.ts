import { WatchedFiles } from "../check/watch/watched-files.ts";
import { isError } from "../rules/finding.ts";
import { judgeHandler } from "../diagnosis/judge-handler.ts";
import { joinStack } from "../engine/attach.ts";
import { installAll } from "../engine/boot.ts";
import type { Driver } from "../engine/driver.ts";
import { subjectsOf } from "../engine/judging.ts";
import type { Host } from "../hosts/host.ts";
import type { Plugin } from "../hosts/plugin.ts";
import { changesUsersStack } from "../settings/attachment.ts";
import type { Settings } from "../settings/load.ts";
import { UsageError } from "../system/errors.ts";
import { createQueue } from "../system/waiting.ts";

/**
 * Keeps a host that serves many runs on the plugins as they are now. The returned function loads what has changed since
 * the last run. A host that a run has spoilt, or that cannot reload, is replaced.
 */
export function keepFresh(host: Host, plugins: Plugin[], settings: Settings): (stack: Driver) => Promise<void> {
  const inFolders = plugins.filter(({ isServer }) => !isServer);
  const files = new WatchedFiles(host, inFolders, settings.root, settings.reportFolder);
  const queue = createQueue();
  let loaded = files.read();
  let isJoined = false;
  return (stack) =>
    queue(async () => {
      const [changed] = files.changedSettings();
      if (changed) throw new UsageError(`${changed} has changed. Run Playwright's global setup again, or restart it.`);
      if (!stack.facts.isOwned && changesUsersStack(settings)) isJoined ||= await joinStack(stack).then(() => true);
      // The plugins of an attached gateway are its owner's.
      if (!stack.facts.isOwned) return;
      if (files.changes().length > 0) await files.build(stack.resources.settings);
      const now = files.read();
      const stale = now
        .filter(({ id }) => stack.plugins.some((plugin) => plugin.id === id))
        .filter((plugin) => !loaded.includes(plugin) || remembersRun(stack, plugin.id));
      await stack.renew(await installAll(stack.plan.release, stale, stack.resources));
      loaded = now;
    });
}

/** A copy keeps the record of its handlers' runs, and an earlier run's probes and failures must not count in this one. */
function remembersRun(stack: Driver, id: string): boolean {
  const subject = subjectsOf(stack, true).find(({ plugin }) => plugin.id === id);
  const ran = subject?.plugin.handlers?.filter(({ runs }) => runs.length > 0) ?? [];
  if (stack.session.reload && ran.some(({ kind }) => ["command", "route", "method"].includes(kind))) return true;
  return ran.some((handler) => subject && judgeHandler(handler, subject).findings.some(isError));
}
