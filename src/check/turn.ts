import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { PlannedCall } from "../arguments/plan/planned-call.ts";
import type { Resources } from "../engine/resources.ts";
import type { CallEvidence } from "../evidence/call.ts";
import type { Form } from "../evidence/forms.ts";
import type { Driver } from "../engine/driver.ts";
import { endOfSession, type TurnEnd } from "../engine/supervise.ts";
import { assertNoLinkOut } from "../system/paths.ts";

/** A planned call as one agent makes it, once. */
export interface Attempt extends PlannedCall {
  /** The stand-in tries other answers than it gave to the same call before. */
  withOtherAnswers?: boolean;
  /** A hook's request for approval is granted. */
  approved?: boolean;
  /** It gets a turn of its own, to show whose a denial was, or that its result is cut even then. */
  alone?: boolean;
  /** It is this call again, with more arguments. */
  repeats?: CallEvidence;
}

/** One turn of made-up calls. The host can also go down just after its reply, while the audit rows are fetched. */
export async function tryTurn(
  stack: Driver,
  attempts: Attempt[],
  form: Form,
): Promise<{ calls: CallEvidence[]; end: TurnEnd }> {
  const { session, resources } = stack;
  const toolsWith = (mark: "withOtherAnswers" | "approved"): string[] =>
    attempts.filter((attempt) => attempt[mark]).map(({ tool }) => tool);
  const rules = {
    otherAnswers: toolsWith("withOtherAnswers"),
    approved: toolsWith("approved"),
    failing: Object.fromEntries(attempts.flatMap(({ tool, failsOn }) => (failsOn ? [[tool, failsOn]] : []))),
    overlaps: attempts.some(({ alongside }) => alongside),
  };
  const alongside = rules.overlaps ? attempts.map(({ tool, alongside: args }) => ({ tool, args })) : undefined;
  const calls = attempts.map(({ tool, args }) => ({ tool, args }));
  for (const { files = {} } of attempts) writeFiles(resources, files);
  try {
    return await stack.runTurn({ form, calls, alongside, agent: attempts[0]?.agent, rules });
  } catch (error) {
    const end = await endOfSession(session, true);
    if (end?.culprit) return { calls: [], end };
    throw error;
  }
}

function writeFiles({ scratch, workspace }: Resources, files: NonNullable<Attempt["files"]>): void {
  for (const [path, content] of Object.entries(files)) {
    const target = join(workspace, path);
    assertNoLinkOut(scratch, dirname(target));
    const isFolder = path.endsWith("/");
    // An earlier call may have put something else in its place.
    if (!isFolder) rmSync(target, { recursive: true, force: true });
    mkdirSync(isFolder ? target : dirname(target), { recursive: true });
    if (!isFolder) writeFileSync(target, content, { flag: "wx" });
  }
}
