import { reportChange } from "./channel.ts";
import { decoded } from "./describe.ts";

/** Variables that only tune logging, transport or the host's compiler never decide whether a tool exists. */
const PLUGIN_VARIABLE =
  /^(?!NODE_|BABEL_|JITI_|.*(DEBUG|VERBOSE|TRACE|LOG_|_LOG$|COLOR|PROXY|TELEMETRY))[A-Z][A-Z0-9_]+$/;

/**
 * Reports the unset environment variables that a plugin's own files look for, until the returned function is called.
 * They may be why it registers fewer tools than it declares.
 */
export function watchVariables(instance: string, root: string | undefined): () => void {
  const real = process.env;
  let watching = root !== undefined;
  const watched = new Proxy(real, {
    set: (target, name, value) => Reflect.set(target, name, value),
    get(target, name) {
      const value: unknown = Reflect.get(target, name);
      if (watching && value === undefined && typeof name === "string" && PLUGIN_VARIABLE.test(name)) {
        const caller = decoded(new Error().stack?.split("\n")[2] ?? "").split(`${root}/`)[1];
        if (caller && !caller.includes("node_modules/")) reportChange(name, { kind: "unset-variable", instance, name });
      }
      return value;
    },
  });
  process.env = watched;
  return () => {
    watching = false;
    if (process.env === watched) process.env = real;
  };
}
