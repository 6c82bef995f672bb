import type { ToolFactory } from "../../evidence/plugin.ts";
import { attempt, isObject, type JsonObject, mapValues } from "../../system/values.ts";
import { currentWork, report, reportChange } from "./channel.ts";
import { crashIn } from "./crashes.ts";
import { describeError, describeTool } from "./describe.ts";
import type { TapTarget } from "./events.ts";
import { tapExecutor } from "./executor.ts";
import { membersOf } from "./handler-api.ts";
import { handlerMethods, startingService } from "./handlers.ts";
import { watchSettings, whileLoading } from "./look-ups.ts";
import { mutableExecutor, withholding } from "./mutants.ts";
import { type Method, overlay } from "./patch.ts";
import { type Reads, track } from "./tracking.ts";
import { Copy } from "./twins.ts";

/** What a factory may read of its context without learning who is asking. */
const SAME_FOR_ALL_CALLERS = /config|dir$/i;

/** One run of a plugin's `register`, seen through a stand-in for the host's API. */
export function runRegister(
  target: TapTarget,
  register: Method,
  self: unknown,
  [given, ...others]: unknown[],
): unknown {
  const { instance, plugin, withheldTools = [], watchesSettings } = target;
  const api = given as JsonObject;
  const copy = new Copy(target);
  const settingsReads: Reads = { names: new Set(), everything: false };
  const seen = new Map<string, Set<number>>();
  const nameless = new Set<number>();
  let registrationCount = 0;
  let isLoading = false;
  let isOver = false;
  const lateFrom = (): string | undefined => (isOver ? startingService() : undefined);

  try {
    const result = asPlugin("register", () => register.call(self, tapApi(), ...others));
    report({ kind: "registered", instance });
    return result;
  } catch (error) {
    report({ kind: "registered", instance, error: describeError(error).message, crash: crashIn(error, instance) });
    throw error;
  } finally {
    isOver = true;
  }

  function asPlugin<Result>(phase: "register" | "factory", work: () => Result, factory?: string): Result {
    const wasLoading = isLoading;
    const reads = Object.assign(settingsReads, { names: new Set<string>(), everything: false });
    isLoading = true;
    report({ kind: "loading", instance, phase });
    try {
      return currentWork.run({ instance, plugin }, watchesSettings ? () => whileLoading(factory, work) : work);
    } finally {
      isLoading = wasLoading;
      const names = reads.everything ? "all" : [...reads.names];
      if (names.length > 0) reportChange(String(names), { kind: "read-settings", instance, names });
      report({ kind: "loaded", instance });
    }
  }

  function tapApi(): JsonObject {
    const settings = track(
      watchesSettings ? watchSettings(api.pluginConfig, instance) : api.pluginConfig,
      settingsReads,
    );
    const call = (method: string, ...args: unknown[]): unknown => (api[method] as Method).apply(api, args);
    const mode = typeof api.registrationMode === "string" ? api.registrationMode : "full";
    const registrar = { target, copy, mode, isOver: () => isOver };
    const handlers = mapValues(
      handlerMethods,
      (tapped, method) => (own: unknown) =>
        // A plugin may ask whether this release has the method.
        typeof own === "function" ? (...args: unknown[]) => call(method, ...tapped(registrar, args)) : own,
    );
    return overlay(
      api,
      {
        pluginConfig: () => {
          // With no settings at all there is no object on which reads could show.
          if (!isObject(settings)) settingsReads.everything = true;
          return settings;
        },
        config: (config) => {
          if (isLoading) reportChange("", { kind: "read-host-config", instance });
          return config;
        },
        ...handlers,
        registerTool: () =>
          withholding(withheldTools, (tool, ...rest) => call("registerTool", tapRegistration(tool, rest[0]), ...rest)),
        registrationMode: (own) => {
          if (mode === "full") copy.noteStart();
          reportChange("", { kind: "read-mode", instance });
          return own;
        },
      },
      membersOf(api, registrar),
    );
  }

  function tapRegistration(registered: unknown, options: unknown): unknown {
    const number = registrationCount++;
    const versioned = isObject(registered) && "contextVersion" in registered && typeof registered.create === "function";
    if (typeof registered !== "function" && !versioned) return tapTool(registered, number, options, lateFrom());

    const create = versioned ? (registered.create as Method).bind(registered) : (registered as Method);
    const factory = tapFactory(create, number, options);
    // The factory's own report has any error.
    if (target.runFactories) attempt(() => factory(contextOfOwner(api)));
    return versioned ? overlay(registered, { create: () => factory }) : factory;
  }

  function tapFactory(factory: Method, number: number, options: unknown): Method {
    const names = isObject(options)
      ? [options.names, options.name].flat().filter((each) => typeof each === "string")
      : [];
    const key = names.join() || String(number);
    const registeredBy = lateFrom();
    copy.factories.push(factory);
    const tell = (state: Omit<ToolFactory, "names">): void =>
      reportChange(key, { kind: "factory", instance, key, factory: { names, registeredBy, ...state } });
    tell({ outcome: "not-run" });
    return (context, ...rest) => {
      const reads: Reads = { names: new Set(), everything: false };
      let made: unknown;
      copy.context = context;
      try {
        made = asPlugin("factory", () => factory(track(context, reads), ...rest), key);
      } catch (error) {
        tell({ outcome: "threw", error: describeError(error).message, crash: crashIn(error, instance) });
        throw error;
      } finally {
        if ([...reads.names].some((name) => /config$/i.test(name)))
          reportChange("", { kind: "read-host-config", instance });
      }
      const outcome = made instanceof Promise ? "promise" : [made].flat().some(Boolean) ? "tools" : "nothing";
      tell({ outcome, readCaller: [...reads.names].some((name) => !SAME_FOR_ALL_CALLERS.test(name)) });
      if (outcome !== "tools") return made;
      return Array.isArray(made)
        ? made.map((tool: unknown) => tool && tapTool(tool, number, options))
        : tapTool(made, number, options);
    };
  }

  function tapTool(tool: unknown, registration: number, options: unknown, registeredBy?: string): unknown {
    const name = isObject(tool) && typeof tool.name === "string" ? tool.name.trim() : "";
    if (!isObject(tool) || name === "") {
      reportChange("", { kind: "nameless", instance, amount: nameless.add(registration).size });
      return tool;
    }
    const registrations = (seen.get(name) ?? new Set<number>()).add(registration);
    seen.set(name, registrations);
    copy.tools.set(name, tool);
    const described = { ...describeTool(tool, name, registrations.size, options), registeredBy };
    reportChange(name, { kind: "tool", instance, tool: described });
    return overlay(tool, {
      execute: (execute) =>
        typeof execute === "function" ? tapExecutor(mutableExecutor(execute as Method, name), name, copy) : execute,
    });
  }
}

function contextOfOwner({ config }: JsonObject): JsonObject {
  const caller = { agentId: "main", sessionKey: "agent:main:main", senderIsOwner: true };
  return { config, runtimeConfig: config, workspaceDir: process.cwd(), ...caller };
}
