import { parametersOf } from "../../evidence/parameters.ts";
import { unreadIn } from "../../evidence/proof.ts";
import type { JudgedCall } from "../../rules/facts.ts";
import type { SentRequest } from "../../evidence/call.ts";
import type { HandlerEvidence } from "../../evidence/handler.ts";
import type { MadeUpSettings } from "../../evidence/plugin.ts";
import { redactText, type Secrets } from "../../evidence/secrets.ts";
import { hasSucceeded } from "../../arguments/plan/call-history.ts";
import type { PlannedCall } from "../../arguments/plan/planned-call.ts";
import type { PluginReport, ToolReport } from "../../report/schema.ts";
import { groupBy } from "../../system/group-by.ts";
import { isObject, type JsonObject, merge, shorten, unique } from "../../system/values.ts";
import { draftHandlers, type HandlerDraft } from "./handler-probes.ts";
import { type MockRoute, mockRoutes } from "./mock.ts";
import { seenRequests } from "./requests.ts";
import { canRepeat, inOrder } from "./steps.ts";

/** What `init` saw when it checked the plugins. */
export interface Observations {
  plugins: {
    report: PluginReport;
    folder: string;
    madeUp: MadeUpSettings | undefined;
    handlers?: HandlerEvidence[];
    /** Present for a server that the settings start. */
    command?: string;
  }[];
  /** Every attempt, in order. Those at one call have the very same `args`. */
  calls: MadeCall[];
  /** What the stand-in answered outside any call. */
  background: SentRequest[];
  workspace: string;
  /** The names of the services in the user's own settings. */
  services: string[];
  secrets: Secrets;
}

export interface MadeCall {
  planned: PlannedCall;
  judged: JudgedCall;
}

/** What `init` is to write. */
export interface ProjectDraft {
  plugins: PluginDraft[];
  /** Of all plugins, with `pluginConfig` by plugin id. */
  madeUp: MadeUpSettings;
  /** A server gets only the variables of its entry, so its made-up ones go there. */
  mcpServers: JsonObject;
  mock: MockDraft | undefined;
  /** The check's scratch folder, which a suite has at another path. */
  workspace: string;
  /** What the files may refer to, and must not hold. */
  secrets: Secrets;
}

export interface MockDraft {
  service: string;
  routes: MockRoute[];
  hosts: string[];
  /** The tools whose requests it answers. */
  serves: string[];
}

export interface PluginDraft {
  id: string;
  /** Relative to the project. An MCP server has none. */
  folder: string | undefined;
  tools: ToolDraft[];
  handlers: HandlerDraft[];
}

/** One for each action of a tool. */
export interface ToolDraft {
  name: string;
  /** Of its probe. */
  title: string;
  /** The call for its probe. */
  call: PlannedCall | undefined;
  /** The optional arguments of that call that the tool did not look at. */
  idle: string[];
  /** Why no call can be expected to succeed yet. */
  obstacle: string | undefined;
  refused: boolean;
}

