// What a plugin looks for in its settings and does not find. It gets the same answers as without the tap.
import type { LookUp } from "../../evidence/setting.ts";
import { isObject, mapValues } from "../../system/values.ts";
import { currentWork, reportChange } from "./channel.ts";
import { callerFrame, isHostOrNode } from "./frames.ts";
import type { Method } from "./patch.ts";
import { PROTOCOL, untrackAs } from "./tracking.ts";

type Note = (lookUp: LookUp) => void;

/** Each costs a write, and a tool may look a key up for every record that it meets. */
const MAX_LOOK_UPS = 20_000;
let amount = 0;
/** The `register` or the factory that is running, with its latest look-up. */
let loading: { factory: string | undefined; latest?: { path: string[]; note: Note } } | undefined;

/** A copy of the settings that reports each look-up in them that finds nothing, or a switch that is off. */
export function watchSettings(settings: unknown, instance: string): unknown {
  const note: Note = (lookUp) => {
    const { run, tool } = currentWork.getStore()?.call ?? {};
    if (loading) loading.latest = { path: lookUp.path, note };
    if ((!loading && !tool) || ++amount > MAX_LOOK_UPS) return;
    const by = loading ? { factory: loading.factory } : { run, tool };
    reportChange(JSON.stringify([by, lookUp]), { kind: "looked-up", instance, by, lookUp });
  };
  return watched(settings, [], note);
}

/** Runs `register` or a factory. A Set or a Map that it builds straight from a setting then stands for that setting. */
export function whileLoading<Result>(factory: string | undefined, work: () => Result): Result {
  const [outer, real] = [loading, { Set, Map }];
  loading = { factory };
  if (!outer) Object.assign(globalThis, COLLECTIONS);
  try {
    return work();
  } finally {
    loading = outer;
    Object.assign(globalThis, real);
  }
}

const COLLECTIONS = mapValues<SetConstructor | MapConstructor, unknown>(
  { Set, Map },
  (real) =>
    new Proxy(real, {
      construct(target, args, derived) {
        const made = Reflect.construct(target, args, derived) as Set<unknown> | Map<unknown, unknown>;
        const source = args.length > 0 ? loading?.latest : undefined;
        const caller = source && callerFrame();
        if (loading) loading.latest = undefined;
        if (source && caller && !isHostOrNode(caller)) watchCollection(made, source.path, source.note);
        return made;
      },
    }),
);

function watchCollection(made: Set<unknown> | Map<unknown, unknown>, path: string[], note: Note): void {
  const has = made.has.bind(made);
  for (const name of made instanceof Map ? ["has", "get"] : ["has"]) {
    const ask = Reflect.get(made, name) as Method;
    const value = (key: unknown): unknown => {
      if (typeof key === "string" && !has(key)) note({ path, member: key });
      return ask.call(made, key);
    };
    Object.defineProperty(made, name, { value, configurable: true, writable: true });
  }
}

function watched(value: unknown, path: string[], note: Note): unknown {
  if (!isObject(value) && !Array.isArray(value)) return value;
  // The copy holds its children's proxies, since a proxy may not misreport an object that the plugin has frozen.
  const copy: object = isObject(value)
    ? mapValues(value, (child, key) => watched(child, [...path, key], note))
    : [...value];
  const isList = Array.isArray(copy);
  const ask = (key: string | symbol): void => {
    if (isList && (key === "length" || key === "0")) note({ path, isListing: true });
    if (typeof key !== "string" || PROTOCOL.has(key) || (isList && /^\d+$/.test(key))) return;
    if (!(key in copy) || Reflect.get(copy, key) === false) note({ path: [...path, key] });
  };
  const proxy = new Proxy(copy, {
    get(target, key) {
      ask(key);
      const found: unknown = Reflect.get(target, key);
      if (!isList || (key !== "includes" && key !== "indexOf")) return found;
      return (member: unknown, ...rest: unknown[]) => {
        if (typeof member === "string" && !copy.includes(member)) note({ path, member });
        return (found as Method).call(copy, member, ...rest);
      };
    },
    has: (target, key) => (ask(key), Reflect.has(target, key)),
    getOwnPropertyDescriptor: (target, key) => (ask(key), Reflect.getOwnPropertyDescriptor(target, key)),
    set: (target, key, child) => Reflect.set(target, key, child),
    ownKeys: (target) => (note({ path, isListing: true }), Reflect.ownKeys(target)),
  });
  return untrackAs(proxy, () => value);
}
