import { existsSync } from "node:fs";
import { constants } from "node:os";
import type { Denial } from "../../evidence/denial.ts";
import { descendantsOf, lineageOf } from "../../system/sweep.ts";
import { call } from "./libc.ts";
import { type Answer, GO_ON, type Question } from "./question.ts";

const { EPERM, ESRCH } = constants.errno;

/** Lets a signal reach the launcher's descendants alone. The first argument of each call is its target. */
export function signal(question: Question, signalArgument: number, deny: (denial: Denial) => void): Answer {
  const [target, number] = [question.int(0), question.int(signalArgument)];
  if (number === 0) return GO_ON;
  if (target > 0) {
    if (isDescendant(target)) return GO_ON;
    if (!existsSync(`/proc/${target}`)) return -ESRCH;
    deny({ act: "signal", target: `the process ${target}` });
    return -EPERM;
  }
  // A group may hold the launcher, and -1 means every process.
  const group = target === 0 ? lineageOf(question.thread)?.group : -target;
  const members = descendantsOf(process.pid).filter((id) => target === -1 || lineageOf(id)?.group === group);
  for (const id of members) call("kill", id, number);
  return members.length > 0 ? 0 : -ESRCH;
}

function isDescendant(id: number): boolean {
  const parent = lineageOf(id)?.parent;
  return parent === process.pid || (parent !== undefined && parent > 1 && isDescendant(parent));
}