export function draftProject({
  plugins,
  calls: attempts,
  background,
  workspace,
  services,
  secrets,
}: Observations): ProjectDraft {
  const kept = new Map<JsonObject, MadeCall>();
  for (const attempt of attempts) {
    const earlier = kept.get(attempt.planned.args)?.judged;
    if (earlier?.verdict !== "dispatched" || attempt.judged.verdict !== "refused")
      kept.set(attempt.planned.args, attempt);
  }
  const calls = [...kept.values()];
  const requests = new Map(calls.map(({ planned, judged }) => [planned.args, seenRequests(judged.evidence, secrets)]));
  const drafts = plugins.map(({ report, folder, handlers }) => ({
    id: report.id,
    folder: report.kind ? undefined : folder,
    handlers: draftHandlers(report, handlers ?? [], secrets),
    tools: report.tools.flatMap((tool) =>
      draftTool(
        tool,
        calls.filter(({ planned }) => planned.plugin === report.id),
        secrets,
      ),
    ),
  }));

  const repeated = drafts.flatMap(({ tools }) => tools.flatMap(({ call }) => (call ? inOrder(call) : [])));
  const needed = unique(repeated).flatMap((call) => requests.get(call.args) ?? []);
  // A token may have been fetched by a call that no probe repeats, and kept for those that one does.
  const preliminary = attempts
    .flatMap(({ judged }) => seenRequests(judged.evidence, secrets).slice(0, -1))
    .filter(({ isAboutArguments }) => !isAboutArguments);
  const others = [...seenRequests({ args: {}, requests: background }, secrets), ...preliminary].filter(
    ({ route, words }) => !needed.some((each) => each.route === route && each.words.join() === words.join()),
  );
  const served = [...others, ...needed];

  let service = "api";
  while (services.includes(service)) service += "Mock";
  const mock = {
    service,
    routes: mockRoutes(served),
    hosts: unique(served.map(({ host }) => host)),
    serves: unique(needed.flatMap(({ tool }) => tool ?? [])),
  };
  return {
    plugins: drafts,
    madeUp: allMadeUp(plugins.filter(({ command }) => !command)),
    mcpServers: Object.fromEntries(
      plugins.flatMap(({ report, command, madeUp }) =>
        command && madeUp ? [[report.id, { command, env: madeUp.env }]] : [],
      ),
    ),
    mock: served.length > 0 ? mock : undefined,
    workspace,
    secrets,
  };
}

/** `calls` are those to all tools of its plugin. */
function draftTool(tool: ToolReport, calls: MadeCall[], secrets: Secrets): ToolDraft[] {
  const { offeredAs: name = tool.name, verdict, note = verdict } = tool;
  const merit = ({ planned, judged }: MadeCall): number =>
    8 * Number(judged.verdict === verdict) +
    4 * Number(hasSucceeded(judged)) +
    2 * Number(judged.requests.length > 0) +
    Number(!planned.after) +
    Object.keys(planned.args).length / 1000;
  const own = calls.filter(({ planned }) => planned.tool === name && canRepeat(planned));
  const [best, ...others] = groupBy(
    own.sort((a, b) => merit(b) - merit(a)),
    ({ planned }) => planned.action,
  ).map(([first]) => first);
  const approved = calls.filter(({ judged }) => judged.evidence.approval).map(({ planned }) => planned.args);
  const needsApproval = ({ planned }: MadeCall): boolean =>
    inOrder(planned).some(({ args }) => approved.includes(args));
  const isUnapproved = verdict !== "broken" && best !== undefined && needsApproval(best);
  const refused =
    !isUnapproved && (verdict === "refused" || (verdict === "dispatched" && best?.judged.verdict === "refused"));
  const obstacle = isUnapproved
    ? "It needs an approval, which nobody gives in a suite."
    : refused
      ? `It refuses made-up arguments: ${shorten(redactText(best?.judged.note ?? note, secrets), 120)}`
      : verdict === "unprobed"
        ? note
        : undefined;
  const { required } = parametersOf(isObject(tool.schema) ? tool.schema : undefined);
  const probe = (title: string, made: MadeCall | undefined): ToolDraft => {
    const unread = made?.planned.action && !obstacle ? unreadIn(made.judged.evidence) : [];
    const idle = unread.filter((each) => !required.includes(each));
    return { name, title: `${name} ${title}`, call: made?.planned, idle, obstacle, refused };
  };
  const further = others.filter((each) => !obstacle && hasSucceeded(each.judged) && !needsApproval(each));
  return [
    probe(refused ? "is reached" : "is dispatched", best),
    ...further.map((made) => probe(`is dispatched with ${made.planned.action ?? "no action"}`, made)),
  ];
}

function allMadeUp(plugins: Observations["plugins"]): MadeUpSettings {
  const all = plugins.flatMap(({ report: { id }, madeUp }) => (madeUp ? { id, ...madeUp } : []));
  return {
    pluginConfig: Object.fromEntries(
      all.flatMap(({ id, pluginConfig }) => (Object.keys(pluginConfig).length > 0 ? [[id, pluginConfig]] : [])),
    ),
    hostConfig: all.map(({ hostConfig }) => hostConfig).reduce(merge, {}),
    env: Object.fromEntries(all.flatMap(({ env }) => Object.entries(env))),
  };
}
