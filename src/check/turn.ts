import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { CallEvidence } from "../evidence/call.ts";
import type { Form } from "../evidence/forms.ts";
import { type Decisions, withApprovals } from "../hosts/openclaw/approvals.ts";
import type { OwnedGateway } from "../hosts/openclaw/owned-gateway.ts";
import type { Stack } from "../engine/stack.ts";
import { useForm } from "../engine/change.ts";
import { endOfGateway, type TurnEnd } from "../engine/supervise.ts";
import { runTurn, type Turn } from "../engine/turn.ts";
import type { Attempt } from "./rounds.ts";

/** One turn of made-up calls. The gateway can also go down just after its reply, while the audit rows are fetched. */
export async function tryTurn(
  stack: Stack<OwnedGateway>,
  attempts: Attempt[],
  form: Form,
): Promise<{ calls: CallEvidence[]; end: TurnEnd }> {
  const { gateway, resources } = stack;
  const toolsWith = (mark: "confined" | "withOtherAnswers" | "approved"): string[] =>
    attempts.filter((attempt) => attempt[mark]).map(({ tool }) => tool);
  const calls = attempts.map(({ tool, args }) => ({ tool, args }));
  const turn = (): Promise<Turn> => runTurn(stack, { form, calls, agent: attempts[0]?.agent, invented: true });
  for (const { files = {} } of attempts) writeFiles(resources.workspace, files);
  gateway.order({ confined: toolsWith("confined"), otherAnswers: toolsWith("withOtherAnswers") });
  try {
    await useForm(stack, form);
    const mayAsk = gateway.staged.some(({ instance }) =>
      gateway.tap.copy(instance).registration?.hooks.includes("before_tool_call"),
    );
    const [{ calls: seen, end }, decisions]: [Turn, Decisions] = mayAsk
      ? await withApprovals(gateway, toolsWith("approved"), turn)
      : [await turn(), new Map()];
    return { calls: seen.map((call) => ({ ...call, approval: decisions.get(call.tool) })), end };
  } catch (error) {
    const end = await endOfGateway(gateway, true);
    if (end?.fatal) return { calls: [], end };
    throw error;
  }
}

/** The call with the answer to an earlier one that had the same arguments and more. `fullest` is kept up to date. */
export function besideFullest(call: CallEvidence, fullest: Map<string, CallEvidence>): CallEvidence {
  const earlier = fullest.get(call.tool);
  const size = ({ args }: CallEvidence): number => Object.keys(args).length;
  if (!earlier || size(call) > size(earlier)) fullest.set(call.tool, call);
  const isPart =
    earlier &&
    size(call) < size(earlier) &&
    Object.entries(call.args).every(([name, value]) => isDeepStrictEqual(earlier.args[name], value));
  return isPart ? { ...call, fullerAnswer: earlier.model.result?.text } : call;
}

function writeFiles(workspace: string, files: NonNullable<Attempt["files"]>): void {
  for (const [path, content] of Object.entries(files)) {
    const target = join(workspace, path);
    const isFolder = path.endsWith("/");
    // An earlier call may have put something else in its place.
    if (!isFolder) rmSync(target, { recursive: true, force: true });
    mkdirSync(isFolder ? target : dirname(target), { recursive: true });
    if (!isFolder) writeFileSync(target, content);
  }
}
