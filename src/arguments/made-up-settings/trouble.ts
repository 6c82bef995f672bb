import type { JudgedCall } from "../../rules/facts.ts";
import { type HandlerEvidence, type HandlerRun, jobKinds } from "../../evidence/handler.ts";
import { namesMadeUp } from "../../evidence/made-up.ts";
import { registeredTool, toolNames } from "../../evidence/subject.ts";
import { speaksOfSettings } from "../../evidence/setting-words.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import type { Searcher } from "../../evidence/setting.ts";
import { STAND_IN_HOST } from "../../evidence/stand-in.ts";
import { leavesOf, unique } from "../../system/values.ts";

/** How a plugin did on one set of settings. */
export interface SettingsTrial {
  plugin: PluginEvidence;
  /** Some calls of each tool. */
  calls: JudgedCall[];
  /** Absent where the host does not show what a plugin looks up. */
  searchers?: Searcher[];
  /** Its error findings, as `errorKey` names them. */
  errors?: () => string[];
}

/** Where other settings might get a plugin further. */
export interface Trouble {
  stage: "load" | "registration" | "calls" | "jobs";
  /** What it said. That only picks the next values to try, and decides no verdict. */
  complaint: string;
}

const SCRATCH_HOME = /\/[^\s'"]*\/session-\w+\/home\//g;
const KEY_FILE = /(token|key|cred|secret|auth|account|config)[^/]*$/i;

export function troubleIn({ plugin, calls }: SettingsTrial, code: string): Trouble | undefined {
  const { failure, registration, log, madeUp } = plugin;
  if (failure) {
    const mayBeCured =
      failure.kind === "unconfigured" ||
      failure.crash?.kind === "wrong-value" ||
      (madeUp !== undefined && (failure.kind === "crashed" || failure.kind === "obstructs"));
    if (mayBeCured) return { stage: "load", complaint: `${failure.detail}\n${failure.crash?.code ?? ""}` };
    if (failure.kind !== "not-installed") return undefined;
  }
  if (!registration) return undefined;

  const thrown = registration.factories.flatMap(({ error, crash }) =>
    error === undefined ? [] : `${error}\n${crash?.code ?? ""}`,
  );
  if (thrown.length > 0) return { stage: "load", complaint: thrown.join("\n") };
  const names = toolNames(plugin);
  const lacksTools =
    names.length === 0 ? code.includes("registerTool") : names.some((name) => !registeredTool(plugin, name));
  const { settingsRead, readHostConfig, unsetVariables } = registration;
  if (lacksTools && (settingsRead.length > 0 || readHostConfig || unsetVariables.length > 0))
    return { stage: "registration", complaint: log.join("\n") };

  const gotThrough = new Set(calls.filter(gotToItsWork).map(({ evidence }) => evidence.tool));
  const complaints = calls
    .filter(({ evidence }) => !gotThrough.has(evidence.tool))
    .flatMap((call) => complaintIn(call, plugin) ?? []);
  if (complaints.length > 0) return { stage: "calls", complaint: complaints.join("\n") };
  const unready = jobsOf(plugin)
    .filter((job) => !didItsJob(job))
    .flatMap(({ runs, whyNotRun }) => (runs.length > 0 ? runs.map(refusalIn) : whyNotRun))
    .filter((text) => speaksOfSettings(text, plugin));
  return unready.length > 0 ? { stage: "jobs", complaint: unready.join("\n") } : undefined;
}

/** Higher is better: loading comes first, then the tools that are there, then how far their calls and the jobs got. */
export function progressOf({ plugin, calls }: SettingsTrial): [number, number, number] {
  const loads = !plugin.failure || plugin.failure.kind === "not-installed";
  const through = new Set(calls.filter(gotToItsWork).map(({ evidence }) => evidence.tool));
  return [
    Number(loads),
    plugin.registration?.tools.length ?? 0,
    through.size + jobsOf(plugin).filter(didItsJob).length,
  ];
}

/** Its channels and providers. */
function jobsOf({ handlers = [] }: PluginEvidence): HandlerEvidence[] {
  return handlers.filter(({ kind }) => jobKinds.includes(kind) && kind !== "cli");
}

function didItsJob({ runs }: HandlerEvidence): boolean {
  return runs.some((run) => !run.isStep && (run.wentOutside || refusalIn(run) === ""));
}

function refusalIn({ outcome }: HandlerRun): string {
  return outcome?.kind === "threw" ? outcome.message : (outcome?.kind === "returned" && outcome.declined) || "";
}

export function gotToItsWork({ verdict, evidence: { requests, executions, denials } }: JudgedCall): boolean {
  // An address that was built from an unset setting is none.
  if (requests.some(({ url }) => /\bundefined\b/.test(url.split("?")[0] ?? ""))) return false;
  if (verdict === "dispatched" || requests.length > 0 || denials.length > 0) return true;
  return verdict === "broken" && executions?.[0]?.crashes.at(-1)?.kind !== "wrong-value";
}

/** What a plugin said as it failed to load, and what those of its tools said and caught that never got to their work. */
export function refusalsIn({ plugin, calls }: SettingsTrial): string[] {
  const through = new Set(calls.filter(gotToItsWork).map(({ evidence }) => evidence.tool));
  const runs = calls.flatMap(({ evidence }) => (through.has(evidence.tool) ? [] : (evidence.executions ?? [])));
  return [
    plugin.failure?.kind === "unconfigured" ? plugin.failure.detail : [],
    ...runs.map(({ outcome }) => (outcome?.kind === "threw" ? outcome.message : (outcome?.text ?? ""))),
    ...runs.flatMap(({ caught = [] }) => caught.map(({ message }) => message)),
  ].flat();
}

/** The key files that those name, in the scratch home or in the plugin's made-up `folder`. */
export function keyFilesIn(trial: SettingsTrial, folder: string): string[] {
  const text = refusalsIn(trial).join("\n").replaceAll(SCRATCH_HOME, "~/").replaceAll(`${folder}/`, "~~/");
  const paths = unique(text.match(/~~?(\/\.?\w([\w.@-]*\w)?)+/g) ?? []);
  return paths.filter((path) => KEY_FILE.test(path)).map((path) => path.replace("~~", () => folder));
}

function complaintIn(
  { evidence: { executions, args, requests } }: JudgedCall,
  plugin: PluginEvidence,
): string | undefined {
  const [execution] = executions ?? [];
  const outcome = execution?.outcome;
  if (!outcome) return undefined;
  // A name such as `docsPath` does not tell a file from a folder, but what the plugin does with the path does.
  const listed = leavesOf(plugin.madeUp).find((value) =>
    execution.caught?.some(({ message }) => message.endsWith(`scandir '${String(value)}'`)),
  );
  if (typeof listed === "string") return `${listed} must be listable`;
  const said = outcome.kind === "threw" ? outcome.message : outcome.text || outcome.data;
  const code = execution.crashes.at(-1)?.code ?? "";
  const text = [said, code, ...requests.map(({ url }) => url)]
    .join("\n")
    .replaceAll(/[\w$-]+/g, (word) => (word in args ? "" : word));
  const variables = [
    ...(plugin.registration?.unsetVariables ?? []),
    ...(plugin.registration?.unsetVariablesInCalls ?? []),
  ];
  const isAboutSettings =
    speaksOfSettings(text, plugin) ||
    namesMadeUp(text, plugin.madeUp) ||
    variables.some((name) => text.includes(name)) ||
    text.includes(STAND_IN_HOST) ||
    /\bundefined[./]|\/undefined\b/.test(text);
  return isAboutSettings ? text : undefined;
}
