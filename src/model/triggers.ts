import { z } from "zod";
import { isObject, jsonIn, type JsonObject } from "../system/values.ts";

const jsonObject = z.custom<JsonObject>(isObject, "expected an object");

const writtenCall = z.object({
  /** What shows, somewhere in the request, that the tool is offered. */
  offeredAs: z.string(),
  /** A message, or a native call. */
  as: z.union([z.object({ text: z.string() }), z.object({ name: z.string(), args: jsonObject })]),
});

export const scriptedCall = z.object({
  tool: z.string(),
  args: jsonObject.optional(),
  /** The model only looks the tool up. */
  onlyLooks: z.boolean().optional(),
  /** Present where a model writes a call in another way than by its tool's name and arguments. */
  written: writtenCall.optional(),
});

export type WrittenCall = z.output<typeof writtenCall>;
export type ScriptedCall = z.output<typeof scriptedCall>;

/** Words that each stand for one call. */
export type Triggers = Record<string, ScriptedCall>;

const TURN_TAG = /\bE2E_TURN_([A-Za-z0-9]+)/g;
const INLINE_CALL = /\bE2E_CALL[ \t]+(\S+)[ \t]*([^\n]*)/g;

/** Ties a message to a script that was registered for it, and its requests to that script's evidence. */
export function turnTag(turnId: string): string {
  return `E2E_TURN_${turnId}`;
}

/** The last tag, because a host may join a message that got no reply to the next one. */
export function turnIdIn(text: string): string | undefined {
  return [...text.matchAll(TURN_TAG)].at(-1)?.[1];
}

/** The calls that a message asks for by name, and on `E2E_CALL <tool> <JSON>` lines. A text says what is wrong with one. */
export function callsIn(text: string, triggers: Triggers): ScriptedCall[] | string {
  const words = new Set(text.replaceAll(INLINE_CALL, "").split(/\W+/));
  const calls = [...words].flatMap((word) => (Object.hasOwn(triggers, word) ? (triggers[word] ?? []) : []));
  for (const [, tool = "", json = ""] of text.matchAll(INLINE_CALL)) {
    const args = jsonIn(json.trim() || "{}");
    if (!isObject(args)) return `The arguments after "E2E_CALL ${tool}" must be one JSON object on the same line.`;
    calls.push({ tool, args });
  }
  return calls;
}

/** The triggers that are switched on as environment variables. */
export function standingCalls(triggers: Triggers, environment: Record<string, string | undefined>): ScriptedCall[] {
  return Object.entries(triggers)
    .filter(([name]) => !["", "0", "false"].includes(environment[name]?.trim().toLowerCase() ?? ""))
    .map(([, call]) => call);
}
