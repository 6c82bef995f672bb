import { isObject } from "../../system/values.ts";
import { options, report } from "./channel.ts";
import { TAP, type TapTarget, type Work } from "./events.ts";
import { watchForFatalErrors } from "./fatal.ts";
import { type Method, standIn } from "./patch.ts";
import { Registering } from "./registration.ts";
import { letTrackedValuesBeCloned } from "./tracking.ts";
import { watchVariables } from "./variables.ts";

/** Puts on `globalThis` what the wrappers of staged plugins call. */
export function installTap(): void {
  // The host runs copies of a plugin from folders of its own, so their places are learnt as they load.
  const workByRoot = new Map<string, Work>();
  const latestRoots = new Map<string, string>();
  let stopWatching: (() => void) | undefined;

  const tap = {
    importing({ instance, plugin }: TapTarget, root: string): void {
      workByRoot.set(root, { instance, plugin });
      latestRoots.set(instance, root);
      stopWatching?.();
      stopWatching = watchVariables(instance, root);
      // An import that throws never reaches `wrap`.
      setImmediate(stopWatching);
      setImmediate(() => report({ kind: "loaded", instance }));
      report({ kind: "loading", instance, phase: "import" });
    },
    wrap(target: TapTarget, entry: unknown): unknown {
      stopWatching?.();
      report({ kind: "loaded", instance: target.instance });
      return tapEntry(definitionIn(entry) ?? entry, target, latestRoots.get(target.instance));
    },
  };
  Reflect.set(globalThis, Symbol.for(TAP), tap);
  letTrackedValuesBeCloned();
  watchForFatalErrors(workByRoot);
  endWithTheKit();
}

/** The janitor sees to this, unless it was killed along with the kit. The gateway leads a process group of its own. */
function endWithTheKit(): void {
  setInterval(() => {
    if (process.ppid !== options.kitPid) process.kill(-process.pid, "SIGKILL");
  }, 1000).unref();
}

/** A plugin is a function, or an object with `register` (once `activate`), perhaps under `default`. */
function definitionIn(exported: unknown, depth = 0): unknown {
  if (typeof exported === "function") return exported;
  if (!isObject(exported) || depth > 3) return undefined;
  const registers = typeof exported.register === "function" || typeof exported.activate === "function";
  return definitionIn(exported.default, depth + 1) ?? (registers ? exported : undefined);
}

function tapEntry(definition: unknown, target: TapTarget, root: string | undefined): unknown {
  const tapRegister = (register: unknown): unknown =>
    typeof register === "function"
      ? new Proxy(register, {
          apply: (_register, self, args) => new Registering(target, root).run(register as Method, self, args),
        })
      : register;
  return isObject(definition)
    ? standIn(definition, { register: tapRegister, activate: tapRegister, default: () => undefined })
    : tapRegister(definition);
}
