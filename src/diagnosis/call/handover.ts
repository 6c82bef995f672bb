import { quoted, shorten } from "../../system/values.ts";
import { type Finding, finding } from "../finding.ts";
import { argumentsIn } from "./proof.ts";
import type { RanCall } from "./subject.ts";

/** The tool says that it takes input, and its code looks for that only where other forms put it. */
export function checkHandover({ call, execution, answer }: RanCall): Finding | undefined {
  const { carried = [], isDocumented, looksElsewhere, fix = "" } = execution?.handover ?? {};
  if (carried.length === 0 || !isDocumented || !looksElsewhere) return undefined;
  if (argumentsIn(answer.text, call.args).length > 0 && execution?.reads.length) return undefined;
  return finding("arguments-ignored", {
    message: `${quoted([call.tool])} loses its input (${quoted(carried)}), since it looks only where other formats put it. It answered: ${shorten(answer.text, 200)}`,
    fix,
  });
}
