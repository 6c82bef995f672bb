import { type JsonObject, wordsOf } from "../../system/values.ts";

const LONGEST_TIMEOUT_MS = 5_000;
const WAIT_MS = 10;
const DAY_MS = 86_400_000;
const PAST_MS = Date.UTC(2026, 0, 15, 12);
const FUTURE_MS = Date.UTC(2036, 0, 15, 12);

/** A number for a time-out or a wait. One that outlasts the call would get a healthy tool accused of hanging. */
export function durationFor(
  name: string,
  schema: JsonObject,
  tool: string,
  timeoutSeconds: number,
): number | undefined {
  const words = wordsOf(name).join(" ");
  const isTimeout = /\b(?:time ?out|max wait)\b/.test(words);
  const isWait =
    /\b(?:sleep|wait|delay|pause|poll)\b/.test(words) ||
    (/\b(?:sleep|wait|delay|pause|long running)\b/.test(wordsOf(tool).join(" ")) &&
      /\b(?:ms|\w*seconds|duration|time)\b/.test(words));
  if (!isTimeout && !isWait) return undefined;

  const unitMs = unitIn(words) ?? unitIn(String(schema.description)) ?? unitBySize(schema);
  if (unitMs > 1000) return undefined;
  const wanted = (isTimeout ? Math.min(LONGEST_TIMEOUT_MS, timeoutSeconds * 250) : WAIT_MS) / unitMs;
  const { minimum, maximum, default: usual } = schema;
  const atMost = [maximum, usual].filter((bound): bound is number => typeof bound === "number" && bound > 1);
  return Math.max(Math.min(Math.ceil(wanted), ...atMost), typeof minimum === "number" ? minimum : 0);
}

function unitIn(text: string): number | undefined {
  if (/\b(?:ms|millis\w*)\b/i.test(text)) return 1;
  if (/\b(?:s$|secs?|seconds?)\b/i.test(text)) return 1000;
  return /\b(?:mins|minutes?|hours?|days?)\b/i.test(text) ? 60_000 : undefined;
}

function unitBySize({ minimum, maximum, default: usual }: JsonObject): number {
  return Number(minimum) >= 100 || Number(usual) >= 1000 || Number(maximum) > 3600 ? 1 : 1000;
}

/** Spellings of a moment or a time zone, where the format, name or description asks for one. The end of a range is a day later. */
export function momentsFor(name: string, description: string, format: unknown): (string | number)[] {
  const words = wordsOf(name).join(" ");
  const text = `${words} ${description}`;
  if (/\b(?:time ?zone|tz)$/.test(words)) return ["UTC"];
  if (/\btime$/.test(words) && /\bHH:MM(?!:)/i.test(description) && !/YYYY|\bdate/i.test(description))
    return [/\bend\b/.test(words) ? "13:00" : "12:00"];
  const isAsked =
    format === "date" ||
    format === "date-time" ||
    /\b(?:date|datetime|timestamp|since|until|deadline|\w+ at|(?:start|end) time)$|^date (?:from|to)$/.test(words) ||
    /\bISO[ -]?(?:8601(?! duration)|date|time)|RFC ?3339|YYYY-MM-DD|\b(?:unix|epoch) (?:time|sec|milli|ms)|^(?:\w+ ){0,2}(?:date|timestamp)\b(?! (?:format|field))/i.test(
      description,
    );
  if (!isAsked) return [];

  const isAhead = /\b(?:due|deadline|expir|remind|schedul|future)/i.test(text);
  const isEnd = /\b(?:end|ends|until|to|before|max|latest)\b/.test(words);
  const ms = (isAhead ? FUTURE_MS : PAST_MS) + (isEnd ? DAY_MS : 0);
  const epoch = unitIn(text) === 1 ? ms : ms / 1000;
  const dateTime = `${new Date(ms).toISOString().slice(0, 19)}Z`;
  const date = dateTime.slice(0, 10);
  if (/\b(?:unix|epoch)\b/i.test(text) && !/\bISO/.test(text)) return [epoch, String(epoch), dateTime, date];
  const isDay = /YYYY-MM-DD(?![T ]HH)/i.test(text) || (/\bdate\b/i.test(text) && !/time|8601|3339|HH/i.test(text));
  return [...(isDay ? [date, dateTime] : [dateTime, date]), ...(/timestamp/i.test(text) ? [epoch] : [])];
}
