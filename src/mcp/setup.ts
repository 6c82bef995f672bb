import type { Proposal } from "../arguments/made-up-settings/search.ts";
import type { Confinement } from "../confinement/index.ts";
import type { ServerEntry } from "../settings/mcp.ts";
import type { PreloadOptions } from "../tap/node/events.ts";

/** All that it takes to start a server, as often as that is needed. */
export interface ServerSetup {
  name: string;
  entry: ServerEntry;
  /** Its own part of the scratch folder. */
  folder: string;
  allowedHosts: string[];
  confinement: Confinement;
  /** What else it must be able to read, such as the Python that its environment links to. Some may not exist. */
  reads: string[];
  /** Where a launcher that downloads it as it starts, such as `pnpm dlx`, is to look. */
  launcherEnv: NodeJS.ProcessEnv;
  /** Who answers its requests, and what time it finds. */
  tapping: Pick<PreloadOptions, "apisFile" | "clockShiftMs"> & Required<Pick<PreloadOptions, "standIn" | "claims">>;
  madeUp?: Proposal;
}
