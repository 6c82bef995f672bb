import { fixForProgrammingError } from "../evidence/engine-errors.ts";
import { undeclaredNames } from "../evidence/subject.ts";
import type { ShownCrash } from "../evidence/call.ts";
import type { Obstacle } from "../evidence/cause.ts";
import type { pluginRules } from "../rules/table/plugin.ts";
import { count, quoted } from "../system/values.ts";
import { nameTaken } from "./call.ts";
import { explain, remedyFor } from "./hosts/index.ts";
import type { About, Sentences } from "./sentences.ts";

export const pluginSentences: Sentences<typeof pluginRules> = {
  "config-rejected": ({ detail, file, why }, { host, plugin }) => [
    `${host.label} refuses ${file ? "the files of" : why ? "to start with" : "the manifest or the settings of"} ${plugin.id}: ${detail}`,
    why ? remedyFor(why) : `correct ${host.wording.manifest}, or this plugin's pluginConfig, as the message says`,
  ],
  "load-failed/install": (args, about) => [
    `${about.host.label} refuses to install ${about.plugin.id}: ${args.detail}`,
    loadFix(args, about),
  ],
  "load-failed/load": (args, about) => [
    `${about.host.label} ${about.plugin.server ? "gets no tool of" : "did not load"} ${about.plugin.id}: ${args.detail}`,
    loadFix(args, about),
  ],
  "host-crashed/plugin": ({ detail }, { host: { wording }, plugin }) => [
    `${plugin.id} takes ${wording.process} down: ${detail}`,
    wording.keepAlive.plugin,
  ],
  "not-offered/obstructed": ({ detail }, { plugin }) => [
    `While ${plugin.id} is loaded, a known-good tool of another plugin cannot be called: ${detail}`,
    "check the plugin's hooks and schemas, and give it settings under which other tools may run",
  ],

  "load-failed/omitted": explain,
  "unregistered-tool/omitted": explain,
  "name-conflict/omitted": explain,
  "malformed-tool/omitted": explain,
  "not-offered/omitted": explain,

  "undeclared-tool/dropped": ({ isNeverImported }, about) => [
    `${unlisted(about)}, so ${about.host.label} drops it${isNeverImported ? ", and never even imports the plugin" : ""}.`,
    declare(about),
  ],
  "undeclared-tool/tolerated": (_args, about) => [
    `${unlisted(about)}. ${about.host.label} still dispatches it, but later releases drop it.`,
    declare(about),
  ],
  "undeclared-tool/factory": (_args, about) => [
    `${entryOf(about)} registers a tool factory, but ${about.host.wording.manifest} lists no tools, so ${about.host.label} drops it.`,
    declare(about, "<each tool of the factory>"),
  ],
  "unregistered-tool/declared": (_args, about) => [
    `${about.host.wording.manifest} lists ${about.it}, but ${entryOf(about)} never registers it, so no agent gets it.`,
    about.host.wording.undeclareTool(about.name),
  ],

  "malformed-tool/incomplete": ({ hasExecute, hasParameters }, { it, host }) => {
    const lacks = [hasExecute ? [] : "execute function", hasParameters ? [] : "parameters object"].flat();
    return [`${it} has no ${lacks.join(" and no ")}, so it cannot be called.`, `register ${host.wording.toolShape}`];
  },
  "malformed-tool/nameless": ({ amount }, about) => [
    `${entryOf(about)} registers ${count(amount, "tool")} with no name.`,
    `register ${about.host.wording.toolShape}`,
  ],

  "not-offered/dropped-together": ({ siblings }, about) => [
    `${about.it} is registered together with the undeclared ${quoted(siblings)}, and ${about.host.label} drops the whole registration.`,
    declare(about),
  ],
  "not-offered/async-factory": (_args, { it, host }) => [
    `The factory of ${it} returns a promise, which ${host.label} does not await.`,
    "make the factory synchronous, and await inside execute",
  ],
  "not-offered/factory-threw": ({ thrown, crash }, { it }) => [
    `The factory of ${it} throws when a turn builds its tool list: ${thrown}`,
    `${(crash && fixForProgrammingError(crash.message)) ?? "move what can fail from the factory into execute"}; to opt out of a turn, return null`,
  ],
  "unregistered-tool/factory": (_args, { it, name }) => [
    `The factory of ${it} does not return it, and no unset setting explains that.`,
    `return the tool from its factory; if it is meant only for some channels or senders, set tools.${name}.skip with that reason`,
  ],

  "name-conflict/taken": ({ isOwn }, about) =>
    nameTaken(isOwn ? "an earlier registration of this plugin" : "the host or another plugin", about),
};

function loadFix(
  { why, detail, crash }: { why?: Obstacle; detail: string; crash?: ShownCrash },
  { host }: About,
): string {
  return (
    (why && remedyFor(why)) ??
    host.wording.fixFor(detail, "load", crash) ??
    "correct the error above; it occurs before any tool can be offered"
  );
}

function unlisted(about: About): string {
  return `${entryOf(about)} registers ${about.it}, but ${about.host.wording.manifest} does not list it`;
}

function declare({ host, plugin }: About, ...more: string[]): string {
  return host.wording.declareTools([...undeclaredNames(plugin), ...more], plugin.manifest.declaredTools);
}

function entryOf({ plugin: { entry, id } }: About): string {
  return entry?.file.split("/").at(-1) ?? id;
}
