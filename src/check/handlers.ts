import { callControl } from "../engine/control.ts";
import { type HandlerName, handlerLabel } from "../evidence/handler.ts";
import type { HandlerRequest, Handlers } from "../hosts/handlers.ts";
import type { HandlerSettings } from "../settings/schema.ts";
import { step } from "../system/progress.ts";
import { count, isObject, quoted } from "../system/values.ts";
import type { Checker } from "./checker.ts";

const MADE_UP_TEXT = "probe-text";
let chats = 0;

/** Runs what the plugins register beside their tools. It comes after the calls, since a command may switch a plugin off. */
export async function runHandlers(checker: Checker): Promise<void> {
  const amount = checker.subjects().flatMap(({ plugin }) => plugin.handlers ?? []).length;
  const run = async (): Promise<void> => {
    // A session remembers what was tried in those before it, so each pass goes on where the last one ended.
    while (!(await runInOneSession(checker, amount > 0)));
  };
  await (amount > 0 ? step(`Running ${count(amount, "handler")}`, run) : run());
}

/** Tells whether the session lasted. */
async function runInOneSession(checker: Checker, hasHandlers: boolean): Promise<boolean> {
  const { session, resources } = checker.stack;
  const { handlers } = session;
  if (!handlers) return true;
  const settings = resources.settings.handlers;
  const running = session.plugins().filter((plugin) => (plugin.failure?.kind ?? "not-installed") === "not-installed");
  const { isSealed } = resources.confinement;
  const isAsked = (handler: HandlerName): boolean => Object.hasOwn(settings, handlerLabel(handler));
  const lasts = async (work: () => Promise<unknown>): Promise<boolean> => {
    const failure = await work().then(
      () => undefined,
      (error: unknown) => ({ error }),
    );
    if (await checker.recoverFromHandler(failure !== undefined)) return false;
    if (failure) throw failure.error;
    return true;
  };

  const twins = running.filter(({ id }) => isSealed && handlers.mayDiffer?.(id));
  for (const { id } of twins) if (!(await lasts(() => handlers.compareCopies(id)))) return false;
  if (!hasHandlers) return true;
  if (!(await lasts(async () => handlers.takeStock?.()))) return false;
  if (!(await lasts(() => fireChatHooks(checker, handlers)))) return false;
  for (const { id } of running) {
    for (const handler of handlers.unsent(id)) {
      const { skip, args } = settings[handlerLabel(handler)] ?? {};
      if (skip || !(isAsked(handler) || isSealed)) {
        handlers.withhold(id, handler, skip ? `Skipped: ${skip}` : withheld(handler));
        continue;
      }
      for (const request of requestsFor(handler, args, isAsked(handler)))
        if (!(await lasts(() => handlers.send(request)))) return false;
    }
  }
  return lasts(() => handlers.untilSettled());
}

async function fireChatHooks({ stack }: Checker, handlers: Handlers): Promise<void> {
  const { needsChat, commands } = handlers.unfired();
  if (!needsChat) return;
  const conversation = `chat${++chats}`;
  // A hook may claim or cancel a chat's message, so this turn need not complete.
  await callControl(stack, stack.forms[0], { asChat: true, conversation });
  await handlers.fired(true);
  for (const text of commands) {
    await handlers.send({ kind: "command", text, conversation });
    await handlers.fired(false);
  }
}

/** What the settings ask for is sent as they give it, and nothing is made up beside it. */
function requestsFor(
  { kind, name, acceptsArgs }: HandlerName & { acceptsArgs: boolean },
  args: HandlerSettings[string]["args"],
  isAsked: boolean,
): HandlerRequest[] {
  const madeUpFor = args === undefined ? name : undefined;
  if (kind === "method") return [{ kind, name, params: isObject(args) ? args : {}, madeUpFor }];
  if (kind === "route") {
    // A path such as /items/:id is meant to match one such as /items/1.
    const path = name.replaceAll(/(?<=\/)(:\w+|\*)(?=\/|$)/g, "1");
    const post = { kind, path, method: "POST", body: args ?? {}, madeUpFor } as const;
    return madeUpFor ? [{ kind, path, method: "GET", madeUpFor }, post] : [post];
  }
  if (kind !== "command") return [{ kind: "job", label: handlerLabel({ kind, name }), input: args, madeUpFor }];
  const given = isObject(args) ? JSON.stringify(args) : args;
  const texts = given === undefined ? ["", ...(acceptsArgs && !isAsked ? [MADE_UP_TEXT] : [])] : [given];
  return texts.map((text) => ({ kind: "command", text: `/${name} ${text}`.trim(), madeUpFor, mayVary: !isAsked }));
}

function withheld(handler: HandlerName): string {
  return `In this run a way may lead to a real service or real data. To have it sent, add  handlers: { ${quoted([handlerLabel(handler)])}: {} }  to the settings.`;
}
