import { join } from "node:path";
import { type Denial, withDenial } from "../../../evidence/denial.ts";
import { NO_MANIFEST, type PluginEvidence, type PluginFailure } from "../../../evidence/plugin.ts";
import { unique } from "../../../system/values.ts";
import type { PluginEvent } from "../../../tap/python/events.ts";
import { registeredToolOf } from "../calls/schema.ts";
import type { InstalledRelease } from "../install/release.ts";
import { ofKind, omissionsOf } from "./omissions.ts";
import type { PluginSource } from "./source.ts";

/** With no events, it is what the plugin's files alone say. gptme has no manifest, so a tool counts as declared once it is defined. */
export function evidenceOf(source: PluginSource, events: PluginEvent[], release: InstalledRelease): PluginEvidence {
  const { id, shownAs, failure, builtins } = source;
  const tools = ofKind(events, "tool").map((tool) => {
    const cut = ofKind(events, "cut").find(({ name }) => name === tool.name);
    return { ...registeredToolOf(tool, builtins !== undefined), cut: cut && { length: cut.length, limit: cut.limit } };
  });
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
      ...NO_MANIFEST,
      declaredTools: unique([...tools.map(({ name }) => name), ...omissions.flatMap(({ tool }) => tool ?? [])]),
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
export function startFailureOf({ registration }: PluginEvidence, events: PluginEvent[]): PluginFailure | undefined {
  const error = ofKind(events, "load-error").find(
    ({ missing, module = "" }) => !missing || /\.(init|available)$/.test(module),
  );
  if (!error) return undefined;
  const { detail, module, crash } = error;
  const hasRun = module !== undefined && !/^(Syntax|Indentation|Tab)Error/.test(detail);
  return {
    kind: "not-loaded",
    detail: `${detail.replace(/\.$/, "")}${module ? `, in ${module}` : ""}. That stops gptme from starting.`,
    thrown: hasRun ? { unsetVariables: registration?.unsetVariables ?? [] } : undefined,
    crash,
  };
}
