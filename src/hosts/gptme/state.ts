import { handlerLabel } from "../../evidence/handler.ts";
import type { PluginFailure } from "../../evidence/plugin.ts";
import { KitError } from "../../system/errors.ts";
import { type Culprit, LOADING_ALLOWANCE_MS } from "../session.ts";
import type { PluginSource } from "./plugins/source.ts";
import type { GptmeProcess } from "./process.ts";

/** The call or the plugin that ended a process, as far as the tap saw it. */
export function culpritIn(
  { process, isIdle, turn, fatal, holders }: GptmeProcess,
  plugins: PluginSource[],
): Culprit | undefined {
  const run = isIdle || holders.length > 0 ? undefined : turn?.runs.at(-1);
  const outcome = run?.settled?.outcome;
  const isToBlame = run && (!outcome || outcome.kind === "threw" || outcome.oddShape !== undefined);
  const id = isToBlame ? run.plugin : fatal?.plugin;
  if (id === undefined) return undefined;
  return {
    plugin: plugins.find((plugin) => plugin.id === id),
    call: isToBlame ? { tool: run.tool } : undefined,
    detail: [fatal?.detail, `gptme ${process.ending()?.description}`].filter(Boolean).join(", and "),
  };
}

export function isHeldTooLong({ holders }: GptmeProcess, timeoutMs: number): boolean {
  const { since = Infinity, handler } = holders.at(-1) ?? {};
  return Date.now() - since > Math.max(timeoutMs, handler?.kind === "command" ? 0 : LOADING_ALLOWANCE_MS);
}

/** How a plugin has ended or blocked a process outside any call, if it has. */
export function failureIn(gptme: GptmeProcess, id: string, timeoutMs: number): PluginFailure | undefined {
  const { process, fatal, holders } = gptme;
  const [ending, holder] = [process.ending()?.description, holders.at(-1)];
  if (fatal?.plugin === id) return { kind: "crashed", detail: fatal.detail };
  if (holder?.plugin !== id || !(ending || isHeldTooLong(gptme, timeoutMs))) return undefined;
  const work = holder.handler ? `ran its ${handlerLabel(holder.handler)}` : "loaded the plugin";
  return { kind: "crashed", detail: `gptme ${ending ?? "came to a standstill"} while it ${work}` };
}

/** While gptme works, a tool may have sent it a signal that it can catch. */
export function outsideCauseOf({ process, isIdle }: GptmeProcess, version: string): KitError | undefined {
  const signal = /SIG(KILL|TERM|INT|HUP)/.exec(process.ending()?.description ?? "")?.[0];
  const isFromOutside = signal === "SIGKILL" || (signal && isIdle);
  return isFromOutside ? new KitError(`gptme ${version} was sent ${signal} from outside.`) : undefined;
}
