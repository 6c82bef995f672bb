import { readFileSync } from "node:fs";
import Module, { type LoadHook } from "node:module";
import { attempt, isObject } from "../../system/values.ts";
import { options, report } from "./channel.ts";
import { beginImport, endImport } from "./copies.ts";
import { TAP, type TapTarget } from "./events.ts";
import { watchForFatalErrors } from "./fatal.ts";
import { watchLoad } from "./load.ts";
import { watchPrinting } from "./mishaps.ts";
import { type Method, overlay } from "./patch.ts";
import { runRegister } from "./registration.ts";
import { watchRequests } from "./requests.ts";
import { writeKeyFile } from "./stand-in/key-file.ts";
import { startStandIn } from "./stand-in/server.ts";
import { shiftClock } from "./timing.ts";
import { letTrackedValuesBeCloned } from "./tracking.ts";
import { compareCopies } from "./twins.ts";
import { watchVariables } from "./variables.ts";

/** Puts on `globalThis` what the wrappers of staged plugins, and the recorder, call. */
export async function installTap(): Promise<void> {
  const tap = {
    importing(target: TapTarget, root: string): void {
      const { instance } = target;
      target.madeUpFiles?.forEach(writeKeyFile);
      beginImport(target, root);
      watchVariables();
      // An import that throws never reaches `wrap`.
      setImmediate(() => {
        endImport(instance);
        report({ kind: "loaded", instance });
      });
      report({ kind: "loading", instance, phase: "import" });
    },
    wrap(target: TapTarget, entry: unknown): unknown {
      endImport(target.instance);
      report({ kind: "loaded", instance: target.instance });
      return tapEntry(definitionIn(entry) ?? entry, target);
    },
    compareCopies,
  };
  Reflect.set(globalThis, Symbol.for(TAP), tap);
  if (options.wrappersFile) loadWrappers(options.wrappersFile);
  letTrackedValuesBeCloned();
  watchForFatalErrors();
  watchPrinting();
  watchRequests();
  watchLoad();
  if (options.clockShiftMs) shiftClock(options.clockShiftMs);
  if (options.keepsChannels) watchVariables();
  endWithTheKit();
  if (options.standIn) await startStandIn();
}

function loadWrappers(file: string): void {
  const wrappers = JSON.parse(readFileSync(file, "utf8")) as Record<string, string>;
  if (Object.keys(wrappers).length === 0) return;
  const load: LoadHook = (url, context, next) =>
    wrappers[url] ? { format: "module", source: wrappers[url], shortCircuit: true } : next(url, context);
  // The gateway's Node has this, and the oldest that the kit runs on has not.
  (Reflect.get(Module, "registerHooks") as Method)({ load });
}

/** The launcher or the janitor sees to this, unless it was killed along with the kit. */
function endWithTheKit(): void {
  const parent = process.ppid;
  setInterval(() => {
    if (process.ppid === parent) return;
    // With no launcher to allow it, a confined process can send no signal.
    attempt(() => process.kill(0, "SIGKILL"));
    process.exit(1);
  }, 1000).unref();
}

/** A plugin is a function, or an object with `register` (once `activate`), perhaps under `default`. */
function definitionIn(exported: unknown, depth = 0): unknown {
  if (typeof exported === "function") return exported;
  if (!isObject(exported) || depth > 3) return undefined;
  const registers = typeof exported.register === "function" || typeof exported.activate === "function";
  return definitionIn(exported.default, depth + 1) ?? (registers ? exported : undefined);
}

function tapEntry(definition: unknown, target: TapTarget): unknown {
  const tapRegister = (register: unknown): unknown =>
    typeof register === "function"
      ? new Proxy(register as Method, { apply: (own, self, args) => runRegister(target, own, self, args) })
      : register;
  return isObject(definition)
    ? overlay(definition, { register: tapRegister, activate: tapRegister, default: () => undefined })
    : tapRegister(definition);
}
