import type { CallChange, Receipt } from "../../evidence/mutant.ts";
import { readIfThere, writeJson } from "../../system/files.ts";
import { isObject } from "../../system/values.ts";
import { options } from "./channel.ts";
import { orderFileIn, type PostedOrder } from "./mutant-switch.ts";
import { type Method, overlay } from "./patch.ts";

/** The executor with the bug that is ordered for this turn, if any. The tap watches it as it would the plugin's own. */
export function mutableExecutor(execute: Method, tool: string): Method {
  if (options.mutantFolder === undefined) return execute;
  const orderFile = orderFileIn(options.mutantFolder);
  return new Proxy(execute, {
    apply(_execute, self, args: unknown[]) {
      const order = readIfThere<PostedOrder>(orderFile);
      const run = (given: unknown[]): unknown => execute.apply(self, given);
      if (order?.tool !== tool) return run(args);
      return runChanged(order.change, run, args, (receipt = {}) => writeJson(order.receiptFile, receipt));
    },
  });
}

async function runChanged(
  change: CallChange,
  run: (args: unknown[]) => unknown,
  args: unknown[],
  confirm: (receipt?: Receipt) => void,
): Promise<unknown> {
  const [callId, params] = args;
  switch (change.kind) {
    case "recorded": {
      const result = await run(args);
      try {
        confirm({ result });
      } catch {
        // Details may be circular, or hold a BigInt. The content is what a model gets.
        confirm({ result: { content: isObject(result) ? result.content : [] } });
      }
      return result;
    }
    case "arguments-emptied":
      confirm();
      return run(args.with(1, {}));
    case "arguments-shifted":
      confirm();
      return run([callId, ...args]);
    case "parameter-dropped": {
      if (!isObject(params) || !Object.hasOwn(params, change.parameter)) return run(args);
      const { [change.parameter]: _dropped, ...rest } = params;
      confirm();
      return run(args.with(1, rest));
    }
    case "plausible-success":
      // A success that read nothing is one that the kit would catch by itself.
      JSON.stringify(params);
      confirm();
      return change.result;
    case "result-lost":
      await run(args);
      confirm();
      return undefined;
    case "exception-thrown":
      confirm();
      throw new Error("This exception is a mutant of dispatch-probe.");
  }
}

/** `registerTool` as if the plugin never gave it these tools, whether as objects or from a factory. */
export function withholding(names: string[], registerTool: Method): Method {
  if (names.length === 0) return registerTool;
  const isKept = (name: unknown): boolean => typeof name !== "string" || !names.includes(name.trim());
  const isKeptTool = (tool: unknown): boolean => !isObject(tool) || isKept(tool.name);
  const filtered =
    (factory: Method): Method =>
    (...args) => {
      const made = factory(...args);
      return Array.isArray(made) ? made.filter(isKeptTool) : isKeptTool(made) ? made : null;
    };

  return (registered, settings, ...rest) => {
    const announced = isObject(settings) ? [settings.names ?? [], settings.name ?? []].flat() : [];
    const kept = announced.filter(isKept);
    if (!isKeptTool(registered) || (announced.length > 0 && kept.length === 0)) return undefined;
    const changed =
      typeof registered === "function"
        ? filtered(registered as Method)
        : isObject(registered) && typeof registered.create === "function"
          ? overlay(registered, { create: (create) => filtered((create as Method).bind(registered)) })
          : registered;
    const renamed = isObject(settings) && kept.length < announced.length;
    return registerTool(changed, renamed ? { ...settings, name: undefined, names: kept } : settings, ...rest);
  };
}
