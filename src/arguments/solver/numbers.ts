import { collect, type Schema } from "./schema.ts";
import { MAX_ENTRIES, type Proposals } from "./search.ts";

const MAX_COMMON_FACTOR = 10_000;

type Range = { low: number; high: number; includes(value: number): boolean };

/** Small positive whole numbers first; then fractions, zero and below. */
export function proposeNumbers(parts: Schema[], type: "number" | "integer"): Proposals {
  const range = rangeOf(parts);
  const divisors = collect(parts, "multipleOf");
  const wholeStep = commonMultiple([...divisors, 1]);
  if (type === "integer") return [upward(range, wholeStep), downward(range, wholeStep)];
  if (divisors.length > 0) {
    const step = commonMultiple(divisors);
    // Whole numbers pass `multipleOf: 0.01` without rounding trouble.
    return [upward(range, step < 1 ? wholeStep : step), upward(range, step), downward(range, step)];
  }
  const edges = [range.low, range.high].filter((edge) => range.includes(edge));
  return [upward(range, 1), fractions(range), downward(range, 1), edges];
}

function rangeOf(parts: Schema[]): Range {
  const above = Math.max(...collect(parts, "exclusiveMinimum"));
  const below = Math.min(...collect(parts, "exclusiveMaximum"));
  const low = Math.max(above, ...collect(parts, "minimum"));
  const high = Math.min(below, ...collect(parts, "maximum"));
  return { low, high, includes: (value) => value >= low && value <= high && value > above && value < below };
}

function upward(range: Range, step: number): Iterable<number> {
  return multiples(range, step, Math.max(1, Math.floor(range.low / step)), 1);
}

function downward(range: Range, step: number): Iterable<number> {
  return multiples(range, step, Math.min(0, Math.ceil(range.high / step)), -1);
}

function* multiples(range: Range, step: number, firstFactor: number, direction: 1 | -1): Generator<number> {
  // Beyond 2^53, adding one changes nothing.
  const stride = direction * Math.max(1, Math.floor(Math.abs(firstFactor) * Number.EPSILON));
  for (let count = 0; count <= 2 * MAX_ENTRIES; count++) {
    // Adding zero turns -0 into 0.
    const exact = (firstFactor + count * stride) * step + 0;
    if (count > 1 && !range.includes(exact) && !range.includes(tidy(exact))) return;
    yield* [...new Set([tidy(exact), exact])].filter((value) => range.includes(value));
  }
}

function* fractions(range: Range): Generator<number> {
  const start = range.high > 0 ? Math.max(range.low, 0) : Math.max(range.low, range.high - 1);
  const width = Math.min(range.high - start, 1);
  for (let divisor = 2; divisor <= 2 * MAX_ENTRIES; divisor++) {
    const value = tidy(start + width / divisor);
    if (!range.includes(value)) return;
    yield value;
  }
}

function commonMultiple(divisors: number[]): number {
  return divisors.reduce((multiple, divisor) => {
    const [small, large] = [Math.min(multiple, divisor), Math.max(multiple, divisor)];
    for (let factor = 1; factor <= MAX_COMMON_FACTOR; factor++) {
      if (Number.isInteger(tidy((large * factor) / small))) return tidy(large * factor);
    }
    return large * small;
  });
}

/** Removes the noise of binary fractions, as in 0.30000000000000004. */
function tidy(value: number): number {
  return Number.isInteger(value) ? value : Number(value.toPrecision(15));
}
