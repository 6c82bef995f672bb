export type Method = (this: unknown, ...args: unknown[]) => unknown;

/** Replaces a method, and keeps its name, length and markers such as that of `util.promisify`. */
export function patch<Self>(
  owner: object,
  name: string,
  apply: (original: Method, self: Self, args: unknown[]) => unknown,
): void {
  Reflect.set(owner, name, new Proxy(Reflect.get(owner, name) as Method, { apply }));
}

/** Tells who asks for a property that a prototype lacks. The answer is `undefined`, and setting it works, as before. */
export function watchAbsent(prototype: object, key: string | symbol, onRead: (self: unknown) => void): void {
  Object.defineProperty(prototype, key, {
    configurable: true,
    get(this: unknown): undefined {
      onRead(this);
    },
    set(this: unknown, value: unknown) {
      if (Object(this) === this)
        Object.defineProperty(this, key, { value, configurable: true, enumerable: true, writable: true });
    },
  });
}

/**
 * Stands in for an object, with some of its properties replaced. Its keys and prototype are the original's, so a host
 * that spreads it keeps and loses the same things; and its methods run on the original, as private fields demand.
 * `otherwise` gives each property that has no replacement.
 */
export function overlay<Original extends object>(
  original: Original,
  replacements: Record<string, (value: unknown) => unknown>,
  otherwise: (value: unknown, key: string) => unknown = (value) => value,
): Original {
  const read = (key: string | symbol): unknown => {
    const found: unknown = Reflect.get(original, key);
    const replace = typeof key === "string" && (Object.hasOwn(replacements, key) ? replacements[key] : otherwise);
    const value = replace ? replace(found, key) : found;
    if (typeof value !== "function" || key === "constructor") return value;
    return new Proxy(value, {
      apply: (target, self, args) => Reflect.apply(target, self === proxy ? original : self, args),
    });
  };
  // The target is blank, because a proxy may not misreport a frozen one.
  const proxy: Original = new Proxy({} as Original, {
    get: (_blank, key) => read(key),
    set: (_blank, key, value) => Reflect.set(original, key, value),
    has: (_blank, key) => Reflect.has(original, key),
    deleteProperty: (_blank, key) => Reflect.deleteProperty(original, key),
    defineProperty: (blank, key, descriptor) =>
      Reflect.defineProperty(original, key, descriptor) && Reflect.defineProperty(blank, key, descriptor),
    ownKeys: () => Reflect.ownKeys(original),
    getPrototypeOf: () => Reflect.getPrototypeOf(original),
    getOwnPropertyDescriptor(blank, key) {
      const descriptor = Reflect.getOwnPropertyDescriptor(original, key);
      return (
        Reflect.getOwnPropertyDescriptor(blank, key) ??
        (descriptor && { value: read(key), writable: true, enumerable: descriptor.enumerable, configurable: true })
      );
    },
  });
  return proxy;
}
