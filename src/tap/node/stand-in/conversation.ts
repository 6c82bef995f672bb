import type { Execution } from "../../../evidence/call.ts";
import { ID_START, PNG_IN_BASE64, STAND_IN_URL } from "../../../evidence/stand-in.ts";
import { uuidOf } from "../../../system/digest.ts";
import { unique, wordsOf } from "../../../system/values.ts";
import type { DescribedAnswer } from "./described.ts";
import {
  type Guess,
  guessesFor,
  guessOfType,
  withEchoes,
  LIST,
  OBJECT,
  type Reading,
  STATUS,
  textFor,
  vectorGuesses,
} from "./guesses.ts";
import {
  everyShapeIn,
  growing,
  isContainer,
  newShape,
  type Observer,
  pathsIn,
  settleOn,
  type Shape,
  valueOf,
} from "./shape.ts";

export interface Answer {
  status: number;
  contentType: string;
  body: string | Buffer;
}

export interface Serving {
  /** The answer with all that has been learnt since, and the fields of it that were read. */
  current: () => Answer & { reads?: string[]; unsent?: string[] };
  /** Makes a parsed answer grow. */
  watch?: (parsed: unknown) => unknown;
}

/** What a request says of the form of its answer. */
export interface Wishes {
  isStream?: boolean;
  /** It is to an API like OpenAI's, whose streams end with an event that is no JSON. */
  isChat?: boolean;
  vectorSize?: number;
  /** Its vectors are to be in base64. */
  isBase64?: boolean;
  /** Its address and body, apart from any time in them. */
  whole?: string;
  /** The fields that its protocol wants back. */
  echoes?: Record<string, Guess>;
}

/** The code that is using an answer right now. */
export interface Reader {
  reading: () => Reading;
  awaitedFields: Observer["awaitedFields"];
}

interface Route {
  shape: Shape;
  /** The ways to serve it, and which of them is being tried. */
  media: ((shape: Shape, wishes: Wishes) => Answer)[];
  medium: number;
  latestRequest?: string;
}

export const EVENT_STREAM = "text/event-stream";

const PAGE = `<!doctype html><html><head><title>Stand-in</title></head><body><h1>Stand-in</h1><p>This page stands in for the service. <a href="${STAND_IN_URL}/link">More</a></p></body></html>`;
const asJson = (status: number) => (shape: Shape) => ({
  status,
  contentType: "application/json",
  body: JSON.stringify(valueOf(shape)),
});
const asEvent = (shape: Shape, { isChat }: Wishes): Answer => ({
  status: 200,
  contentType: EVENT_STREAM,
  body: `data: ${asJson(200)(shape).body}\n\n${isChat ? "data: [DONE]\n\n" : ""}`,
});

