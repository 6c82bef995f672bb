import { collect, rangeOf, type Schema } from "../../system/schema/schema.ts";
import { fingerprint } from "../../system/values.ts";
import { giveUp, isShallow, MAX_CHARACTERS, MAX_ENTRIES, type Place, type Search, TOO_LONG } from "./search.ts";

/** An array of one item, or of as many as the tuple and the bounds ask for; then the shortest that is allowed. */
export function* proposeArrays(parts: Schema[], place: Place, search: Search): Generator<unknown[]> {
  const { min, max } = rangeOf(parts, "minItems", "maxItems");
  const quota = Math.max(0, ...parts.map(({ contains, minContains = 1 }) => (contains ? minContains : 0)));
  const least = Math.max(min, quota);
  if (least > MAX_ENTRIES) return giveUp(search, place, `demands ${least} items, and the limit is ${MAX_ENTRIES}`);
  const tupleLength = Math.max(0, ...collect(parts, "prefixItems").map(({ length }) => length));
  const isUnique = parts.some(({ uniqueItems }) => uniqueItems);
  const items: unknown[] = [];
  const taken = new Set<string>();

  function itemAt(index: number): unknown {
    if (!isUnique && index > Math.max(tupleLength, quota)) return items.at(-1);
    const schemas = parts.flatMap((part) => part.prefixItems?.[index] ?? part.items ?? part.unevaluatedItems ?? []);
    const owed = parts.flatMap(({ contains = [], minContains = 1 }) => (index < minContains ? contains : []));
    const [path, ancestors] = [`${place.path}[${index}]`, [...place.ancestors, parts]];
    const serial = place.serial + (isUnique ? index : 0);
    return search.valueFor([...schemas, ...owed], { name: place.name, path, serial, taken, ancestors });
  }

  const length = Math.min(max, Math.max(least, isShallow(place) ? Math.max(1, tupleLength) : 0));
  for (let characters = 0; items.length < length;) {
    const item = itemAt(items.length);
    if (item === undefined) break;
    if ((characters += fingerprint(item).length) > MAX_CHARACTERS) return giveUp(search, place, TOO_LONG);
    if (isUnique) taken.add(fingerprint(item));
    items.push(item);
  }
  yield* [items, items.slice(0, least)];
}
