// Wording may keep a made-up call from counting as a dispatch. It never makes or excuses an error.
import type { PluginEvidence } from "../evidence/plugin.ts";
import { argumentsIn, unreadIn } from "../evidence/proof.ts";
import { isSecretSetting } from "../evidence/secret-names.ts";
import { speaksOfSettings } from "../evidence/setting-words.ts";
import { isObject, jsonIn } from "../system/values.ts";
import type { RanCall } from "./facts.ts";

const FAILURE_OPENINGS = [
  /^\W*(an? )?(error|failed|failure)\b(?! (rate|count|logs?|budget|report|summary|jobs|tests|builds)\b|"?: ?(0|null|false)\b)/i,
  /^[\w -]{0,40}(error|exception|failed):(?! ?(0|none)\b)/i,
  /^\W*(could not|couldn't|cannot|can't|unable to)\b/i,
  /^\s*❌/,
];

const REQUEST_FOR_SETTINGS =
  /\b(not|isn't) (yet )?(configured|set up|authenticated|(logged|signed) in)\b|\bplease (configure|(log|sign) ?in)\b|\b(missing|no|invalid|set|configure|provide|requires?) [\w ]{0,30}(api[ _-]?key|token|credentials?)\b|(api[ _-]?key|token|credentials?|variable) (is |are )?(missing|required|not set)\b/i;

/** How tools that flag nothing say that they failed. A probe can assert that for itself. */
export function readsAsFailure({ call, answer }: RanCall): boolean {
  if (!call.invented) return false;
  const json = jsonIn(answer);
  if (!isObject(json)) return FAILURE_OPENINGS.some((opening) => opening.test(answer));
  return Boolean(json.error) || json.ok === false || json.success === false || json.status === "error";
}

/** A missing setting may have kept it from its work, whether or not it flags a failure. */
export function mayHaveStoppedEarly(ran: RanCall): boolean {
  const { call, answer, plugin } = ran;
  if (!call.invented || !isOneLiner(answer)) return false;
  const hasCause = lackedSettings(plugin).some(isSecretSetting) || speaksOfSettings(answer, plugin);
  return REQUEST_FOR_SETTINGS.test(answer) || (readNone(ran) && call.requests.length === 0 && hasCause);
}

/** With more arguments it went on to read those that it had left unread. */
export function hasStoppedEarly(ran: RanCall): boolean {
  return readNone(ran) && unread(ran).some((name) => ran.call.fuller?.reads.includes(name));
}

/** The message of a failure that a made-up call caught just before it answered, and so did not show its success path. */
export function caughtFailure({ call, execution, answer }: RanCall): string | undefined {
  const caught = call.invented ? execution?.caught : undefined;
  const showsArguments = (): boolean => argumentsIn(answer, call.args).length > 0;
  return caught?.findLast(
    ({ message, byOwnCode, wasTest }) => quotes(answer, message) || (byOwnCode && !(wasTest && showsArguments())),
  )?.message;
}

export function quotes(text: string, message: string): boolean {
  const words = (message.split("\n")[0] ?? "").slice(0, 100);
  return words !== "" && [words, JSON.stringify(words).slice(1, -1)].some((spelling) => text.includes(spelling));
}

/** The parameters that were sent and not read. */
export function unread({ call, execution }: RanCall): string[] {
  return unreadIn({ args: call.args, executions: execution && [execution] });
}

export function readNone(ran: RanCall): boolean {
  const { length } = unread(ran);
  return length > 0 && length === Object.keys(ran.call.args).length;
}

/** The settings and variables that it was not given, where the kit made none up. */
export function lackedSettings({ manifest, registration, madeUp }: PluginEvidence): string[] {
  return madeUp ? [] : [...manifest.unsetSettings, ...(registration?.unsetVariables ?? [])];
}

/** Short enough to be a message of the tool's own, and no document that it fetched. */
function isOneLiner(text: string): boolean {
  return text.length <= 300 && !text.trim().includes("\n");
}
