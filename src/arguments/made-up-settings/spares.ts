import type { OpenSetting } from "../../evidence/setting.ts";
import { hasRead } from "../../rules/absence.ts";
import { progressOf, type SettingsTrial } from "./trouble.ts";

/** Each costs a boot. */
const MAX_TRIALS = 6;

/** Finds the texts that nobody asked for and that hide a tool, as a filter does, by leaving them out in groups. */
export class Spares {
  /** To be left out of the next trial. */
  group: OpenSetting[] = [];
  readonly #groups: OpenSetting[][];
  #trials = 0;

  constructor(unasked: OpenSetting[], { plugin: { registration } }: SettingsTrial) {
    const read = unasked.filter(({ part, path }) => part === "env" || hasRead(registration, path.join(".")));
    this.#groups = read.length > 0 ? [read] : [];
  }

  /** `trial` was without the latest group. Tells whether there is another. */
  learn(trial: SettingsTrial, best: SettingsTrial): boolean {
    const { group } = this;
    // One that the plugin needs may stand beside one that hides a tool.
    const hasNeeded = progressOf(trial)[0] === 0 || progressOf(trial)[1] < progressOf(best)[1];
    const half = Math.ceil(group.length / 2);
    if (hasNeeded && group.length > 1) this.#groups.push(group.slice(half), group.slice(0, half));
    this.group = ++this.#trials > MAX_TRIALS ? [] : (this.#groups.shift() ?? []);
    return this.group.length > 0;
  }
}
