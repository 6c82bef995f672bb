import type { JsonObject } from "../system/values.ts";

/** What stands between the host and one MCP server. */
export interface Proxy {
  /** `host:port`. */
  address: string;
  /** The keys of the server's entry that lead the host here. */
  entry: JsonObject;
  /** How many of its processes have spoken or ended. Absent for a server at an address. */
  settledStarts?: number;
  /** How it ended, if it has ever done so with no call under way. */
  idleEnding?: string;
  /** The latest way in which the server failed the host. */
  trouble?: string;
  /** Variables of its entry that the host did not pass on. */
  withheldVariables: string[];
  stop(): Promise<void>;
}

/** What a proxy learns as it runs. */
export type ProxyRecord = Omit<Proxy, "address" | "entry" | "stop">;
