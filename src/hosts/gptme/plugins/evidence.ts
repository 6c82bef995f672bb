import { join } from "node:path";
import { comesFromMadeUp } from "../../../evidence/made-up.ts";
import { type Denial, withDenial } from "../../../evidence/denial.ts";
import type { MadeUpSettings, PluginEvidence, PluginFailure } from "../../../evidence/plugin.ts";
import { unique } from "../../../system/values.ts";
import type { PluginEvent } from "../../../tap/python/events.ts";
import { registeredToolOf } from "../calls/schema.ts";
import type { InstalledRelease } from "../install/release.ts";
import { ofKind, omissionsOf } from "./omissions.ts";
import type { PluginSource } from "./source.ts";

/** With no events, it is what the plugin's files alone say. gptme has no manifest, so a tool counts as declared once it is defined. */
export function evidenceOf(source: PluginSource, events: PluginEvent[], release: InstalledRelease): PluginEvidence {
  const { id, shownAs, failure, builtins } = source;
  const tools = ofKind(events, "tool").map((tool) => registeredToolOf(tool, builtins !== undefined));
  const omissions = omissionsOf(source, events, release);
  const [first] = ofKind(events, "defined")[0]?.definitions ?? [];
  const unset = (inCall: boolean): string[] =>
    ofKind(events, "unset-variable").flatMap((event) => (event.inCall === inCall ? event.name : []));
  const env = Object.fromEntries(ofKind(events, "made-up-variable").map(({ name, value }) => [name, value]));
  return {
    id,
    folder: shownAs,
    entry: first && { file: join(shownAs, first.at.file) },
    manifest: {
      location: undefined,
      declaredTools: unique([...tools.map(({ name }) => name), ...omissions.flatMap(({ tool }) => tool ?? [])]),
      gatedTools: [],
      unsetSettings: [],
      decidingSettings: [],
      absentFromCode: [],
      forcedToStart: false,
    },
    failure,
    registration: {
      tools,
      factories: [],
      nameless: 0,
      settingsRead: [],
      readHostConfig: false,
      unsetVariables: unset(false),
      unsetVariablesInCalls: unset(true),
    },
    madeUp: Object.keys(env).length > 0 ? { pluginConfig: {}, hostConfig: {}, env } : undefined,
    omissions,
    denials: ofKind(events, "denied-outside-calls").reduce<Denial[]>(withDenial, []),
    takenNames: [],
    log: [],
  };
}

/** What a plugin did that keeps gptme from starting, if the tap saw such a thing. A missing module does not. */
export function startFailureOf(
  { registration, madeUp }: PluginEvidence,
  events: PluginEvent[],
): PluginFailure | undefined {
  const error = ofKind(events, "load-error").find(
    ({ missing, module = "" }) => !missing || /\.(init|available)$/.test(module),
  );
  if (!error) return undefined;
  const { detail, crash } = error;
  const lacksVariable = registration?.unsetVariables.some((name) => detail.includes(name));
  return lacksVariable || rejects(madeUp, error)
    ? { kind: "unconfigured", detail, crash }
    : {
        kind: "not-loaded",
        detail: `${detail.replace(/\.$/, "")}${error.module ? `, in ${error.module}` : ""}. That stops gptme from starting.`,
        crash,
      };
}

/** A made-up value that a plugin rejects is never its fault. */
function rejects(
  madeUp: MadeUpSettings | undefined,
  { crash, detail }: Pick<PluginFailure, "crash" | "detail">,
): boolean {
  if (!madeUp || /^(Syntax|Indentation)Error|^the init/.test(detail)) return false;
  return !crash || crash.kind === "unparsable" || comesFromMadeUp(crash, madeUp);
}
