import { PROTOCOL, untrack, untrackAs } from "../tracking.ts";
import { type Guess, LIST, OBJECT, type Reading, textFor } from "./guesses.ts";

/** What is known of one place in an answer. */
export interface Shape {
  name: string;
  id: string;
  depth: number;
  /** The first is the one being served. */
  guesses: Guess[];
  /** How many of them have been given up. */
  tried: number;
  fields: Map<string, Shape>;
  item?: Shape;
  /** Present if the API's description says what it is. Gives nothing for a field that it does not have. */
  fieldOf?: (name: string) => Shape | undefined;
  /** It is a vector whose length the tool has corrected. */
  isResized?: boolean;
  /** It was read, and the description does not have it. */
  isUnsent?: boolean;
}

/** What one run of a tool did with its answers. */
export interface Observer {
  read(shape: Shape): void;
  /** It looked into an object or a list, or passed it on. */
  used(shape: Shape): void;
  /** It used an object as a list or a text, or the like. */
  corrected(): void;
  /** For a field that is being read for the first time. */
  guesses(name: string, owner: Pick<Shape, "name" | "id">, reading?: Reading): Guess[];
  /** What will be read of a copy of the answer. */
  awaitedFields: () => [name: string, Reading][];
}

/** Keeps a tool that follows `children` or `replies` from going on for ever. */
export const MAX_DEPTH = 12;
const MAX_FIELDS = 100;
/** What libraries ask of any value to find out what it is. */
const PROBING =
  /^(_(?!id$|source$|embedded$|links$)|\$|@@)|^(pipe|catch|getReader|buffer|byteLength|nodeType|toISOString|getTime|isBuffer|append)$/;
const OF_LISTS =
  /^(\d+|length|map|flatMap|forEach|filter|find|findIndex|findLast|some|every|reduce|join|sort|toSorted|reverse|slice|concat|includes|indexOf|flat|push|pop|shift|at)$/;
const OF_TEXTS =
  /^(to(Locale)?(Lower|Upper)Case|trim(Start|End)?|split|replace(All)?|(starts|ends)With|substr(ing)?|match(All)?|char(Code)?At|pad(Start|End)|localeCompare|normalize)$/;
const OF_NUMBERS = /^(toFixed|toPrecision)$/;

export function newShape(name: string, id: string, guesses: Guess[], depth = 0): Shape {
  return { name, id, depth, guesses, tried: 0, fields: new Map() };
}

export function isContainer({ guesses: [guess] }: Shape): boolean {
  return guess === OBJECT || guess === LIST;
}

/** The answer as plain data. Each object has an id, which a tool that passes the object on gives to other tools. */
export function valueOf(shape: Shape): unknown {
  const [guess] = shape.guesses;
  if (guess === LIST) return shape.depth < MAX_DEPTH ? [valueOf(itemOf(shape))] : [];
  if (guess !== OBJECT) return structuredClone(guess);
  return {
    ...(!shape.fieldOf && { id: shape.id }),
    ...Object.fromEntries([...shape.fields].map(([name, field]) => [name, valueOf(field)])),
  };
}

/** Makes `guess` the one that is served. */
export function settleOn(shape: Shape, guess: Guess): void {
  shape.guesses = [guess, ...shape.guesses.filter((other) => other !== guess)];
}

