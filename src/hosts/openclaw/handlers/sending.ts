import { runMark } from "../../../audit/run-mark.ts";
import { type HandlerName, handlerLabel, isDropped } from "../../../evidence/handler.ts";
import { KitError, messageOf } from "../../../system/errors.ts";
import type { HandlerReply, HandlerRequest } from "../../handlers.ts";
import { answerOf, lostAnswer } from "./answers.ts";
import { LATE_MS, type Ledger, type Target } from "./ledger.ts";
import { requestMethod, requestRoute, sendChat } from "./requests.ts";

export type PlainRequest = Exclude<HandlerRequest, { kind: "job" }>;

let conversations = 0;

/** The longest path wins. Of two plugins that want the same name, the host has refused one. */
export function targetOf(ledger: Ledger, request: HandlerRequest): Target | undefined {
  const fits = ({ kind, name }: HandlerName): boolean => {
    if (request.kind === "job") return handlerLabel({ kind, name }) === request.label;
    if (kind !== request.kind) return false;
    if (request.madeUpFor !== undefined) return name === request.madeUpFor;
    if (request.kind === "method") return name === request.name;
    if (request.kind === "command") return /^\/(\S+)/.exec(request.text)?.[1]?.toLowerCase() === name.toLowerCase();
    return `${request.path.split("?")[0]}/`.startsWith(name.replace(/\/?$/, "/"));
  };
  const isRefused = ({ handler }: Target): number => Number(isDropped(handler));
  return ledger
    .find(fits)
    .toSorted((a, b) => b.handler.name.length - a.handler.name.length || isRefused(a) - isRefused(b))[0];
}

/** Sends a request, and waits for its answer or for the tap to give its handler up. */
export async function send(ledger: Ledger, request: PlainRequest, target: Target | undefined): Promise<HandlerReply> {
  const own = (): ReturnType<Ledger["recent"]> => (target ? ledger.recent(target) : []);
  const abort = new AbortController();
  let end: { reply?: HandlerReply; problem?: string } | undefined;
  if (target) ledger.note(target.staged, target.handler, { sent: true });
  deliver(ledger, request, abort.signal).then(
    (reply) => (end = { reply }),
    (error: unknown) => (end = { problem: messageOf(error) }),
  );
  await ledger.until(() => end !== undefined || own().some(({ result }) => result));
  // A stream may never end, while what a command answered may still have a turn ahead of it.
  if (!own().some(({ result }) => result?.outcome?.kind === "hung"))
    await ledger.until(() => end !== undefined, request.kind === "route" ? LATE_MS : undefined);
  await ledger.until(() => own().every(({ result }) => result));
  const { reply, problem = "it took too long" } = end ?? {};
  abort.abort();
  if (!reply && own().length === 0 && !ledger.isDown())
    throw new KitError(`${ledger.address.label} did not answer a ${request.kind}: ${problem}`);
  return { text: "", ...reply, owner: target && noteOutcome(ledger, target, request, reply) };
}

/** The command has just looked for arguments, and does not say whether it takes any. */
export function mayWantArguments(ledger: Ledger, target: Target): boolean {
  const isUndecided = ledger
    .shapesOf(target.staged, target.handler)
    .every(({ acceptsArgs }) => acceptsArgs === undefined);
  return isUndecided && !ledger.isDown() && ledger.recent(target).some(({ result }) => result?.readArguments);
}

export function noteHeededArguments(ledger: Ledger, { staged, handler }: Target, ...replies: HandlerReply[]): void {
  // Times, counts and ids differ between any two replies.
  const [without, given] = replies.map(({ text }) => text.replaceAll(/[\w-]*\d[\w.-]*/g, "0"));
  if (without !== given) ledger.note(staged, handler, { heedsArguments: true });
}

async function deliver(
  { address, deployment }: Ledger,
  request: PlainRequest,
  signal: AbortSignal,
): Promise<HandlerReply> {
  if (request.kind === "route") return requestRoute(address, request, signal);
  if (request.kind === "method") return requestMethod(address, request.name, request.params, signal);
  const { agent = Object.keys(deployment.setup.agents)[0], conversation = `command${++conversations}` } = request;
  const sessionKey = `agent:${agent}:${runMark(address.run.runId)}s${conversation}`;
  return { text: await sendChat(address, sessionKey, request.text, signal) };
}

/** Gives the handler's evidence with the runs of this request alone. */
function noteOutcome(
  ledger: Ledger,
  target: Target,
  request: PlainRequest,
  reply: HandlerReply | undefined,
): HandlerReply["owner"] {
  const { staged, handler } = target;
  const started = ledger.recent(target);
  const runs = started.flatMap(({ result }) => result ?? []);
  const answer = runs[0] && answerOf(runs[0]);
  const lost = answer && reply && lostAnswer(request.kind, answer, reply);
  const elsewhere = reply && started.length === 0 ? [reply.status, reply.text].join(" ").trim() : undefined;
  if (lost) ledger.note(staged, handler, { lost });
  // A test may send what is not meant for the handler, such as arguments to a command that takes none.
  if (elsewhere !== undefined && ledger.isCheck) ledger.note(staged, handler, { answeredByOthers: elsewhere });
  if (answer && !answer.declined && request.kind !== "method")
    ledger.note(staged, handler, { ranBy: request.kind === "route" ? request.method : request.text });
  const now =
    ledger.evidenceOf(staged).handlers?.find((each) => handlerLabel(each) === handlerLabel(handler)) ?? handler;
  const whyNotRun = `The host did not pass it on, and answered: ${elsewhere}`;
  return { plugin: staged.source.id, handler: { ...now, runs, lost, whyNotRun } };
}
