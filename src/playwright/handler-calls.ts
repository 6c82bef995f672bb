import { isError } from "../rules/finding.ts";
import { judgeHandler } from "../diagnosis/judge-handler.ts";
import { callControl } from "../engine/control.ts";
import type { Driver } from "../engine/driver.ts";
import { redact, subjectsOf } from "../engine/judging.ts";
import type { Stack } from "../engine/stack.ts";
import { handlerLabel, type HandlerName } from "../evidence/handler.ts";
import type { FiredHook as FiredHookEvidence, HandlerRequest } from "../hosts/handlers.ts";
import { findingLines, printable, subjectLabel } from "../report/text.ts";
import { KitError, UsageError } from "../system/errors.ts";
import { withoutRunnerCommands } from "../system/runner-commands.ts";
import { jsonIn, shorten } from "../system/values.ts";
import { wordingOf } from "../wording/hosts/index.ts";
import type { FiredHook, HandlerCall, HandlerProbe } from "./protocol.ts";

type Way = { agent?: string; conversation?: string };

/** The hooks that the latest turn or request fired. */
export async function firedHooks(stack: Stack, wasTurn: boolean): Promise<FiredHook[]> {
  const fired = (await stack.session.handlers?.fired(wasTurn)) ?? [];
  return fired.map((hook) => ({ plugin: hook.plugin, name: hook.handler.name, ...judged(stack, hook) }));
}

/** `endedHost` is set if the handler has taken the host down. */
export async function sendToHandler(
  stack: Driver,
  request: HandlerProbe,
  way: Way,
): Promise<{ call: HandlerCall; owner?: { plugin: string; handler: HandlerName }; endedHost?: boolean }> {
  const { handlers } = stack.session;
  if (!handlers)
    throw new UsageError(
      `${stack.facts.label} has no tap here, so the kit sees no hooks, commands, routes or methods.`,
    );
  if (request.kind === "chat") return { call: await sendChatTurn(stack, way) };
  const { text, status, owner } = await handlers.send(request.kind === "command" ? { ...request, ...way } : request);
  const isDown = await stack.isDownAfterRequest(text === "");
  const sent = nameOf(request);
  const unowned =
    request.kind === "job"
      ? `No plugin under test has the ${sent}.`
      : `No plugin under test has the ${request.kind} ${sent}. The host answered: ${shorten(text, 300)}`;
  const { verdict, explanation } = isDown
    ? { verdict: "broken" as const, explanation: `It took ${wordingOf(stack.facts).process} down.` }
    : owner
      ? judged(stack, owner)
      : { verdict: "unprobed" as const, explanation: shown(redact(stack, unowned)) };
  const hooks = isDown ? [] : await firedHooks(stack, false);
  const call = { sent, plugin: owner?.plugin, verdict, reply: text, json: jsonIn(text), status, hooks, explanation };
  const reached = owner && { plugin: owner.plugin, handler: { kind: owner.handler.kind, name: owner.handler.name } };
  return { call, owner: reached, endedHost: isDown };
}

/** A turn with a call to the known-good tool, sent as a person would type it. */
async function sendChatTurn(stack: Stack, way: Way): Promise<HandlerCall> {
  const answer = await callControl(stack, stack.forms[0], { ...way, asChat: true });
  const problem = "problem" in answer ? redact(stack, answer.problem) : undefined;
  return {
    sent: "a chat message",
    plugin: undefined,
    verdict: problem === undefined ? "dispatched" : "refused",
    reply: problem ?? "",
    json: undefined,
    hooks: await firedHooks(stack, true),
    explanation: shown(problem ?? "The turn completed."),
  };
}

function nameOf(request: HandlerRequest): string {
  if (request.kind === "job") return request.label;
  return request.kind === "command" ? request.text : request.kind === "route" ? request.path : request.name;
}

function shown(text: string): string {
  return withoutRunnerCommands(printable(text));
}

function judged(stack: Stack, { plugin, handler }: FiredHookEvidence): Pick<HandlerCall, "verdict" | "explanation"> {
  const subject = subjectsOf(stack, true).find((each) => each.plugin.id === plugin);
  if (!subject) throw new KitError(`The plugin ${plugin} is not under test.`);
  const { verdict, findings, note = "" } = redact(stack, judgeHandler(handler, subject));
  const errors = findings.filter(isError).flatMap((found) => findingLines(plugin, found));
  const lines = [`${subjectLabel(plugin, handlerLabel(handler))}  ${verdict}`, `  ${note}`].map(printable);
  return { verdict, explanation: withoutRunnerCommands((errors.length > 0 ? errors : lines).join("\n").trimEnd()) };
}