/** A parsed answer that grows: a field that the tool reads is there from then on, for this reader and for the next answer. */
export function growing(value: unknown, shape: Shape, observer: Observer): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(shape.guesses[0])) return value;
  const target = value as Record<string, unknown>;
  for (const key of Object.keys(target)) {
    const inner = Array.isArray(target) ? itemOf(shape) : shape.fields.get(key);
    if (inner) target[key] = growing(target[key], inner, observer);
  }

  let asList: unknown[] | undefined;
  const become = (guess: Guess): unknown => {
    if (shape.guesses[0] !== guess) observer.corrected();
    settleOn(shape, guess);
    return guess === LIST ? (asList ??= growing(valueOf(shape), shape, observer) as unknown[]) : guess;
  };
  const memberOf = (guess: Guess, key: string | symbol): unknown => {
    const other = become(guess);
    const member: unknown = Reflect.get(Object(other), key);
    return typeof member === "function" ? member.bind(other) : member;
  };
  // An object that has fields is one, and a whole answer is hardly ever a bare text.
  const mayBeText = (): boolean => shape.depth > 0 && shape.fields.size === 0 && !shape.fieldOf;

  const get = (key: string | symbol, reading?: Reading): unknown => {
    if (
      key === "toJSON" ||
      (typeof key === "string" ? !PROTOCOL.has(key) || key === "length" : key === Symbol.iterator)
    )
      observer.used(shape);
    if (key === Symbol.toPrimitive && mayBeText() && !Array.isArray(target))
      return (hint: string) => (observer.used(shape), become(hint === "number" ? 1 : textFor(shape.name)));
    // An object has its id before anything has read it, and it may have to be another.
    if (key === "id" && !Array.isArray(target) && !shape.fields.has(key)) delete target.id;
    const field = typeof key === "string" ? shape.fields.get(key) : undefined;
    if (field) observer.read(field);
    if (key in target) return Reflect.get(target, key);
    if (key === Symbol.iterator || (typeof key === "string" && OF_LISTS.test(key)))
      return Array.isArray(target) || shape.fieldOf ? undefined : memberOf(LIST, key);
    if (typeof key !== "string" || PROTOCOL.has(key) || PROBING.test(key)) return undefined;
    if (OF_TEXTS.test(key) && mayBeText()) return memberOf(textFor(shape.name), key);
    if (OF_NUMBERS.test(key) && !shape.fieldOf) return memberOf(1, key);
    if (!field && (shape.depth >= MAX_DEPTH || (shape.fields.size >= MAX_FIELDS && !shape.fieldOf))) return undefined;

    const added = field ?? newField(shape, key, observer.guesses(key, shape, reading));
    shape.fields.set(key, added);
    observer.read(added);
    if (added.guesses[0] === undefined) return undefined;
    if (Array.isArray(target)) become(OBJECT);
    return (target[key] = growing(valueOf(added), added, observer));
  };
  const has = (key: string | symbol): boolean =>
    key in target || (typeof key === "string" && !OF_LISTS.test(key) && get(key) !== undefined);
  const proxy = new Proxy(target, {
    get: (_target, key) => get(key),
    has: (_target, key) => has(key),
    getOwnPropertyDescriptor: (_target, key) => (has(key), Reflect.getOwnPropertyDescriptor(target, key)),
    set: (_target, key, member) => Reflect.set(target, key, member),
    ownKeys() {
      observer.used(shape);
      if (shape.depth === 0 && !Array.isArray(target))
        for (const [name, reading] of observer.awaitedFields()) if (!OF_LISTS.test(name)) get(name, reading);
      return Reflect.ownKeys(target);
    },
  });
  return untrackAs(proxy, () => (observer.used(shape), untrack(target)));
}

export function everyShapeIn(shape: Shape): Shape[] {
  return [shape, ...[...shape.fields.values(), ...(shape.item ? [shape.item] : [])].flatMap(everyShapeIn)];
}

/** The innermost of the places that are among `read`, such as `items[].title`. */
export function pathsIn(shape: Shape, read: Set<Shape>, path = ""): string[] {
  const inner = [
    ...[...shape.fields].flatMap(([name, field]) => pathsIn(field, read, path ? `${path}.${name}` : name)),
    ...(shape.item ? pathsIn(shape.item, read, `${path}[]`) : []),
  ];
  return inner.length === 0 && path && read.has(shape) ? [path] : inner.toSorted();
}

function newField({ id, depth, fieldOf }: Shape, name: string, guesses: Guess[]): Shape {
  if (!fieldOf || guesses[0] === undefined) return newShape(name, id, guesses, depth + 1);
  return fieldOf(name) ?? { ...newShape(name, id, [undefined], depth + 1), isUnsent: true };
}

function itemOf(list: Shape): Shape {
  const { name, id, depth } = list;
  return (list.item ??= newShape(name, id, [OBJECT, textFor(name), 1], depth + 1));
}
