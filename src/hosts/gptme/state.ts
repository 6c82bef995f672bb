import type { PluginFailure } from "../../evidence/plugin.ts";
import { KitError } from "../../system/errors.ts";
import { type Culprit, LOADING_ALLOWANCE_MS } from "../session.ts";
import type { PluginSource } from "./plugins/source.ts";
import type { GptmeProcess } from "./process.ts";

/** The call or the plugin that ended a process, as far as the tap saw it. */
export function culpritIn(
  { process, isIdle, turn, fatal }: GptmeProcess,
  plugins: PluginSource[],
): Culprit | undefined {
  const run = isIdle ? undefined : turn?.runs.at(-1);
  const outcome = run?.settled?.outcome;
  const isToBlame = run && (!outcome || outcome.kind === "threw" || outcome.oddShape !== undefined);
  const id = isToBlame ? run.plugin : fatal?.plugin;
  if (id === undefined) return undefined;
  return {
    plugin: plugins.find((plugin) => plugin.id === id),
    call: isToBlame ? { tool: run.tool } : undefined,
    detail: [turn?.exit ?? fatal?.detail, `gptme ${process.ending()?.description}`].filter(Boolean).join(", and "),
  };
}

export function isHeldTooLong({ holder }: GptmeProcess, timeoutMs: number): boolean {
  return holder !== undefined && Date.now() - holder.since > Math.max(timeoutMs, LOADING_ALLOWANCE_MS);
}

/** How a plugin has ended or blocked a process outside any call, if it has. */
export function failureIn(gptme: GptmeProcess, id: string): PluginFailure | undefined {
  const { process, fatal, loading, holder } = gptme;
  const ending = process.ending()?.description;
  if (fatal?.plugin === id) return { kind: "crashed", detail: fatal.detail };
  if (ending && loading.at(-1) === id) return { kind: "crashed", detail: `gptme ${ending} while it loaded the plugin` };
  if (holder?.plugin !== id || !isHeldTooLong(gptme, 0)) return undefined;
  return {
    kind: "crashed",
    detail: `its code has held gptme for over ${LOADING_ALLOWANCE_MS / 1000} s outside any call`,
  };
}

/** While gptme works, a tool may have sent it a signal that it can catch. */
export function outsideCauseOf({ process, isIdle }: GptmeProcess, version: string): KitError | undefined {
  const signal = /SIG(KILL|TERM|INT|HUP)/.exec(process.ending()?.description ?? "")?.[0];
  const isFromOutside = signal === "SIGKILL" || (signal && isIdle);
  return isFromOutside ? new KitError(`gptme ${version} was sent ${signal} from outside.`) : undefined;
}
