/** What one process may do, with all that it starts. Every path exists, and has no link in it. */
export interface Policy {
  reads: string[];
  /** These may be read as well. */
  writes: string[];
  /** `host`, `host:port` or `*.domain`. */
  hosts: string[];
  /** It may also connect to the loopback ports of this process and its descendants. Default: its own. */
  family?: number;
  /** The only files that may be started as programs. Absent where the kernel closes the network. */
  programs?: string[];
  /** Gets a line of JSON for each denial. */
  denialsFile?: string;
  /** Folders in which a refused write is a matter of course, and no news. */
  unreported?: string[];
  /** The process reports Node's refused reads and folders itself. A gateway opens so many files that the launcher would slow it. */
  reportsOwnReads?: boolean;
}

/** What the launcher finds in `LAUNCH_VARIABLE`. */
export interface Launch {
  file: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  /** How many of the launcher's descriptors the process gets. */
  descriptors: number;
  policy: Policy;
  /** The version of Landlock's interface whose rights are asked for. */
  abi: number;
  /** The launcher answers the system calls that Landlock cannot judge. */
  isSupervised: boolean;
  kitPid: number;
}

export const LAUNCH_VARIABLE = "DISPATCH_PROBE_LAUNCH";

/** `--unconfined` sets it, so that it also reaches the Playwright that `mutate` starts. */
export const UNCONFINED_VARIABLE = "DISPATCH_PROBE_UNCONFINED";

/** For paths in normal form. The launcher asks this for thousands of calls, so it builds no strings. */
export function isBelowAny(folders: string[], path: string): boolean {
  return folders.some((folder) => path.startsWith(folder) && (folder === "/" || (path[folder.length] ?? "/") === "/"));
}

/** UDP is closed, so these have the C library ask for a name over TCP, and for that name alone. */
export const RESOLVER_VARIABLES = { RES_OPTIONS: "use-vc", LOCALDOMAIN: "." };

/** The kind of a denial that is usually no news: the C library asks for a UDP socket to sort addresses, and does without. */
export const HABITUAL = "denied-habitually";
