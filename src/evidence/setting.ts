import type { JsonObject } from "../system/values.ts";
import type { MadeUpSettings } from "./plugin.ts";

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
