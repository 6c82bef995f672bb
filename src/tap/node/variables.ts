import { isKeyName } from "../../evidence/secret-names.ts";
import { options, reportChange } from "./channel.ts";
import { isOwnCode, targetOf, workNow } from "./copies.ts";
import { SKIP_CHANNELS } from "./events.ts";
import { callerFrame, isHostOrNode } from "./frames.ts";
import { untrackAs } from "./tracking.ts";

/** Variables that only tune logging, tests, transport or the host never decide whether a tool exists or works. */
const PLUGIN_VARIABLE =
  /^(?!NODE_|TEST_|BABEL_|DOTENV_|JITI_|NPM_|XDG_|OPENCLAW_GATEWAY_|.*(DEBUG|VERBOSE|TRACE|LOG_|_LOG$|COLOR|PROXY|TELEMETRY))[A-Z][A-Z0-9_]+$/;
/** The host's function that takes `channels` out of the config, under its names in different releases. */
const DROPS_CHANNELS = /at (resolveGatewayStartupSourceConfig|pruneSkippedStartupSecretSurfaces) /;

let isWatching = false;

/**
 * From now on a plugin that looks for an unset environment variable gets its made-up value, if it has one. Otherwise the
 * name is reported, since it may be why the plugin registers fewer tools than it declares, or why they refuse.
 */
export function watchVariables(): void {
  if (isWatching) return;
  isWatching = true;
  const real = process.env;
  const watched = new Proxy(real, {
    set: (target, name, value) => Reflect.set(target, name, value),
    has: (target, name) => Reflect.has(target, name) || (typeof name === "string" && madeUp(name) !== undefined),
    get: (target, name): unknown =>
      Reflect.get(target, name) ?? (typeof name === "string" ? (channelSwitch(name) ?? madeUp(name)) : undefined),
  });
  process.env = untrackAs(watched, () => real);
}

/**
 * The host's one switch that keeps chat channels from starting also hides their settings from plugins. Where there are
 * such settings, the switch is on for all of the host but the part that would hide them.
 */
function channelSwitch(name: string): string | undefined {
  if (name !== SKIP_CHANNELS || !options.keepsChannels) return undefined;
  return DROPS_CHANNELS.test(new Error().stack ?? "") ? undefined : "1";
}

function madeUp(name: string): string | undefined {
  const work = workNow();
  const caller = work && PLUGIN_VARIABLE.test(name) ? callerFrame() : undefined;
  if (!work || !caller || isHostOrNode(caller)) return undefined;
  const { instance, handler } = work;
  // A whole turn of the host's runs within these, with the host's own libraries.
  const holdsTurn = handler?.kind === "provider" || handler?.name.endsWith("/receive");
  if (holdsTurn && !isOwnCode(instance, caller.file)) return undefined;
  const { madeUpVariables = {}, madeUpKey } = targetOf(instance) ?? {};
  const isSecret = isKeyName(name);
  const value = madeUpVariables[name] ?? (isSecret ? madeUpKey : undefined);
  if (value !== undefined) {
    reportChange(name, { kind: "made-up-variable", instance, name, value });
  } else if (isSecret || isOwnCode(instance, caller.file)) {
    // A dependency looks for many variables of its own, but its key is the plugin's.
    const inCall = work.call !== undefined;
    reportChange(`${name} ${inCall}`, { kind: "unset-variable", instance, name, inCall });
  }
  return value;
}
