import type { ToolFactory } from "../../evidence/plugin.ts";
import { isObject, type JsonObject, mapValues } from "../../system/values.ts";
import { currentWork, report, reportChange } from "./channel.ts";
import { crashIn } from "./crashes.ts";
import { describeError, describeTool } from "./describe.ts";
import type { TapTarget } from "./events.ts";
import { tapExecutor } from "./executor.ts";
import { handlerMethods, startingService } from "./handlers.ts";
import { mutableExecutor, withholding } from "./mutants.ts";
import { type Method, overlay } from "./patch.ts";
import { type Reads, track } from "./tracking.ts";
import { Copy } from "./twins.ts";

/** What a factory may read of its context without learning who is asking. */
const SAME_FOR_ALL_CALLERS = /config|dir$/i;

/** One run of a plugin's `register`, seen through a stand-in for the host's API. */
export class Registering {
  readonly #target: TapTarget;
  readonly #copy: Copy;
  readonly #settingsReads: Reads = { names: new Set(), everything: false };
  readonly #seen = new Map<string, Set<number>>();
  readonly #nameless = new Set<number>();
  #registrations = 0;
  #loading = false;
  #isOver = false;

  constructor(target: TapTarget) {
    this.#target = target;
    this.#copy = new Copy(target);
  }

  run(register: Method, self: unknown, [api, ...rest]: unknown[]): unknown {
    const { instance } = this.#target;
    try {
      const result = this.#asPlugin("register", () => register.call(self, this.#tapApi(api as JsonObject), ...rest));
      report({ kind: "registered", instance });
      return result;
    } catch (error) {
      report({ kind: "registered", instance, error: describeError(error).message, crash: crashIn(error, instance) });
      throw error;
    } finally {
      this.#isOver = true;
    }
  }

  #asPlugin<Result>(phase: "register" | "factory", work: () => Result): Result {
    const { instance, plugin } = this.#target;
    const wasLoading = this.#loading;
    const reads = Object.assign(this.#settingsReads, { names: new Set<string>(), everything: false });
    this.#loading = true;
    report({ kind: "loading", instance, phase });
    try {
      return currentWork.run({ instance, plugin }, work);
    } finally {
      this.#loading = wasLoading;
      const names = reads.everything ? "all" : [...reads.names];
      if (names.length > 0) reportChange(String(names), { kind: "read-settings", instance, names });
      report({ kind: "loaded", instance });
    }
  }

  #tapApi(api: JsonObject): JsonObject {
    const { instance, withheldTools = [] } = this.#target;
    const settings = track(api.pluginConfig, this.#settingsReads);
    const call = (method: string, ...args: unknown[]): unknown => (api[method] as Method).apply(api, args);
    const mode = typeof api.registrationMode === "string" ? api.registrationMode : "full";
    const registrar = { target: this.#target, copy: this.#copy, mode, isOver: () => this.#isOver };
    const handlers = mapValues(
      handlerMethods,
      (tapped, method) => (own: unknown) =>
        // A plugin may ask whether this release has the method.
        typeof own === "function" ? (...args: unknown[]) => call(method, ...tapped(registrar, args)) : own,
    );
    return overlay(api, {
      pluginConfig: () => {
        // With no settings at all there is no object on which reads could show.
        if (!isObject(settings)) this.#settingsReads.everything = true;
        return settings;
      },
      config: (config) => {
        if (this.#loading) reportChange("", { kind: "read-host-config", instance });
        return config;
      },
      ...handlers,
      registerTool: () =>
        withholding(withheldTools, (tool, ...rest) =>
          call("registerTool", this.#tapRegistration(tool, rest[0], api), ...rest),
        ),
    });
  }

  #tapRegistration(registered: unknown, options: unknown, api: JsonObject): unknown {
    const number = this.#registrations++;
    const versioned = isObject(registered) && "contextVersion" in registered && typeof registered.create === "function";
    if (typeof registered !== "function" && !versioned)
      return this.#tapTool(registered, number, options, this.#lateFrom());

    const { name, names } = isObject(options) ? options : ({} as JsonObject);
    const announced = [names, name].flat().filter((each) => typeof each === "string");
    const factory = this.#tapFactory(
      (versioned ? (registered.create as Method).bind(registered) : registered) as Method,
      announced,
      number,
      options,
    );
    if (this.#target.runFactories) this.#tryOut(factory, api);
    return versioned ? overlay(registered, { create: () => factory }) : factory;
  }

  #tapFactory(factory: Method, names: string[], number: number, options: unknown): Method {
    const key = names.join() || String(number);
    const registeredBy = this.#lateFrom();
    this.#copy.factories.push(factory);
    const tell = (state: Omit<ToolFactory, "names">): void =>
      reportChange(key, {
        kind: "factory",
        instance: this.#target.instance,
        key,
        factory: { names, registeredBy, ...state },
      });
    tell({ outcome: "not-run" });
    const { instance } = this.#target;
    return (context, ...rest) => {
      const reads: Reads = { names: new Set(), everything: false };
      let made: unknown;
      this.#copy.context = context;
      try {
        made = this.#asPlugin("factory", () => factory(track(context, reads), ...rest));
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
        ? made.map((tool: unknown) => tool && this.#tapTool(tool, number, options))
        : this.#tapTool(made, number, options);
    };
  }

  #tryOut(factory: Method, { config }: JsonObject): void {
    try {
      factory({
        config,
        runtimeConfig: config,
        agentId: "main",
        sessionKey: "agent:main:main",
        workspaceDir: process.cwd(),
        senderIsOwner: true,
      });
    } catch {
      // The factory's own report has the error.
    }
  }

  #lateFrom(): string | undefined {
    return this.#isOver ? startingService() : undefined;
  }

  #tapTool(tool: unknown, registration: number, options: unknown, registeredBy?: string): unknown {
    const { instance } = this.#target;
    const name = isObject(tool) && typeof tool.name === "string" ? tool.name.trim() : "";
    if (!isObject(tool) || name === "") {
      reportChange("", { kind: "nameless", instance, amount: this.#nameless.add(registration).size });
      return tool;
    }
    const registrations = (this.#seen.get(name) ?? new Set<number>()).add(registration);
    this.#seen.set(name, registrations);
    this.#copy.tools.set(name, tool);
    const described = { ...describeTool(tool, name, registrations.size, options), registeredBy };
    reportChange(name, { kind: "tool", instance, tool: described });
    return overlay(tool, {
      execute: (execute) =>
        typeof execute === "function"
          ? tapExecutor(mutableExecutor(execute as Method, name), name, this.#copy)
          : execute,
    });
  }
}
