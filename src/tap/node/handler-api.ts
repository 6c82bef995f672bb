import { isObject } from "../../system/values.ts";
import { currentWork, options, reportChange } from "./channel.ts";
import { isOwnCode } from "./copies.ts";
import { callerFrame } from "./frames.ts";
import { tapAnyKind } from "./handler-kinds.ts";
import { type Registrar, watched } from "./handlers.ts";
import { type Method, overlay } from "./patch.ts";
import { PROTOCOL, untrackAs } from "./tracking.ts";

const REGISTERS = /^api(\.on[A-Z]\w*|(?!\.runtime\.)[\w.]*\.register[A-Z]\w*)$/;
/** Through these a channel hands an incoming message to an agent. */
const RECEIVES = /^api\.runtime\.channel\.(reply\.dispatch\w+|(inbound|turn)\.(run|dispatch)\w*)$/;
const SAVES_CONFIG = /^api\.runtime\.config\.(mutate|replace)ConfigFile$/;
const NO_RELOAD = { mode: "none", reason: "dispatch-probe has made the answers up" };
const MAX_DEPTH = 4;
const TURN_MS = 60_000;

/**
 * Gives what a plugin gets for each member of a part of the host's API. It sees every way to register something, whatever
 * the release calls it, and every member that the plugin looks for in vain.
 */
export function membersOf(
  owner: object,
  registrar: Registrar,
  above = "api",
): (value: unknown, key: string) => unknown {
  const { instance } = registrar.target;
  const parts = new WeakMap<object, unknown>();
  return (value, key) => {
    const path = `${above}.${key}`;
    if (value === undefined && !(key in owner) && !PROTOCOL.has(key) && isOwnCode(instance, callerFrame()?.file ?? ""))
      reportChange(path, { kind: "absent-api", instance, path });
    if (typeof value === "function" && REGISTERS.test(path))
      return (...args: unknown[]) => (value as Method).apply(owner, tapAnyKind(registrar, key, args));
    // For a made-up answer the host would reload in mid-run, and after that it may run no hooks.
    if (typeof value === "function" && options.standIn && SAVES_CONFIG.test(path))
      return (request: object) => (value as Method).call(owner, { ...request, afterWrite: NO_RELOAD });
    if (RECEIVES.test(path))
      return watched(registrar, value, () => {
        const { kind, name } = currentWork.getStore()?.handler ?? {};
        const isInAccount = kind === "channel" && !name?.includes("/");
        return isInAccount
          ? { kind, name: `${name}/receive`, isInBackground: true, allowanceMs: TURN_MS, shown: () => undefined }
          : undefined;
      });
    const isPart = isObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value));
    if (!isPart || path.split(".").length > MAX_DEPTH) return value;
    if (!parts.has(value))
      parts.set(
        value,
        untrackAs(overlay(value, {}, membersOf(value, registrar, path)), () => value),
      );
    return parts.get(value);
  };
}
