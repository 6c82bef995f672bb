const MAX_LENGTH = 600;

/** The body of the nearest `catch` around a place, given the code that follows that place. */
export function catchClauseAround(codeAfter: string): string | undefined {
  let depth = 0;
  let outermost = 0;
  let start: number | undefined;
  for (const { 0: brace, index } of codeAfter.matchAll(/[{}]/g)) {
    depth += brace === "{" ? 1 : -1;
    if (start !== undefined) {
      if (depth === outermost && index > start) return codeAfter.slice(start, index).slice(0, MAX_LENGTH);
    } else if (depth < outermost) {
      outermost = depth;
      const opening = /^\}\s*catch\s*(\(\s*[\w$]+\s*\))?\s*\{/.exec(codeAfter.slice(index, index + 100))?.[0];
      if (opening) start = index + opening.length - 1;
    }
  }
  return undefined;
}
