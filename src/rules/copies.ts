import type { CopyAnswer, CopyDifference, HandlerName } from "../evidence/handler.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import { argumentsIn } from "../evidence/proof.ts";
import { shorten } from "../system/values.ts";
import { doubtIf, type Remarks } from "./rule.ts";

export interface Unshared extends Remarks {
  starter?: HandlerName;
  started: CopyAnswer;
  unstarted: CopyAnswer;
}

/** A tool or hook that does its work only in the copy of the plugin whose service has started. */
export function unsharedIn({ copyDifferences = [] }: PluginEvidence, kind: string, name: string): Unshared | undefined {
  const differences = copyDifferences.filter(
    ({ of, started, unstarted }) => of.kind === kind && of.name === name && !(started.failed && !unstarted.failed),
  );
  const worst = differences.find(isDeadEnd) ?? differences[0];
  const cut = (answer: CopyAnswer): CopyAnswer => ({ ...answer, text: shorten(answer.text, 150) });
  return (
    worst && {
      starter: worst.starter,
      started: cut(worst.started),
      unstarted: cut(worst.unstarted),
      doubt: doubtIf({ "either-way": !isDeadEnd(worst) }),
    }
  );
}

/** Whether the copy with no service got nowhere, and the other did. */
function isDeadEnd({ unstarted, started, args }: CopyDifference): boolean {
  if (started.failed) return false;
  if (unstarted.failed) return true;
  const didWork = ({ text, requests, wroteFile }: CopyAnswer): boolean =>
    requests > 0 || wroteFile || argumentsIn(text, args).length > 0;
  return !didWork(unstarted) && (didWork(started) || (unstarted.text === "" && started.text !== ""));
}
