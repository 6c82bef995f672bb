import { wordsOf } from "../../system/values.ts";

// Guesses from English names. They choose and order calls, and never decide a verdict.

/** What a call sounds like it does. `end` leaves the thing there, though perhaps of no more use. */
export type Effect = "read" | "other" | "create" | "change" | "end" | "destroy";

const VERBS: [Effect, string][] = [
  ["destroy", "delete del remove rm destroy drop purge wipe erase clear reset forget truncate prune flush unlink"],
  ["destroy", "uninstall trash discard evict unset"],
  ["end", "archive close cancel stop kill terminate revoke disable deactivate abort ban kick shutdown reboot restart"],
  ["read", "list ls get read search find query show view describe fetch lookup recall status info count help"],
  ["create", "create add new insert save store put set write upsert register upload open start make remember"],
  ["change", "update edit patch modify rename move replace append assign complete toggle mark send post run execute"],
  ["change", "resolve approve link"],
];
const EFFECT_OF_VERB = new Map(VERBS.flatMap(([effect, verbs]) => verbs.split(" ").map((verb) => [verb, effect])));

/** Words that stand around the name of a thing. */
const FILLERS = new Set(
  `a an the by of for with to from all one many my parent source target old existing data result item record detail
   node edge value response created added saved`.split(/\s+/),
);

const MISS =
  /not (?:be )?found|no such|(?:not|n't) exist|(?:not|n't) find|\bunknown\b|\binvalid\b|\bno \w+ (?:found|with|named)|^\W*(?:error|failed)\b/i;

/** Any destructive word decides, else the first verb of the first phrase that has one. */
export function effectOf(...phrases: string[]): Effect {
  const effects = phrases.flatMap(wordsOf).flatMap((word) => EFFECT_OF_VERB.get(word) ?? []);
  return effects.find(isDestructive) ?? effects[0] ?? "other";
}

/** From how a description starts, as in "Permanently deletes a note". */
export function describedEffect(description: string): Effect {
  const [verb = ""] = wordsOf(description).filter((word) => !word.endsWith("ly"));
  return effectOf(verb, singular(verb));
}

export function isDestructive(effect: Effect): boolean {
  return effect === "end" || effect === "destroy";
}

/** The things that a name speaks of: `listOpenTasks` gives `task`. */
export function nounsOf(name: string): string[] {
  return wordsOf(name)
    .map(singular)
    .filter((word) => !EFFECT_OF_VERB.has(word) && !FILLERS.has(word));
}

export function singular(word: string): string {
  return word.replace(/ies$/, "y").replace(/(?<=[^su])s$/, "");
}

/** Whether an answer starts like "not found", which many tools say without flagging a failure. */
export function soundsLikeMiss(answer: string): boolean {
  return MISS.test(answer.slice(0, 120));
}
