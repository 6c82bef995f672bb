import type { HandlerEvidence, HandlerRun } from "../../../evidence/handler.ts";
import type { JsonObject } from "../../../system/values.ts";
import type { TappedHandlers } from "../../../tap/node/handler-reader.ts";
import type { RunContext } from "../../session.ts";
import type { PluginSource } from "../plugins/source.ts";
import { type placeInPrompt, type Skill, skillsOf } from "./skills.ts";

/** What the kit has seen of one handler from outside the gateway. */
export interface Seen extends Pick<
  HandlerEvidence,
  | "isTakenAsData"
  | "ranBy"
  | "lost"
  | "dropped"
  | "undelivered"
  | "isRestarted"
  | "blocks"
  | "endedHost"
  | "deniedBeforeEnding"
> {
  /** It was sent, or is withheld for this reason. */
  sent?: true | { withheld: string };
  /** What came back when it was sent and did not run. */
  answeredByOthers?: string;
  /** It is a command that takes no arguments, and answered otherwise when the tap gave it some. */
  heedsArguments?: boolean;
  isUnknownEvent?: boolean;
  /** The host keeps a list of its kind, and it is not in there. */
  isNotHeld?: boolean;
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

/** All that is known of one plugin's handlers. */
export interface Known {
  source: PluginSource;
  memory: Memory;
  /** The host's lines about the plugin. */
  log: string[];
  /** All its lines, but those that give another plugin as the cause. */
  wholeLog: string[];
  /** Those of them that it logged as errors of the plugin's registration. */
  errorsAmong(lines: string[]): string[];
  /** Only the kit's own changes made the host import it. */
  isDormant: boolean;
  /** Absent on a release that needs no grant. `isFinal`: the config is an installation's, to which the kit adds nothing. */
  grant?: { given: JsonObject; isFinal: boolean };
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
