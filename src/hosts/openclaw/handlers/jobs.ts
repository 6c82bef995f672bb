import { isDeepStrictEqual } from "node:util";
import { handlerLabel, turnKinds } from "../../../evidence/handler.ts";
import { MODEL_NAME } from "../../../model/server.ts";
import { messageOf } from "../../../system/errors.ts";
import { isObject, type JsonObject, merge, quoted, shorten } from "../../../system/values.ts";
import type { HandlerOrders } from "../../../tap/node/handler-events.ts";
import { kindNamed } from "../../../tap/node/handler-names.ts";
import type { HandlerReply, HandlerRequest } from "../../handlers.ts";
import { writeForReload } from "../reload.ts";
import { answerOf } from "./answers.ts";
import { declaredLists } from "./declared.ts";
import { ROWS } from "./kinds.ts";
import type { Job, Ledger, Target } from "./ledger.ts";
import type { Seen } from "./memory.ts";

type JobRequest = Extract<HandlerRequest, { kind: "job" }>;
type Order = (orders: Pick<HandlerOrders, "sentTo" | "otherAnswers">) => void;

const MAX_ATTEMPTS = 10;
/** Each channel has its own idea of an address. */
const ADDRESSES = ["1234567890", "user:1234567890", "+15555550100", "#probe", "probe@stand-in.invalid"];
const MUST_BE_DECLARED: Record<string, string> = { search: "webSearchProviders", fetch: "webFetchProviders" };

/** Selects a handler, and calls on it for as long as the stand-in or another address may get it further. */
export async function sendJob(
  ledger: Ledger,
  request: JobRequest,
  target: Target,
  order: Order,
): Promise<HandlerReply> {
  const { staged, handler } = target;
  const abort = new AbortController();
  const job = jobOf(ledger, request, target, abort.signal);
  const row = Object.hasOwn(ROWS, handler.kind) ? ROWS[handler.kind] : undefined;
  const obstacle = row
    ? (whyNever(ledger, target, request) ?? (await whyNotSelected(job, row.select?.(job))))
    : handler.whyNotRun;
  ledger.note(staged, handler, { sent: obstacle ? { withheld: obstacle } : true });
  ledger.tap.forgetRuns();
  if (!row || obstacle) return { text: "", owner: ownerOf(job, { whyNotRun: obstacle }) };

  const addresses = isObject(request.input) && "to" in request.input ? [String(request.input.to)] : [...ADDRESSES];
  let reply: HandlerReply = { text: "" };
  for (let attempts = 1, otherAnswers = false; attempts <= MAX_ATTEMPTS; attempts++) {
    ledger.tap.forgetRuns();
    order({ sentTo: request.label, otherAnswers });
    reply = await settled(job, row.call({ ...job, to: addresses[0] ?? "" }));
    const runs = ledger.recent(target).flatMap(({ result }) => result ?? []);
    const hasFailed = reply.isError === true || runs.some((run) => answerOf(run)?.declined);
    otherAnswers = runs.some((run) => run.otherAnswers);
    const mayBeAddress = handler.name.endsWith("/send") && !runs.some((run) => run.wentOutside);
    if (!hasFailed || ledger.isDown() || runs.some(({ outcome }) => outcome?.kind === "hung")) break;
    if (!otherAnswers && !(mayBeAddress && addresses.shift() && addresses.length > 0)) break;
  }
  const asData = !reply.isError && ledger.recent(target).length === 0 ? row.asData : undefined;
  const isTried = asData !== undefined && (await select(ledger, asData.select(job))) === undefined;
  if (isTried) reply = await settled(job, asData.call(job));
  abort.abort();
  order({});
  const outcome: Seen = isTried && !reply.isError ? { isTakenAsData: true } : outcomeOf(job, reply, row.needs);
  if (ledger.isCheck || outcome.lost || outcome.isTakenAsData) ledger.note(staged, handler, outcome);
  const whyNotRun = `The host did not pass it on, and answered: ${shorten(reply.text, 200)}`;
  return { ...reply, owner: ownerOf(job, { ...outcome, whyNotRun }) };
}

/** Changes the config of the running gateway. Gives the host's objection, if it has one. */
export async function select(ledger: Ledger, selected: JsonObject): Promise<string | undefined> {
  const { deployment, hasRefusedConfig } = ledger;
  const { wiring } = deployment;
  const before = wiring.selected ?? {};
  ledger.hasRefusedConfig = false;
  if (isDeepStrictEqual(merge(wiring.hostConfig, before), merge(wiring.hostConfig, selected))) {
    if (hasRefusedConfig) deployment.write();
    return undefined;
  }
  wiring.selected = selected;
  const verdict = (await writeForReload(ledger.process, () => deployment.write())) ?? "nothing";
  if (verdict.includes(" applied")) return undefined;
  // The next selection puts the file right. The host loses its watch on a file that is replaced twice in a moment.
  wiring.selected = before;
  ledger.hasRefusedConfig = true;
  return verdict.replace(/^.*?\[reload\] /, "");
}

