import { collect, rangeOf, type Schema } from "../../system/schema/schema.ts";
import type { Place } from "./search.ts";

const STEPS = 64;

/** Small positive whole numbers first; then fractions, zero and below. */
export function* proposeNumbers(parts: Schema[], { serial }: Place): Generator<number> {
  const closed = rangeOf(parts, "minimum", "maximum");
  const open = rangeOf(parts, "exclusiveMinimum", "exclusiveMaximum");
  const [low, high] = [Math.max(closed.min, open.min), Math.min(closed.max, open.max)];
  const counts = [...Array(serial + STEPS).keys()];
  // Whole numbers pass `multipleOf: 0.01` without rounding trouble.
  const steps = [1, ...collect(parts, "multipleOf")];
  const start = high > 0 ? Math.max(low, 0) : Math.max(low, high - 1);

  for (const step of steps) yield* counts.map((count) => tidy((Math.max(1, Math.floor(low / step)) + count) * step));
  if (steps.length === 1) yield* counts.map((count) => tidy(start + Math.min(high - start, 1) / (count + 2)));
  for (const step of steps) yield* counts.map((count) => tidy((Math.min(0, Math.ceil(high / step)) - count) * step));
  yield* [low, high].filter(Number.isFinite);
}

/** Removes the noise of binary fractions, as in 0.30000000000000004. Adding zero turns -0 into 0. */
function tidy(value: number): number {
  return Number.isInteger(value) ? value + 0 : Number(value.toPrecision(15));
}
