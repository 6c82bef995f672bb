import { syncBuiltinESMExports } from "node:module";
import v8 from "node:v8";
import { MessagePort, Worker } from "node:worker_threads";
import { patch } from "./patch.ts";

export interface Reads {
  names: Set<string>;
  everything: boolean;
}

/** What `await`, `JSON.stringify` and the like ask of any object. */
export const PROTOCOL = new Set([
  "then",
  "toJSON",
  "inspect",
  "length",
  "__esModule",
  "$$typeof",
  ...Object.getOwnPropertyNames(Object.prototype),
]);
const MAX_NAMES = 500;
/** Few enough that the walk cannot overflow the stack. */
const MAX_OBJECTS = 2000;

/** For each of the tap's proxies, how to get what it stands for. */
const tracked = new WeakMap<object, () => unknown>();

/** Has `untrack` replace a proxy with what `reveal` gives. */
export function untrackAs<Tracked extends object>(proxy: Tracked, reveal: () => unknown): Tracked {
  tracked.set(proxy, reveal);
  return proxy;
}

/** The parameters, behind a proxy that notes each read. */
export function track(params: unknown, reads: Reads): unknown {
  if (typeof params !== "object" || params === null) return params;
  const note = (key: string | symbol): void => {
    if (typeof key === "string" && reads.names.size < MAX_NAMES && (Object.hasOwn(params, key) || !PROTOCOL.has(key)))
      reads.names.add(key);
  };
  // Listing the keys, as for a log line or a guard, reads nothing yet. A copy starts to get them before it awaits anything.
  let listed = false;
  let copying = false;
  const proxy = new Proxy(params, {
    get(target, key) {
      note(key);
      copying ||= listed;
      reads.everything ||= copying && Object.keys(target).every((name) => reads.names.has(name));
      return Reflect.get(target, key);
    },
    has: (target, key) => (note(key), Reflect.has(target, key)),
    // `Object.hasOwn` asks in this way, and so does a listing, for each key that is there.
    getOwnPropertyDescriptor(target, key) {
      if (!Object.hasOwn(target, key)) note(key);
      return Reflect.getOwnPropertyDescriptor(target, key);
    },
    set: (target, key, value) => Reflect.set(target, key, value),
    ownKeys(target) {
      listed = true;
      queueMicrotask(() => (listed = false));
      reads.everything ||= Object.keys(target).length === 0;
      return Reflect.ownKeys(target);
    },
  });
  return untrackAs(proxy, () => ((reads.everything = true), untrack(params)));
}

/** The structured clone algorithm refuses any proxy, so on that refusal it gets the parameters themselves. */
export function letTrackedValuesBeCloned(): void {
  const cloners: [object, string][] = [
    [globalThis, "structuredClone"],
    [v8, "serialize"],
    [MessagePort.prototype, "postMessage"],
    [Worker.prototype, "postMessage"],
  ];
  for (const [owner, name] of cloners) {
    patch(owner, name, (clone, self, args) => {
      try {
        return clone.apply(self, args);
      } catch (error) {
        if (!String(error).includes("could not be cloned")) throw error;
        return clone.call(self, untrack(args[0]), ...args.slice(1));
      }
    });
  }
  syncBuiltinESMExports();
}

/** The value with no tracking proxy in its plain objects and collections; the very same value if it had none. */
export function untrack(value: unknown, done = new Map<unknown, unknown>()): unknown {
  if (typeof value !== "object" || value === null) return value;
  const reveal = tracked.get(value);
  if (reveal) return reveal();
  if (done.has(value) || done.size > MAX_OBJECTS) return done.get(value) ?? value;
  done.set(value, value);
  const isPlain = Object.getPrototypeOf(value) === Object.prototype;
  const isList = Array.isArray(value) || value instanceof Map || value instanceof Set;
  const items: unknown[] = isPlain ? Object.entries(value) : isList ? [...value] : [];
  const plain = items.map((item) => untrack(item, done));
  if (plain.every((item, index) => Object.is(item, items[index]))) return value;

  const pairs = plain as [string, unknown][];
  const copy = isPlain
    ? Object.fromEntries(pairs)
    : value instanceof Map
      ? new Map(pairs)
      : value instanceof Set
        ? new Set(plain)
        : plain;
  done.set(value, copy);
  return copy;
}
