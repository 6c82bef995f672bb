import { join } from "node:path";
import { comesFromMadeUp } from "../../evidence/made-up.ts";
import type { Omission, PluginFailure, ToolFactory } from "../../evidence/plugin.ts";
import {
  factoryOf,
  isSilent,
  placeOf,
  registeredNames,
  registeredTool,
  type Subject,
  toolNames,
  undeclaredNames,
} from "../../evidence/subject.ts";
import { absenceOf } from "../absence.ts";
import { shown } from "../crashes.ts";
import type { ShownCrash } from "../../evidence/call.ts";
import { doubtIf, type Rule, rulesOver } from "../rule.ts";

const { error, warning } = rulesOver<Subject>();

/** What can be said of a plugin before any of its tools is called. */
export const pluginRules = {
  "config-rejected": failing("rejected"),
  "load-failed/install": failing("not-installed"),
  "load-failed/load": failing("not-loaded"),
  "host-crashed/plugin": failing("crashed"),
  "not-offered/obstructed": failing("obstructs"),

  "load-failed/omitted": omitting("import-failed"),
  "unregistered-tool/omitted": omitting("never-found"),
  "unregistered-tool/conditional": warning(omitting("conditional").when),
  "name-conflict/omitted": omitting("name-taken"),
  "malformed-tool/omitted": omitting("no-handler"),
  "not-offered/omitted": omitting("dropped"),

  "undeclared-tool/dropped": error((subject) => (subject.host.dropsUndeclaredTools ? undeclared(subject) : [])),
  "undeclared-tool/tolerated": warning((subject) => (subject.host.dropsUndeclaredTools ? [] : undeclared(subject))),
  // With no tool list the host drops every factory, even one that would not show its tools' names.
  "undeclared-tool/factory": error((subject) => {
    const { manifest, registration } = subject.plugin;
    const isDropped = subject.host.dropsUndeclaredTools && !manifest.declaredTools?.length;
    return hasLoaded(subject) && isDropped && registration?.factories.some(isSilent)
      ? { location: manifest.location }
      : undefined;
  }),
  "unregistered-tool/declared": error((subject) => {
    const { plugin } = subject;
    if (!hasLoaded(subject) || plugin.registration?.factories.some(isSilent)) return [];
    const known = [...registeredNames(plugin), ...(plugin.omissions ?? []).map(({ tool }) => tool)];
    return (plugin.manifest.declaredTools ?? [])
      .filter((tool) => !known.includes(tool) && !absenceOf(subject, tool))
      .map((tool) => ({ tool, location: plugin.manifest.location }));
  }),

  "malformed-tool/incomplete": error(({ plugin }) =>
    (plugin.registration?.tools ?? [])
      .map(({ name, arity, schema, schemaProblem }) => ({
        tool: name,
        hasExecute: arity !== undefined,
        hasParameters: Boolean(schema ?? schemaProblem),
      }))
      .filter(({ hasExecute, hasParameters }) => !hasExecute || !hasParameters),
  ),
  "malformed-tool/nameless": error(({ plugin: { registration } }) =>
    registration?.nameless ? { amount: registration.nameless } : undefined,
  ),

  "not-offered/dropped-together": error((subject) =>
    withheld(subject).flatMap(({ tool, siblings }) => (siblings.length > 0 ? { tool, siblings } : [])),
  ),
  "not-offered/async-factory": error((subject) => withheldBy("promise", subject).map(({ tool }) => ({ tool }))),
  // A made-up value that a factory rejects is not its fault, and neither is a setting that it lacks.
  "not-offered/factory-threw": error((subject) =>
    withheldBy("threw", subject).flatMap(({ tool, factory: { error: thrown = "", crash } }) => {
      const { madeUp } = subject.plugin;
      if (crash ? comesFromMadeUp(crash, madeUp) : madeUp) return [];
      const doubt = doubtIf({ "missing-setting": !crash && absenceOf(subject, tool) });
      return { tool, thrown, crash: crash && shown(crash), doubt };
    }),
  ),
  "unregistered-tool/factory": error((subject) =>
    [...withheldBy("nothing", subject), ...withheldBy("tools", subject)].flatMap(({ tool }) =>
      absenceOf(subject, tool) ? [] : { tool },
    ),
  ),

  "name-conflict/taken": error(({ plugin }) =>
    plugin.takenNames.map((tool) => ({ tool, isOwn: (registeredTool(plugin, tool)?.registrations ?? 0) > 1 })),
  ),
};

type Failure = Pick<PluginFailure, "detail" | "fix" | "file"> & { crash?: ShownCrash };

function failing(kind: PluginFailure["kind"]): Rule<Subject, Failure> {
  return error(({ plugin }) => {
    if (plugin.failure?.kind !== kind) return undefined;
    const { detail, fix, file, crash } = plugin.failure;
    const inFile = file ? { file: join(plugin.folder, file) } : plugin.manifest.location;
    const location = kind === "rejected" ? inFile : kind === "not-loaded" && crash ? placeOf(crash, plugin) : undefined;
    return { detail, fix, file, crash: crash && shown(crash), location };
  });
}

function omitting(kind: Omission["kind"]): Rule<Subject, { message: string; fix: string }> {
  return error(({ plugin: { failure, omissions = [] } }) =>
    omissions.flatMap(({ cause: message, fix, tool, location, ...omission }) =>
      !failure && omission.kind === kind ? { message, fix, tool, location } : [],
    ),
  );
}

/** A package that the host would not install has still been loaded, as it was unpacked. */
function hasLoaded({ plugin: { registration, failure } }: Subject): boolean {
  return registration !== undefined && (!failure || failure.kind === "not-installed");
}

function undeclared(subject: Subject): { tool: string; isNeverImported: boolean }[] {
  const { forcedToStart: isNeverImported, location } = subject.plugin.manifest;
  return (hasLoaded(subject) ? undeclaredNames(subject.plugin) : []).map((tool) => ({
    tool,
    isNeverImported,
    location,
  }));
}

interface Withheld {
  tool: string;
  factory: ToolFactory;
  /** The undeclared tools of its factory, over which the host drops it too. */
  siblings: string[];
}

/** Tools that a factory stands for, and did not give. */
function withheld({ plugin, host }: Subject): Withheld[] {
  const dropped = host.dropsUndeclaredTools ? undeclaredNames(plugin) : [];
  return (plugin.failure ? [] : toolNames(plugin)).flatMap((tool) => {
    const factory = dropped.includes(tool) || registeredTool(plugin, tool) ? undefined : factoryOf(plugin, tool);
    return factory ? { tool, factory, siblings: factory.names.filter((name) => dropped.includes(name)) } : [];
  });
}

function withheldBy(outcome: ToolFactory["outcome"], subject: Subject): Withheld[] {
  return withheld(subject).filter(({ factory, siblings }) => factory.outcome === outcome && siblings.length === 0);
}
