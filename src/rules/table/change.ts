import type { Place } from "../finding.ts";
import { doubtIf, rulesOver } from "../rule.ts";

/** How a tool, a handler or a whole plugin differs from what was stored of it. */
export interface Change extends Pick<Place, "tool" | "handler"> {
  /** `breaks` is against a baseline, and the others are against the snapshot. */
  what: "differs" | "new" | "gone" | "breaks";
  lines: string[];
  /** Only what breaks callers counts, and this does not. */
  isHarmless?: boolean;
}

const { error } = rulesOver<Change>();

export const changeRules = {
  "tool-changed": error(({ what, tool, handler, isHarmless }) => ({
    what,
    isOfPlugin: tool === undefined && !handler,
    doubt: doubtIf({ harmless: isHarmless }),
  })),
};
