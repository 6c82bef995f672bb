import { runMark } from "../audit/run-mark.ts";
import type { CallEvidence } from "../evidence/call.ts";
import { isSecretName, namedSecretsIn } from "../evidence/secret-names.ts";
import { type HostEvidence, HostUnreachable, isSameCall, type Message, type ModelCall } from "../hosts/session.ts";
import type { RecordedChat } from "../model/script.ts";
import { callsIn, type ScriptedCall, turnTag } from "../model/triggers.ts";
import { KitError, UsageError } from "../system/errors.ts";
import { assertHealthy } from "./health.ts";
import { setupOf, type Stack } from "./stack.ts";
import { endOfSession, superviseTurn, type TurnEnd } from "./supervise.ts";

/** `rules` are present if the kit has made the calls up. */
export interface TurnRequest extends Pick<Message, "form" | "rules" | "asChat" | "via"> {
  /** Each tool at most once. With none given, the message must name a trigger. */
  calls?: ScriptedCall[];
  message?: string;
  /** Default: the first agent of the settings. */
  agent?: string;
  /** Letters and digits. Default: a new one. */
  conversation?: string;
  /** The caller looks at the form that was used, so another than the one asked for is no error. */
  anyForm?: boolean;
  /** The turn's `input` is wanted. */
  keepsInput?: boolean;
}

export interface Turn {
  calls: CallEvidence[];
  requests: RecordedChat[];
  end: TurnEnd;
  /** All the text that the model was first given. */
  input?: string;
}

/** Drives one agent turn and gathers what each witness saw. A stack takes one turn at a time. */
export async function runTurn(stack: Stack, request: TurnRequest): Promise<Turn> {
  const { resources, session } = stack;
  const { form, calls, rules, via, asChat, agent = Object.keys(setupOf(stack).agents)[0] ?? "main" } = request;
  const invented = rules !== undefined;
  const mark = runMark(resources.runId);
  const turnId = `${mark}t${resources.nextTurn()}`;
  const named = request.conversation ?? session.servers?.sharedConversation(agent);
  const conversation = named ? `${mark}s${named}` : turnId;
  const text = `${request.message ?? "Call the scripted tools."}\n${turnTag(turnId)}`;

  // A probe's arguments are its test data, which its failure has to show. A password among them is not.
  for (const { tool, args } of invented ? [] : (calls ?? []))
    resources.secrets.add(`argument ${tool}`, namedSecretsIn(args, isSecretName));
  const scripted = session.spell ? spelled(stack, request) : calls;
  resources.confinement.beforeTurn();
  await resources.model.register(turnId, scripted, request.keepsInput);
  const end = await superviseTurn(stack, (signal) =>
    session.send({ agent, conversation, form, text, rules, asChat, via, calls: scripted }, signal),
  );
  const record = await resources.model.take(turnId);
  const used = record.requests[0]?.form ?? form;
  if (used !== form && !request.anyForm) throw new KitError(`The turn used the form ${used}, not ${form}.`);

  const observed = await observe(stack, record.calls, end);
  const reply = end.kind === "replied" ? end.reply : undefined;
  const evidence = record.calls.flatMap((call, index): CallEvidence[] => {
    const { id: callId, name: tool, args, ...model } = call;
    const disruption = disruptionOf(call, end) ?? observed[index]?.disruption;
    return observed[index]
      ? [{ callId, tool, args, agent, form, invented, model, ...observed[index], reply, disruption }]
      : [];
  });
  return { end, requests: record.requests, calls: evidence, input: record.input };
}

/** The model cannot write the calls that a message names, so they are taken out of it here. */
function spelled({ session, resources }: Stack, { calls, message = "", form }: TurnRequest): ScriptedCall[] {
  const named = calls ?? callsIn(message, resources.settings.triggers);
  if (typeof named === "string") throw new UsageError(named);
  return named.map((call) => ({ ...call, written: session.spell?.(call, form) }));
}

async function observe(stack: Stack, calls: ModelCall[], end: TurnEnd): Promise<HostEvidence[]> {
  try {
    return await stack.session.observe(calls, end.kind === "replied");
  } catch (error) {
    if (!(error instanceof HostUnreachable)) throw error;
    const ended = await endOfSession(stack.session, true);
    await assertHealthy(stack);
    throw new KitError(ended?.error ?? error.message);
  }
}

function disruptionOf(call: ModelCall, end: TurnEnd): CallEvidence["disruption"] {
  if (end.kind === "hung" && end.overdue.some((run) => isSameCall(call, run)))
    return { kind: "hung", afterMs: end.afterMs };
  if (end.kind === "host-ended" && end.culprit?.call && isSameCall(call, end.culprit.call))
    return { kind: "host-crashed", detail: end.culprit.detail, isWrongCode: end.culprit.isWrongCode };
  return undefined;
}
