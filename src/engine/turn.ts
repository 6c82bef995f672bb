import { runMark } from "../audit/run-mark.ts";
import type { CallEvidence, SentRequest } from "../evidence/call.ts";
import { withoutCredentials } from "../evidence/exchange.ts";
import { isSecretName, namedSecretsIn } from "../evidence/secret-names.ts";
import type { Secrets } from "../evidence/secrets.ts";
import { type HostEvidence, HostUnreachable, isSameCall, type Message, type ModelCall } from "../hosts/session.ts";
import type { RecordedChat } from "../model/script.ts";
import { callsIn, type ScriptedCall, turnTag } from "../model/triggers.ts";
import { KitError, UsageError } from "../system/errors.ts";
import { jsonIn, leavesOf } from "../system/values.ts";
import { heldToApis } from "./apis.ts";
import { assertHealthy } from "./health.ts";
import { firstAgentOf, type Stack } from "./stack.ts";
import { endOfSession, superviseTurn, type TurnEnd } from "./supervise.ts";

/** `rules` are present if the kit has made the calls up. */
export interface TurnRequest extends Pick<Message, "form" | "rules" | "asChat" | "via"> {
  /** Each tool at most once. With none given, the message must name a trigger. */
  calls?: ScriptedCall[];
  /** The same tools with other arguments, which a second conversation calls at the same time. */
  alongside?: ScriptedCall[];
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
  const { form, calls, rules, via, asChat } = request;
  const invented = rules !== undefined;
  const { turnId, agent, conversation, text } = newTurn(stack, request);

  // A probe's arguments are its test data, which its failure has to show. A password among them is not.
  for (const { tool, args } of invented ? [] : (calls ?? []))
    resources.secrets.add(`argument ${tool}`, namedSecretsIn(args, isSecretName));
  const scripted = session.spell ? spelled(stack, request) : calls;
  resources.confinement.beforeTurn();
  await resources.model.register(turnId, { calls: scripted, keepsInput: request.keepsInput });
  const message = { agent, conversation, form, text, rules, asChat, via, calls: scripted };
  const otherId = request.alongside && newTurn(stack, {}).turnId;
  const others = otherId ? [{ ...message, conversation: otherId, text: turnTag(otherId) }] : [];
  if (otherId) await resources.model.register(otherId, { calls: request.alongside });
  const end = await superviseTurn(stack, async (signal) => {
    const [reply = ""] = await Promise.all([message, ...others].map((each) => session.send(each, signal)));
    return reply;
  });
  const record = await resources.model.take(turnId);
  const made = [...record.calls, ...(otherId ? (await resources.model.take(otherId)).calls : [])];
  const used = record.requests[0]?.form ?? form;
  if (used !== form && !request.anyForm && !stack.facts.isApp)
    throw new KitError(`The turn used the form ${used}, not ${form}.`);

  const observed = await observe(stack, made, end);
  const reply = end.kind === "replied" ? end.reply : undefined;
  const seen = made.flatMap((call, index): CallEvidence[] => {
    const { id: callId, name: tool, args, ...model } = call;
    const own = observed[index];
    if (!own) return [];
    const disruption = disruptionOf(call, end) ?? own.disruption;
    const within = record.calls.includes(call) ? conversation : otherId;
    const asked = { callId, tool, args, agent, form, conversation: within, invented, model };
    return [{ ...asked, requests: [], blockedHosts: [], denials: [], ...own, reply, disruption }];
  });
  for (const call of seen)
    call.requests = heldToApis(stack, call).map((each) => withoutSecrets(each, call, resources.secrets));
  const evidence = seen
    .filter((call) => call.conversation === conversation)
    .map((call) => {
      const overlapped = seen.find(({ tool, conversation: within }) => tool === call.tool && within === otherId);
      return overlapped ? { ...call, overlapped, disruption: call.disruption ?? overlapped.disruption } : call;
    });
  return { end, requests: record.requests, calls: evidence, input: record.input };
}

export function newTurn(
  stack: Stack,
  { agent = firstAgentOf(stack), conversation, message = "Call the scripted tools." }: Partial<TurnRequest>,
): Pick<Message, "agent" | "conversation" | "text"> & { turnId: string } {
  const mark = runMark(stack.resources.runId);
  const turnId = `${mark}t${stack.resources.nextTurn()}`;
  const named = conversation ?? stack.session.servers?.sharedConversation?.(agent);
  return { turnId, agent, conversation: named ? `${mark}s${named}` : turnId, text: `${message}\n${turnTag(turnId)}` };
}

/** A token that a real service has given out may turn up anywhere later. */
function withoutSecrets(request: SentRequest, { tool, args }: CallEvidence, secrets: Secrets): SentRequest {
  const fetched = request.answer?.isMock ? {} : namedSecretsIn(jsonIn(request.answer?.body ?? ""), isSecretName);
  for (const value of leavesOf(fetched)) if (typeof value === "string") secrets.withhold(`answer to ${tool}`, value);
  return withoutCredentials(request, args);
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