/** The later ones are for a tool that gives up on an answer without reading it as JSON. */
const MEDIA: Route["media"] = [
  asJson(200),
  () => ({ status: 200, contentType: "text/html; charset=utf-8", body: PAGE }),
  asEvent,
  asJson(201),
  () => ({ status: 204, contentType: "text/plain", body: "" }),
  () => ({ status: 200, contentType: "image/png", body: Buffer.from(PNG_IN_BASE64, "base64") }),
  asJson(202),
  // For a provider of speech or video, which refuses any text.
  () => ({ status: 200, contentType: "application/octet-stream", body: Buffer.from(PNG_IN_BASE64, "base64") }),
];
/** A tool that polls or pages past this is stopped with an error. */
const MAX_REPEATS = 12;
/** OpenAI's smaller models give this many numbers. */
const USUAL_VECTOR_SIZE = 1536;
/** How zod reports a field of the wrong type. */
const ZOD_COMPLAINT = /"expected":\s*"(?<type>\w+)"[^{}]*?"path":\s*\[[^\]]*?"(?<name>[^"]+)"\s*\]/g;
/** How ajv and hand-written checks do. */
const PLAIN_COMPLAINT = /\b(?<name>\w{1,80})["'`]? (?:must|should) be (?:an? )?(?:non-empty )?(?<type>\w+)/g;

/** The stand-in's side of one call, over all attempts at it. It learns from each what the next should be answered. */
export class Conversation {
  readonly #key: string;
  readonly #routes = new Map<string, Route>();
  readonly #observer: Observer;
  readonly #keyFile = newShape("keys", ID_START, [OBJECT]);
  #wishes: Wishes = {};
  // What follows is of the latest attempt.
  readonly #asked = new Map<Route, number>();
  /** The latest last. */
  readonly #read = new Set<Shape>();
  readonly #used = new Set<Shape>();
  #isCorrected = false;

  constructor(key: string, args: unknown, reader: Reader) {
    this.#key = key;
    this.#observer = {
      read: (shape) => void (this.#read.delete(shape), this.#read.add(shape)),
      used: (shape) => void this.#used.add(shape),
      corrected: () => void (this.#isCorrected = true),
      guesses: (name, owner, reading = reader.reading()) => {
        const { vectorSize = USUAL_VECTOR_SIZE, isBase64 = false } = this.#wishes;
        const vectors = vectorGuesses(name, owner.name, vectorSize, isBase64);
        return [...new Set(withEchoes(guessesFor(name, owner.id, reading, vectors), name, args))];
      },
      awaitedFields: reader.awaitedFields,
    };
  }

  beginAttempt(withOtherAnswers: boolean): void {
    if (withOtherAnswers) this.#change()?.();
    for (const seen of [this.#asked, this.#read, this.#used]) seen.clear();
    this.#isCorrected = false;
  }

  /** `said` is the tool's answer or error. Tells when another attempt is worth it. */
  endAttempt(said: string): Execution["otherAnswers"] {
    const text = said.replaceAll("\\", "");
    for (const { groups: { type, name } = {} } of [
      ...text.matchAll(ZOD_COMPLAINT),
      ...text.matchAll(PLAIN_COMPLAINT),
    ]) {
      for (const shape of this.#read) {
        const guess = shape.name === name ? guessOfType(type, textFor(shape.name)) : undefined;
        if (guess === undefined || guess === shape.guesses[0]) continue;
        settleOn(shape, guess);
        this.#used.add(shape);
        this.#isCorrected = true;
      }
    }
    for (const shape of this.#read) this.#isCorrected = resize(shape, said) || this.#isCorrected;
    // `Array.isArray(answer) ? … : []` succeeds, and leaves the code for the items unrun.
    if (this.#unused().some(({ depth, tried }) => depth === 0 && tried === 0)) return "in-any-case";
    return this.#change() && "on-failure";
  }

  /** A made-up key file grows like an answer. */
  keyFile(parsed: unknown): unknown {
    return growing(parsed, this.#keyFile, this.#observer);
  }

  answer(request: string, described?: DescribedAnswer, wishes: Wishes = {}): Serving {
    this.#wishes = wishes;
    const route = this.#routes.get(request) ?? this.#newRoute(request, described);
    const repeats = this.#asked.get(route) ?? 0;
    this.#routes.set(request, route);
    this.#asked.set(route, repeats + 1);
    // A tool that asks again is waiting for another status.
    if (repeats > 0 && route.latestRequest === wishes.whole)
      everyShapeIn(route.shape)
        .filter(({ name }) => STATUS.test(wordsOf(name).join(" ")))
        .forEach(nextGuess);
    route.latestRequest = wishes.whole;
    for (const [name, value] of Object.entries(wishes.echoes ?? {}))
      route.shape.fields.set(name, newShape(name, route.shape.id, [value], 1));
    return {
      current: () =>
        repeats < MAX_REPEATS
          ? {
              ...(route.media[route.medium] ?? asJson(200))(route.shape, wishes),
              reads: pathsIn(route.shape, this.#read),
              unsent: described && pathsIn(route.shape, new Set([...this.#read].filter(({ isUnsent }) => isUnsent))),
            }
          : { status: 400, contentType: "text/plain", body: "The stand-in has answered this request too often." },
      watch: (parsed) => (this.#observer.read(route.shape), growing(parsed, route.shape, this.#observer)),
    };
  }

  #newRoute(request: string, described: DescribedAnswer | undefined): Route {
    const id = ID_START + uuidOf([this.#key, request]).slice(ID_START.length);
    const guess = (name: string): Guess[] => this.#observer.guesses(name, { name: "", id }, { before: "", after: "" });
    const shape = described?.shape?.(id, guess) ?? newShape("answer", id, [OBJECT, LIST, OBJECT]);
    if (!described) return { shape, media: unique([...(this.#wishes.isStream ? [asEvent] : []), ...MEDIA]), medium: 0 };
    const { status, contentType = "text/plain" } = described;
    const body = status === 204 ? "" : contentType.includes("html") ? PAGE : textFor("text");
    const serve = contentType.endsWith("json") && body ? asJson(status) : () => ({ status, contentType, body });
    return { shape, media: [serve], medium: 0 };
  }

  /** What to try next. The last thing that the tool looked at is the likeliest reason why it gave up. */
  #change(): (() => void) | undefined {
    const unused = this.#unused();
    if (this.#isCorrected || unused.length > 0) return () => unused.forEach(nextGuess);
    const last = [...this.#asked.keys()].at(-1);
    if (last && !this.#read.has(last.shape) && last.medium < last.media.length - 1)
      return () => void Object.assign(last, { medium: last.medium + 1 });
    const suspect = [...this.#read].findLast(({ tried, guesses }) => guesses.length > 1 && tried < guesses.length - 1);
    return (
      suspect &&
      (() => {
        // One that has had all its guesses was not the reason, and goes back to its likeliest.
        for (const shape of this.#read)
          if (!isContainer(shape) && shape.tried === shape.guesses.length - 1) nextGuess(shape);
        nextGuess(suspect);
      })
    );
  }

  /** Objects and lists that the tool got and did nothing with, as when it expected another type. */
  #unused(): Shape[] {
    return [...this.#read]
      .flatMap((shape) =>
        shape.item && this.#used.has(shape) && shape.guesses[0] === LIST ? [shape, shape.item] : shape,
      )
      .filter((shape) => isContainer(shape) && !this.#used.has(shape) && shape.tried < shape.guesses.length - 1);
  }
}

/** A tool that refuses a vector usually says how long it should be. Tells whether the shape has changed. */
function resize(shape: Shape, said: string): boolean {
  const [guess] = shape.guesses;
  if (!Array.isArray(guess) || shape.isResized) return false;
  const sizes = (said.match(/(?<![\w.-])\d{1,4}(?!\w|\.\d)/g) ?? []).map(Number);
  const size = sizes.find((each) => each > 2 && each !== guess.flat().length);
  if (!size || !/dim|length|size|numbers|vector|embedding/i.test(said)) return false;
  const [vector] = vectorGuesses("vector", "", size, false);
  shape.guesses[0] = Array.isArray(guess[0]) ? [vector] : vector;
  return (shape.isResized = true);
}

function nextGuess(shape: Shape): void {
  shape.guesses = [...shape.guesses.slice(1), ...shape.guesses.slice(0, 1)];
  shape.tried++;
}
