import type { MadeUpSettings, PluginFailure } from "../evidence/plugin.ts";

/** A plugin as its author has it. */
export interface Plugin {
  id: string;
  folder: string;
  /** The folder as reports name it. A package has no lasting one, and goes by its name. */
  shownAs: string;
  /** Absent where there is no list of tools to hold the code against. */
  declaredTools: string[] | undefined;
  /** Present if it may be built: the file that the host loads, its source, and a source that is newer than the build. */
  built?: { entry: string; source?: string; changedSource?: string };
  /** A session can hold only one plugin of each of these kinds. */
  exclusiveKinds: string[];
  isServer?: boolean;
  /** It is an MCP server at an address, so nothing confines it. */
  runsElsewhere?: boolean;
  /** Present for a package, which is only unpacked until a release installs it. */
  tarball?: string;
  /** Present where the kit changes what the host loads. If it is set, the host gets the plugin as it is, with no tap. */
  isUntouched?: boolean;
  /** Why it cannot be put into a session at all. */
  failure?: PluginFailure;
  /** What it gets beside the user's settings. `anyKey` is the value of any variable that it looks for as a key. */
  madeUp?: MadeUpSettings & { anyKey?: string; errorsBeforeGuesses?: string[] };
}
