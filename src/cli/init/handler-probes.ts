import type { HandlerEvidence } from "../../evidence/handler.ts";
import { handlerLabel, jobKinds } from "../../evidence/handler.ts";
import { redactText, type Secrets } from "../../evidence/secrets.ts";
import type { PluginReport } from "../../report/schema.ts";
import { groupBy } from "../../system/group-by.ts";
import { shorten } from "../../system/values.ts";
import { indented, literal, template } from "./code.ts";
import { fixturesFor, referencesIn } from "./references.ts";

export interface HandlerDraft extends Pick<HandlerEvidence, "kind" | "name" | "ranBy"> {
  /** For a route, its name with nothing redacted. */
  path: string;
  /** Why no probe can be expected to dispatch it yet. */
  obstacle: string | undefined;
}

/** The handlers of which the coverage spec will want a probe. */
export function draftHandlers(
  { handlers = [] }: PluginReport,
  evidence: HandlerEvidence[],
  secrets: Secrets,
): HandlerDraft[] {
  return handlers.flatMap(({ kind, name, verdict, note = verdict, standIn }) => {
    // The report does not show a key in a route's path.
    const seen = evidence.find(
      (each) => each.kind === kind && [each.name, redactText(each.name, secrets)].includes(name),
    );
    const needsMock = standIn && jobKinds.includes(kind) ? "It needs settings and a mock of its service." : undefined;
    const obstacle = verdict === "refused" || verdict === "unprobed" ? shorten(note, 120) : needsMock;
    return seen?.canBeProbed ? { kind, name, path: seen.name, ranBy: seen.ranBy, obstacle } : [];
  });
}

export function handlerSettings(handlers: HandlerDraft[]): string[] {
  const skips = handlers.flatMap((handler) =>
    handler.obstacle ? [[handlerLabel(handler), { skip: handler.obstacle }]] : [],
  );
  return [
    ...(handlers.length > 0 ? ["coverHandlers: true,"] : []),
    ...(skips.length > 0 ? [`handlers: ${literal(Object.fromEntries(skips))},`] : []),
  ];
}

/** Absent if there is nothing to send: a service starts by itself, and a tool's probe fires a hook that is only for it. */
export function handlerSpec(handlers: HandlerDraft[], secrets: Secrets): string | undefined {
  const due = handlers.filter(({ obstacle }) => !obstacle);
  const hooks = due.filter(({ kind, ranBy }) => kind === "hook" && ranBy);
  const probes = [
    ...groupBy(hooks, ({ ranBy }) => ranBy).map(hookProbe),
    ...due.flatMap((each) => requestProbe(each, secrets)),
  ];
  return probes.length > 0
    ? ['import { expect, test } from "dispatch-probe/playwright";\n', ...probes].join("\n")
    : undefined;
}

function hookProbe(hooks: HandlerDraft[]): string {
  const command = hooks[0]?.ranBy?.startsWith("/") ? hooks[0].ranBy : undefined;
  const steps = command
    ? [
        'await probe.chat({ session: "one" });',
        `const sent = await probe.command(${literal(command)}, { session: "one" });`,
      ]
    : ["const sent = await probe.chat();"];
  const expectations = hooks.map(({ name }) => `expect(sent).toHaveFiredHook(${literal(name)});`);
  return testOf(`${command ?? "a chat turn"} fires its hooks`, [
    ...steps,
    "",
    ...expectations,
    "// Now assert their effect.",
  ]);
}

function requestProbe(handler: HandlerDraft, secrets: Secrets): string[] {
  const { kind, name, path, ranBy } = handler;
  const request = jobKinds.includes(kind)
    ? `handler(${literal(handlerLabel(handler))})`
    : {
        command: `command(${literal(ranBy ?? `/${name}`)})`,
        route: `route(${template(path, referencesIn(path, secrets)) ?? literal(name)}${ranBy === "POST" ? ', { method: "POST", body: {} }' : ""})`,
        method: `method(${literal(name)})`,
      }[kind];
  const lines = [
    `const sent = await probe.${request};`,
    "",
    "expect(sent).toHaveDispatched();",
    "// Now assert the answer (sent.reply, sent.json) and the effect.",
  ];
  return request ? [testOf(`the ${handlerLabel(handler)} is dispatched`, lines)] : [];
}

function testOf(title: string, lines: string[]): string {
  return `test(${literal(title)}, async (${fixturesFor(lines.join(), ["probe"])}) => {\n${indented(lines.join("\n"))}\n});\n`;
}