function jobOf(ledger: Ledger, { input }: JobRequest, target: Target, signal: AbortSignal): Job {
  const { staged, handler } = target;
  const id = handler.kind === "channel" ? handler.name.replace(/\/(send|receive)$/, "") : handler.name;
  const { text, model } = isObject(input) ? input : { text: input, model: undefined };
  const own = ledger.shapesOf(staged, handler).find((shape) => shape.model)?.model;
  const [given, chosen] = [text, model].map((each) => (typeof each === "string" ? each : undefined));
  return { ledger, target, id, signal, text: given, to: "", model: chosen ?? own ?? MODEL_NAME };
}

function whyNever({ deployment, address }: Ledger, { handler }: Target, { input }: JobRequest): string | undefined {
  const { setup, wiring } = deployment;
  const isUnaddressed = handler.name.endsWith("/send") && !(isObject(input) && "to" in input);
  if (isUnaddressed && address.run.settings.allowHosts.length > 0)
    return 'With allowHosts, a made-up recipient may be a real one. Name one in its args, as  to: "42".';
  if (turnKinds.includes(handler.kind)) return undefined;
  if (setup.operator) return "The kit starts no channel of an installation's, and calls none of its providers.";
  return wiring.traits.reloadsPlugins ? undefined : "The kit runs this kind only on OpenClaw 2026.9.6 and later.";
}

async function whyNotSelected(
  { ledger, target, id }: Job,
  config: JsonObject | undefined,
): Promise<string | undefined> {
  const { staged, handler } = target;
  const objection = await select(ledger, config ?? {});
  const key = MUST_BE_DECLARED[handler.kind];
  const isDeclared = declaredLists(staged.source).some(
    ([each, names]) => kindNamed(each) === handler.kind && names.includes(id),
  );
  if (key && !isDeclared && objection?.includes(id))
    ledger.note(staged, handler, { dropped: { kind: "not-declared", key, name: id } });
  return objection && `The host did not take the config that selects it, and said: ${shorten(objection, 200)}`;
}

/** Waits for the answer, or for the tap to give the handler up. */
async function settled({ ledger, target }: Job, call: Promise<HandlerReply>): Promise<HandlerReply> {
  let reply: HandlerReply | undefined;
  call.then(
    (answer) => (reply = answer),
    (error: unknown) => (reply = { text: messageOf(error), isError: true }),
  );
  await ledger.until(() => reply !== undefined);
  await ledger.until(() => ledger.recent(target).every(({ result }) => result));
  return reply ?? { text: "nothing in time", isError: true };
}

function outcomeOf({ ledger, target }: Job, reply: HandlerReply, needs: (typeof ROWS)[string]["needs"]): Seen {
  const runs = ledger.recent(target).flatMap(({ result }) => (result && !result.isStep ? result : []));
  const got = shorten(reply.text.replaceAll(/\s+/g, " "), 200);
  const [run] = runs;
  if (!run) return { answeredByOthers: reply.isError ? got : undefined };
  const { fields, declined } = answerOf(run) ?? {};
  const isUnread = needs && fields && !declined && !Object.keys(fields).some((name) => needs.field.test(name));
  // What is missing after a request may be missing from the service's answer.
  if (isUnread && !run.wentOutside)
    return { lost: { kind: "other-shape", wanted: needs.example, got: quoted(Object.keys(fields).filter(Boolean)) } };
  return { undelivered: isUnread || (reply.isError && runs.some(answerOf)) ? got : undefined };
}

/** The handler's evidence with the runs of this request alone. */
function ownerOf(
  { ledger, target }: Job,
  more: Pick<Seen, "lost" | "undelivered" | "isTakenAsData"> & { whyNotRun?: string },
): HandlerReply["owner"] {
  const { staged, handler } = target;
  const now =
    ledger.evidenceOf(staged).handlers?.find((each) => handlerLabel(each) === handlerLabel(handler)) ?? handler;
  const runs = ledger.recent(target).flatMap(({ result }) => result ?? []);
  const { lost = now.lost, undelivered, isTakenAsData, whyNotRun = now.whyNotRun } = more;
  return { plugin: staged.source.id, handler: { ...now, runs, lost, undelivered, isTakenAsData, whyNotRun } };
}
