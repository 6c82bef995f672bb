import { handlerLabel } from "../../../evidence/handler.ts";
import { count } from "../../../system/values.ts";
import type { Mute } from "../../../tap/node/handler-events.ts";
import type { PluginHook } from "../../handlers.ts";
import type { StagedPlugin } from "../plugins/stage.ts";
import { CONTROL_TOOL } from "../recorder/protocol.ts";
import { answerOf } from "./answers.ts";
import type { Ledger } from "./ledger.ts";
import { runsOf } from "./memory.ts";

/** These stand in the way of every call. */
export const GUARD_KINDS = ["hook", "trusted-tool-policy", "agent-tool-result-middleware"];

/** The hooks that the tap must not run: the skipped ones, and those that are known or suspected to block all calls. */
export function mutesIn(ledger: Ledger, suspected: PluginHook[]): Mute[] {
  const skipped = Object.entries(ledger.address.run.settings.handlers).filter(
    ([label, { skip }]) => skip && GUARD_KINDS.some((kind) => label.startsWith(`${kind} `)),
  );
  return [
    ...(ledger.isCheck ? skipped.map(([label]) => ({ label })) : []),
    ...ledger.deployment.staged.flatMap((copy) => blockersOf(ledger, copy)),
    ...suspected.map((hook) => ({ instance: ledger.stagedAs(hook.plugin)?.instance, label: handlerLabel(hook) })),
  ];
}

export function muteCaveats(ledger: Ledger): string[] {
  return ledger.deployment.staged.flatMap((staged) => {
    const labels = blockersOf(ledger, staged).flatMap(({ label, onlyFor }) => (onlyFor ? [] : label));
    const hooks = `${count(labels.length, "hook")} of ${staged.source.id} (${labels.join(", ").replaceAll("hook ", "")})`;
    return labels.length > 0
      ? `Other plugins were checked without ${hooks}, with which no call of theirs completes.`
      : [];
  });
}

/** A guard that says no on purpose keeps its say: in an installation or a suite over all tools, else over its plugin's. */
function blockersOf(ledger: Ledger, staged: StagedPlugin): Mute[] {
  const memory = ledger.memoryOf(staged);
  return [...memory.seen]
    .filter(([, { blocks }]) => blocks)
    .map(([label]) => {
      const mute = { instance: staged.instance, label };
      const runs = runsOf(memory, label);
      const seesCalls = label === "hook before_tool_call" || !label.startsWith("hook ");
      if (!seesCalls || runs.length === 0 || !runs.every(answerOf)) return mute;
      return ledger.deployment.setup.operator || !ledger.isCheck
        ? { ...mute, onlyFor: CONTROL_TOOL }
        : { ...mute, exceptFor: staged.source.declaredTools };
    });
}
