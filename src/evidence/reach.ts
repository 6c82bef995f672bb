import type { Obstacle } from "./cause.ts";

/** A rule of an operator's config that keeps a tool from an agent. */
export interface HidingRule {
  name: string;
  /** What the config lacks. Absent for a denial. */
  cause?: Obstacle;
  /** It keeps the whole plugin from loading, so a denial of one tool would never be seen. */
  unloads?: boolean;
}

/** What turns of one agent showed of one tool. */
export interface Reach {
  agent: string;
  offered: boolean;
  /** Empty for a tool that is hidden even with no policy at all. */
  hiddenBy: HidingRule[];
}
