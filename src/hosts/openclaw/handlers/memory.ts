import type { HandlerEvidence, HandlerRun } from "../../../evidence/handler.ts";
import type { TappedHandlers } from "../../../tap/node/handler-reader.ts";
import type { RunContext } from "../../session.ts";
import type { PluginSource } from "../plugins/source.ts";
import { type placeInPrompt, type Skill, skillsOf } from "./skills.ts";

/** What the kit has seen of one handler from outside the gateway. */
export interface Seen extends Pick<HandlerEvidence, "ranBy" | "lost" | "blocks" | "endedHost" | "deniedBeforeEnding"> {
  /** It was sent, or is withheld for this reason. */
  sent?: true | { withheld: string };
  /** What came back when it was sent and did not run. */
  answeredByOthers?: string;
  /** It is a command that takes no arguments, and answered otherwise when the tap gave it some. */
  heedsArguments?: boolean;
  isUnknownEvent?: boolean;
}

/** What is known of a plugin's handlers on one set of settings. It outlasts a gateway that another plugin takes down. */
export interface Memory {
  /** One for each staged copy, the latest last. */
  tapped: Set<TappedHandlers>;
  /** By a handler's label. */
  seen: Map<string, Seen>;
  skills: Map<Skill, ReturnType<typeof placeInPrompt>>;
  /** A turn has run a tool while it was loaded. */
  sawTurn: boolean;
  sawChat: boolean;
}

const memories = new WeakMap<RunContext, WeakMap<PluginSource, Memory>>();

export function memoryOf(run: RunContext, source: PluginSource): Memory {
  const ofRun = memories.get(run) ?? new WeakMap<PluginSource, Memory>();
  const memory = ofRun.get(source) ?? {
    tapped: new Set(),
    seen: new Map(),
    skills: new Map(skillsOf(source).map((skill) => [skill, undefined])),
    sawTurn: false,
    sawChat: false,
  };
  memories.set(run, ofRun.set(source, memory));
  return memory;
}

export function runsOf({ tapped }: Memory, label: string): HandlerRun[] {
  return [...tapped].flatMap(({ samples }) => [...(samples.get(label)?.values() ?? [])]);
}
