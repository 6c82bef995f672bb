import type { Crash } from "./call.ts";
import type { MadeUpSettings } from "./plugin.ts";
import { isObject } from "../system/values.ts";

/** What code that takes a text apart does with the pieces. */
const TAKES_TEXT_APART =
  /\((reading|setting) '(\d+|length|groups|trim\w*|split|slice|replace\w*|to\w+Case|(starts|ends)With|substring)'\)|is not iterable|Received (undefined|null)/;

/** Whether a text has the name of a made-up setting or variable. */
export function namesMadeUp(text: string, madeUp: MadeUpSettings | undefined): boolean {
  const words = new Set(text.match(/[\w$-]+/g));
  return namesIn(Object.values(madeUp ?? {})).some((name) => words.has(name));
}

/**
 * Whether a real value might have avoided a crash: the line that failed uses a made-up setting, or the lines before it do
 * and it failed on a piece of a text.
 */
export function comesFromMadeUp({ kind, code, message }: Crash, madeUp: MadeUpSettings | undefined): boolean {
  const statement = code.slice(code.lastIndexOf("\n") + 1).slice(-200);
  return kind === "wrong-value" && namesMadeUp(TAKES_TEXT_APART.test(message) ? code : statement, madeUp);
}

/** The names of the values, and not of the objects around them. */
function namesIn(parts: unknown[]): string[] {
  return parts
    .filter(isObject)
    .flatMap((part) => Object.entries(part).flatMap(([name, value]) => (isObject(value) ? namesIn([value]) : name)));
}
