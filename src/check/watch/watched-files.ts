import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { runBuild } from "../../engine/build.ts";
import type { Host } from "../../hosts/host.ts";
import type { Plugin } from "../../hosts/plugin.ts";
import { type Settings, settingsFileCandidates, SUITE_FILE } from "../../settings/load.ts";
import { readText } from "../../system/files.ts";
import { messageOf } from "../../system/errors.ts";
import { unique } from "../../system/values.ts";
import { differences, type Stamps, stampsOf } from "./stamps.ts";

/** Some paths, and what their files were like when they were last read. */
interface Reading {
  paths: string[];
  stamps: Stamps;
}

const INTERVAL_MS = 100;
const MOST_BUILDS = 3;
/** Looking takes at most about this share of the time, however many files there are. */
const BUSY_SHARE = 0.1;

/**
 * The files that verdicts depend on. They are compared and not listened to: a verdict needs an answer at the moment
 * when it is shown, and file events come late, or in a container's or WSL's mounts never.
 */
export class WatchedFiles {
  readonly #host: Host;
  readonly #root: string;
  readonly #reportFolder: string;
  readonly #firstSettings: Map<string, string>;
  #settings: Reading;
  #plugins: (Reading & { source: Plugin })[];
  #intervalMs = INTERVAL_MS;
  /** The files that two builds in a row have written. */
  readonly #outputs = new Set<string>();

  constructor(host: Host, plugins: Plugin[], root: string, reportFolder: string) {
    this.#host = host;
    this.#root = root;
    this.#reportFolder = reportFolder;
    this.#settings = this.#readSettings();
    this.#firstSettings = this.#settingsTexts();
    this.#plugins = plugins.map((source) => this.#readPlugin(source));
  }

  /** The plugins as they are now. One whose files have not changed is the same object as last time. */
  read(): Plugin[] {
    this.#settings = this.#readSettings();
    this.#plugins = this.#plugins.map((plugin) =>
      differences(plugin.stamps, this.#stamp(plugin.paths)).length > 0 ? this.#readPlugin(plugin.source) : plugin,
    );
    return this.#plugins.map(({ source }) => source);
  }

  /** A file that changes during a build may be its output or a save, so the build runs again unless it is known for an output. */
  async build(settings: Settings): Promise<void> {
    const paths = this.#readings().flatMap((reading) => reading.paths);
    for (let earlier: string[] = [], builds = 0; settings.build !== undefined && builds < MOST_BUILDS; builds++) {
      const before = this.#stamp(paths);
      const [build] = await Promise.allSettled([runBuild(settings)]);
      const written = differences(before, this.#stamp(paths));
      for (const file of written) if (earlier.includes(file)) this.#outputs.add(file);
      const isCurrent = written.every((file) => this.#outputs.has(file));
      if (build.status === "rejected" && (isCurrent || builds + 1 === MOST_BUILDS)) throw build.reason;
      if (isCurrent) return;
      earlier = written;
    }
  }

  /** The files that have changed since `read`. */
  changes(): string[] {
    const startedAt = performance.now();
    const changed = this.#readings().flatMap(({ paths, stamps }) => differences(stamps, this.#stamp(paths)));
    this.#intervalMs = Math.max(INTERVAL_MS, (performance.now() - startedAt) / BUSY_SHARE);
    return unique(changed);
  }

  /** Gives the next changes, or none once `isDue` says that there is other work. */
  async nextChanges(isDue: () => boolean): Promise<string[]> {
    for (;;) {
      const changed = this.changes();
      if (changed.length > 0 || isDue()) return changed;
      await pause(this.#intervalMs);
    }
  }

  /** Waits for the end of a burst of saves. */
  async settle(): Promise<void> {
    const paths = this.#readings().flatMap((reading) => reading.paths);
    for (let before = this.#stamp(paths); ;) {
      await pause(this.#intervalMs);
      const after = this.#stamp(paths);
      if (differences(before, after).length === 0) return;
      before = after;
    }
  }

  /** The settings files that no longer say what they said at the start. */
  changedSettings(): string[] {
    return differences(this.#firstSettings, this.#settingsTexts());
  }

  #readings(): Reading[] {
    return [this.#settings, ...this.#plugins];
  }

  #readSettings(): Reading {
    const paths = [
      ...settingsFileCandidates(this.#root),
      join(this.#root, SUITE_FILE),
      join(this.#root, ".env"),
    ].filter((path) => !statSync(path, { throwIfNoEntry: false })?.isDirectory());
    return { paths, stamps: this.#stamp(paths) };
  }

  #settingsTexts(): Map<string, string> {
    return new Map([...this.#readSettings().stamps.keys()].map((file) => [file, readText(file)]));
  }

  /** The folder is stamped first, so that a save while it is read counts as a change. */
  #readPlugin(last: Plugin): Reading & { source: Plugin } {
    const { folder } = last;
    if (last.isServer) {
      const paths = this.#host.kind.importedPaths?.(last) ?? [];
      return { source: { ...last }, paths, stamps: this.#stamp(paths) };
    }
    const own = this.#stamp([folder]);
    try {
      const source = this.#host.kind.read(folder);
      const imported = this.#host.kind.importedPaths?.(source) ?? [];
      return { source, paths: [folder, ...imported], stamps: new Map([...this.#stamp(imported), ...own]) };
    } catch (error) {
      const detail = existsSync(folder) ? `its files cannot be read: ${messageOf(error)}` : "its folder is gone";
      return { source: { ...last, failure: { kind: "rejected", detail } }, paths: [folder], stamps: own };
    }
  }

  #stamp(paths: string[]): Stamps {
    return stampsOf(paths, this.#reportFolder);
  }
}
