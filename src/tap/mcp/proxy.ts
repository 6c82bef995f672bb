import type { JsonObject } from "../../system/values.ts";

/** What stands between the host and one MCP server. */
export interface Proxy {
  /** `host:port`. */
  address: string;
  /** The keys of the server's entry that lead the host here. */
  entry: JsonObject;
  /** How often the host has started the server, or opened a session with it. */
  starts: number;
  /** The latest way in which the server failed the host. */
  trouble?: string;
  /** Variables of its entry that the host did not pass on. */
  withheldVariables: string[];
  stop(): Promise<void>;
}
