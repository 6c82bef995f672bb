import { options } from "./channel.ts";
import { SKIP_CHANNELS } from "./events.ts";

/** The host's function that takes `channels` out of the config, under its names in different releases. */
const DROPS_CHANNELS = /at (resolveGatewayStartupSourceConfig|pruneSkippedStartupSecretSurfaces) /;

/**
 * The host's one switch that keeps chat channels from starting also hides their settings from plugins. Where there are
 * such settings, the switch is on for all of the host but the part that would hide them.
 */
export function channelSwitch(name: string): string | undefined {
  if (name !== SKIP_CHANNELS || !options.keepsChannels) return undefined;
  return DROPS_CHANNELS.test(new Error().stack ?? "") ? undefined : "1";
}
