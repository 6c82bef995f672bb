import type { PluginFailure } from "../../evidence/plugin.ts";
import type { Crasher } from "../session.ts";
import type { PluginSource } from "./plugins/source.ts";
import type { GptmeProcess } from "./process.ts";

/** Importing a large library on a busy machine is slow, whatever time a call is given. */
const LOADING_ALLOWANCE_MS = 45_000;

/** The call or the plugin that ended a process, as far as the tap saw it. */
export function crasherOf(
  { process, isIdle, turn, fatal }: GptmeProcess,
  plugins: PluginSource[],
): Crasher | undefined {
  const run = isIdle ? undefined : turn?.runs.at(-1);
  const outcome = run?.settled?.outcome;
  const isToBlame = run && (!outcome || outcome.kind === "threw" || outcome.oddShape !== undefined);
  const id = isToBlame ? run.plugin : fatal?.plugin;
  if (id === undefined) return undefined;
  return {
    plugin: plugins.find((plugin) => plugin.id === id),
    call: isToBlame ? { callId: "", tool: run.tool } : undefined,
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
