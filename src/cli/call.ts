import type { CallAnswer, CallOrder } from "../check/one-call.ts";
import { stepsOfCall } from "../report/calls.ts";
import { findingLines, marks, printable, subjectLabel, verdictTones, visible } from "../report/text.ts";
import { isError } from "../rules/finding.ts";
import { exitStatus, messageOf, UsageError } from "../system/errors.ts";
import { say } from "../system/progress.ts";
import { withoutRunnerCommands } from "../system/runner-commands.ts";
import { isObject, type JsonObject, shorten } from "../system/values.ts";
import { askWatch } from "./watch-socket.ts";

export interface CallFlags {
  plugin?: string[];
  mcp?: string[];
  host?: string[];
  openapi?: string[];
  json?: boolean;
}

export async function call(tool: string | undefined, text: string | undefined, flags: CallFlags): Promise<number> {
  if (flags.host?.[1] !== undefined || flags.host?.[0] === "all")
    throw new UsageError("call makes one call on one host. To compare hosts, run  check --tool <name>  with them.");
  const order = { tool, args: text === undefined ? undefined : argumentsIn(text) };
  const isForWatch = !flags.mcp && !flags.host && !flags.openapi && !flags.plugin;
  const notice = setTimeout(() => say("Waiting for check --watch, which serves the call after its round."), 2000);
  const served = isForWatch ? await askWatch(order) : undefined;
  clearTimeout(notice);
  const answer = served ?? (await onOwnHost(order, flags));
  const hasError = answer.findings.some(isError);
  if (answer.refusal && !hasError)
    throw new UsageError(
      printable(`${answer.refusal} The tools are: ${answer.tools?.map(({ name }) => name).join(", ") || "none"}`),
    );
  const { call: made, tools, findings } = answer;
  const json = made ? { ...made, findings } : { tools, findings };
  console.log(withoutRunnerCommands(flags.json ? JSON.stringify(json, null, 2) : describe(answer)));
  return hasError ? exitStatus.findings : exitStatus.ok;
}

function argumentsIn(text: string): JsonObject {
  try {
    const args: unknown = JSON.parse(text);
    if (isObject(args)) return args;
    throw new Error("they are no object");
  } catch (error) {
    throw new UsageError(`The arguments must be a JSON object, such as '{"city":"Oslo"}', but: ${messageOf(error)}`);
  }
}

/** The engine is imported only here, since a call that a watch serves must come at once. */
async function onOwnHost(order: CallOrder, { plugin = [], mcp, host, openapi }: CallFlags): Promise<CallAnswer> {
  const [{ settingsUnder }, { requestsOf }, { withChecker }, { callOnce }] = await Promise.all([
    import("./check.ts"),
    import("./check-requests.ts"),
    import("../check/request.ts"),
    import("../check/one-call.ts"),
  ]);
  const answers: CallAnswer[] = [];
  const settings = await settingsUnder({ openapi });
  for (const request of await requestsOf(plugin, { mcp, host, standIn: true }, settings)) {
    const trials: CallAnswer[] = [];
    await withChecker({ ...request, withTheirServers: true }, (checker) =>
      checker.onBestSettings(
        async () => void trials.push(await callOnce(checker, order, (made) => checker.tallies.add(made))),
      ),
    );
    const made = trials.find((each) => each.call?.verdict === "dispatched") ?? trials.find((each) => each.call);
    if (made) return made;
    answers.push(...trials.slice(-1));
  }
  return {
    ...answers[0],
    tools: answers.flatMap(({ tools = [] }) => tools),
    findings: answers.flatMap(({ findings }) => findings),
  };
}

function describe({ call: made, tools = [], refusal, findings }: CallAnswer): string {
  const found = findings.map((each) => findingLines(each.plugin, each).join("\n"));
  if (!made) {
    const width = Math.max(...tools.map(({ name }) => name.length));
    const lines = tools.map(({ name, description = "" }) =>
      printable(`${name.padEnd(width)}  ${shorten(description, 100)}`),
    );
    return [refusal ?? (lines.join("\n") || "There are no tools."), ...found].join("\n\n");
  }
  const { plugin, tool, verdict, form, durationMs } = made;
  const facts = [verdict, form, durationMs !== undefined && `${durationMs} ms`].filter(Boolean).join(", ");
  const steps = stepsOfCall(made).map(([title, text]) => `${title}\n${visible(text).replaceAll(/^(?=.)/gm, "  ")}`);
  return [
    printable(`${marks[verdictTones[verdict]]} ${subjectLabel(plugin, tool)}  ${facts}`),
    ...steps,
    ...found,
  ].join("\n\n");
}
