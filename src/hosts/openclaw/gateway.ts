import type { HostFacts } from "../../evidence/host.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import type { ChatGateway } from "./client.ts";
import type { GatewaySetup } from "./config.ts";
import type { Traits } from "./traits.ts";
import type { TapReader } from "../../tap/node/reader.ts";

/** A gateway that probes can be run on, whoever started it. */
export interface Gateway extends ChatGateway {
  host: HostFacts;
  release: Traits;
  /** Absent where plugins run as installed. */
  tap: TapReader | undefined;
  /** As last written. A turn may still see an older one. */
  readonly setup: GatewaySetup;
  /** What the control tool answers once the last write has arrived. */
  readonly revision: string | undefined;
  /** The plugins under test, as far as they have shown themselves. */
  plugins(): PluginEvidence[];
  /** Changes the setup in one write. New agents or plugin settings give it a new `revision`. */
  write(setup: GatewaySetup): Promise<void>;
  log(): string[];
  /** Throws, with the log's tail, if the gateway has exited. */
  assertRunning(): void;
  stop(): Promise<void>;
}
