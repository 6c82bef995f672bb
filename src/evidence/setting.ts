import type { JsonObject } from "../system/values.ts";
import type { MadeUpSettings, ToolFactory } from "./plugin.ts";

/** One value that a plugin can be given, and that the user has not given. */
export interface OpenSetting {
  part: keyof MadeUpSettings;
  path: string[];
  /** It stands alone, with the definitions that it refers to. */
  schema: JsonObject;
  /** `with-siblings`: the object around it is optional, but cannot be without it. */
  need: "required" | "with-siblings" | "optional";
  isSecret: boolean;
  placeholder: string;
  /** Its description and help text. */
  help: string;
}

/** A plugin looked at this place in its settings. With no more than a path, it found nothing there, or `false`. */
export interface LookUp {
  path: string[];
  /** It asked the list there for this in vain, or a Set or a Map that it had built from the setting. */
  member?: string;
  /** It went through all that is there. */
  isListing?: boolean;
}

/** One call of a tool, or a factory, or else `register`, with its look-ups in their order. */
export interface Searcher {
  tool?: string;
  factory?: ToolFactory;
  lookUps: LookUp[];
}
