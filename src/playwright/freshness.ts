import { WatchedFiles } from "../check/watch/watched-files.ts";
import { isError } from "../diagnosis/finding.ts";
import { judgeHandler } from "../diagnosis/handler/judge-handler.ts";
import { installAll } from "../engine/boot.ts";
import { callControl } from "../engine/control.ts";
import { subjectsOf } from "../engine/judging.ts";
import type { Stack } from "../engine/stack.ts";
import type { Host, Plugin } from "../hosts/host.ts";
import type { OwnedSession } from "../hosts/session.ts";
import type { Settings } from "../settings/load.ts";
import { UsageError } from "../system/errors.ts";
import { step } from "../system/progress.ts";
import { createQueue } from "../system/waiting.ts";
import { bootForSuite, type OwnedStack } from "./start.ts";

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

  /** Loads what has changed since the last run. A host that this run has spoilt, or that cannot reload, is replaced. */
  renew(stack: Stack, isSpoilt: boolean): Promise<void> {
    return this.#queue(async () => {
      const [changed] = this.#files.changedSettings();
      if (changed) throw new UsageError(`${changed} has changed. Run Playwright's global setup again, or restart it.`);
      // The plugins of an attached gateway are its owner's.
      if (!("release" in stack)) return;
      const now = this.#files.read();
      const stale = now.filter(
        (plugin) => !this.#loaded.includes(plugin) || remembersRun(stack as OwnedStack, plugin.id),
      );
      await renew(stack as OwnedStack, stale, isSpoilt);
      this.#loaded = now;
    });
  }
}

async function renew(stack: OwnedStack, stale: Plugin[], isSpoilt: boolean): Promise<void> {
  const { resources, release, session } = stack;
  const held = stale.filter(({ id }) => stack.plugins.some((plugin) => plugin.id === id));
  const isUsable = !isSpoilt && !session.hasEnded();
  if (held.length === 0 && isUsable) return;
  const fresh = await installAll(release, held, resources);
  stack.plugins = stack.plugins.map((old) => fresh.find(({ id }) => id === old.id) ?? old);
  if (isUsable && session.reload && (await reload(stack, session.reload, fresh))) return;
  await session.stop();
  Object.assign(stack, await bootForSuite(resources, stack.plugins, session.setup));
}

/** Tells whether the running host now holds each of the plugins that will load. */
async function reload(stack: OwnedStack, swap: NonNullable<OwnedSession["reload"]>, fresh: Plugin[]): Promise<boolean> {
  const { resources, release, session } = stack;
  // A boot goes on past a plugin that does not load, but a reload is all or nothing.
  const failed = [...stack.excluded, ...session.plugins().filter(({ failure }) => failure)];
  stack.excluded = [
    ...failed.filter(
      ({ id }, index) => failed.findIndex((each) => each.id === id) === index && !fresh.some((each) => each.id === id),
    ),
    ...fresh.filter(({ failure }) => failure).map((each) => release.inspect(each, resources.pluginConfig[each.id])),
  ];
  for (;;) {
    const admitted = stack.plugins.filter(({ id }) => !stack.excluded.some((each) => each.id === id));
    if (admitted.some(({ isServer }) => isServer) || session.hasEnded()) return false;
    const outcome = await step("Reloading the plugins", () =>
      swap(admitted, fresh, (form) => callControl(stack, form)),
    );
    if (typeof outcome === "string") return outcome === "loaded";
    stack.excluded.push(...outcome.blamed);
  }
}

/** A copy keeps the record of its handlers' runs, and an earlier run's probes and failures must not count in this one. */
function remembersRun(stack: OwnedStack, id: string): boolean {
  const subject = subjectsOf(stack, true).find(({ plugin }) => plugin.id === id);
  const ran = subject?.plugin.handlers?.filter(({ runs }) => runs.length > 0) ?? [];
  if (stack.session.reload && ran.some(({ kind }) => ["command", "route", "method"].includes(kind))) return true;
  return ran.some((handler) => subject && judgeHandler(handler, subject).findings.some(isError));
}
