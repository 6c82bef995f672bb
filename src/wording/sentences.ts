import { type HandlerName, jobKinds } from "../evidence/handler.ts";
import type { HostFacts } from "../evidence/host.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import type { ShownCrash } from "../evidence/call.ts";
import type { Remarks, Rule } from "../rules/rule.ts";
import { quoted } from "../system/values.ts";
import type { HostWording } from "./hosts/phrases.ts";

/** What a finding is about, as far as a merge of reports knows it too. */
export interface Topic {
  /** The name of its tool or handler. */
  name: string;
  /** A handler's kind, or "tool". */
  kind: string;
  /** As a sentence has it: `"forecast"`, or `the hook "agent_end"`. */
  it: string;
}

export interface About extends Topic {
  plugin: PluginEvidence;
  host: HostFacts & { wording: HostWording };
}

/** Three lines of a terminal. */
export const MAX_FIX_LENGTH = 300;

export type Sentence = [message: string, fix: string];

/** For each of some rules, how its findings read. */
export type Sentences<Rules, Known = About> = {
  [Name in keyof Rules]: Rules[Name] extends Rule<never, infer Args>
    ? (args: Omit<Args, keyof Remarks> & Remarks, about: Known) => Sentence
    : never;
};

export function named({ kind, name }: HandlerName): string {
  const isProvider = jobKinds.includes(kind) && !["channel", "provider", "cli"].includes(kind);
  return `${kind}${isProvider ? " provider" : kind === "cli" ? " command" : ""} ${quoted([name])}`;
}

export function opening(text: string): string {
  return text.replace(/^./, (first) => first.toUpperCase());
}

export function withoutStop(text: string): string {
  return text.replace(/\.$/, "");
}

export function programmingError({ at, name, message }: ShownCrash, isFinal = false): string {
  return `${isFinal ? "failed with" : "caught"} a programming error${at ? ` (${at.file}:${at.line})` : ""}: ${name}: ${message}`;
}
