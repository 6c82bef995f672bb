import type { Installer } from "../../installers/run.ts";

export interface Request {
  command: string;
  /** The launcher's own command, such as `tool run`, and the words after it. */
  verb: string[];
  words: string[];
  cwd: string;
  env: Record<string, string>;
  /** The folder whose configuration is the user's. */
  project: string;
  /** The download goes into its `cache`, and the stub writes its `start`. */
  target: string;
  /** The server's. */
  home: string;
}

export interface Plan {
  installer: Installer;
  args: string[];
  env: NodeJS.ProcessEnv;
  /** The arguments for the script that the stub writes. */
  start: string[];
  /** What the launcher has installed elsewhere. */
  installed: string[];
  /** The words of the command line that may be paths of the user's code. */
  named: string[];
}
