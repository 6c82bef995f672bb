import { collect, type Schema, sizeRange } from "./schema.ts";
import {
  fingerprint,
  isShallow,
  MAX_CHARACTERS,
  MAX_ENTRIES,
  type Place,
  type Proposals,
  type Search,
  type Sequence,
} from "./search.ts";

const EXTRA_LENGTHS = 8;

/** Arrays of one item, or as many as the tuple and the bounds ask for; then other lengths. */
export function proposeArrays(parts: Schema[], place: Place, search: Search): Proposals {
  const { min, max } = sizeRange(parts, "minItems", "maxItems");
  const quotas = parts.flatMap(({ contains, minContains = 1, maxContains = Infinity }) =>
    contains ? [{ wanted: contains, unwanted: { not: contains }, least: minContains, most: maxContains }] : [],
  );
  const least = Math.max(min, ...quotas.map((quota) => quota.least));
  if (least > MAX_ENTRIES) {
    search.giveUp(place, `demands ${least} items, and the limit is ${MAX_ENTRIES}`);
    return [];
  }

  const tupleLength = Math.max(0, ...collect(parts, "prefixItems").map((tuple) => tuple.length));
  const isUnique = collect(parts, "uniqueItems").length > 0;
  const sequences = new Map<string, Sequence>();

  function itemValues(index: number, extra: Schema[]): Sequence {
    const key = `${Math.min(index, tupleLength)} ${JSON.stringify(extra)}`;
    const itemPlace = { name: place.name, path: `${place.path}[${index}]`, ancestors: [...place.ancestors, parts] };
    const sequence = sequences.get(key) ?? search.values([...itemSchemas(parts, index), ...extra], itemPlace);
    sequences.set(key, sequence);
    return sequence;
  }

  /** The first item takes its `variation`th value, which tells arrays of one length apart. */
  function build(length: number, variation: number): unknown[] | undefined {
    const items: unknown[] = [];
    const used = new Set<string>();
    const cursors = new Map<Sequence, number>();
    const tallies = quotas.map((quota) => ({ ...quota, count: 0 }));
    let characters = 0;

    const take = (values: Sequence): unknown => {
      if (items.length === 0) return values(variation);
      let cursor = cursors.get(values) ?? 0;
      while (isUnique && values(cursor) !== undefined && used.has(fingerprint(values(cursor)))) cursor++;
      cursors.set(values, cursor);
      return values(cursor);
    };

    while (items.length < length) {
      const owed = tallies.filter(({ count, least }) => count < least).map(({ wanted }) => wanted);
      const barred = tallies.filter(({ count, most }) => count >= most).map(({ unwanted }) => unwanted);
      let item: unknown;
      for (const extra of [owed, ...owed.map((wanted) => [wanted]), []]) {
        if (item === undefined) item = take(itemValues(items.length, [...extra, ...barred]));
      }
      if (item === undefined) return undefined;

      const key = fingerprint(item);
      characters += key.length;
      if (characters > MAX_CHARACTERS) {
        search.giveUp(place, `demands more than the limit of ${MAX_CHARACTERS} characters`);
        return undefined;
      }
      used.add(key);
      items.push(item);
      for (const tally of tallies) if (search.accepts([tally.wanted], item)) tally.count++;
    }
    return items;
  }

  function* ofLength(length: number): Generator<unknown[]> {
    for (let variation = 0; variation <= (length === 0 ? 0 : 2 * MAX_ENTRIES); variation++) {
      const items = build(length, variation);
      if (items) yield items;
      // In a tuple of unique items, another first item may leave room for the rest.
      else if (!isUnique || variation >= tupleLength) return;
    }
  }

  const preferred = Math.min(max, Math.max(least, isShallow(place) ? Math.max(1, tupleLength) : 0));
  const others = Array.from({ length: tupleLength + EXTRA_LENGTHS }, (_, extra) => least + extra);
  const lengths = [...new Set([preferred, ...others])].filter((length) => length >= least && length <= max);
  // An empty array is held back in favour of any other, so deep down it must be the only offer.
  return (preferred === 0 && lengths.includes(0) ? [0] : lengths).map(ofLength);
}

function itemSchemas(parts: Schema[], index: number): Schema[] {
  const schemas = parts.flatMap((part) => part.prefixItems?.[index] ?? part.items ?? []);
  return schemas.length > 0 ? schemas : collect(parts, "unevaluatedItems");
}
