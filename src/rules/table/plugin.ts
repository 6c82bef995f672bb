import { join } from "node:path";
import type { Omitting } from "../../evidence/cause.ts";
import type { PluginFailure, ToolFactory } from "../../evidence/plugin.ts";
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
import { absenceOf, mayBeOverSettings } from "../absence.ts";
import { shown } from "../crashes.ts";
import type { ShownCrash } from "../../evidence/call.ts";
import { because, doubtIf, type Rule, rulesOver } from "../rule.ts";

const { error, warning } = rulesOver<Subject>();

/** What can be said of a plugin before any of its tools is called. */
export const pluginRules = {
  "config-rejected": failing("rejected"),
  "load-failed/install": failing("not-installed"),
  "load-failed/load": failing("not-loaded"),
  "host-crashed/plugin": failing("crashed"),
  "not-offered/obstructed": failing("obstructs"),

  "load-failed/omitted": omitting("import-failed", "given-up", "given-up-here"),
  "unregistered-tool/omitted": omitting("spec-not-found", "spec-in-source", "only-by-parent"),
  "name-conflict/omitted": omitting("name-taken"),
  "malformed-tool/omitted": omitting("no-execute"),
  "not-offered/omitted": omitting(
    "listed-twice",
    "needs-task",
    "listed-in-vain",
    "later-page",
    "name-merged",
    "left-out",
  ),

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
    return (plugin.manifest.declaredTools ?? []).flatMap((tool) => {
      const absence = absenceOf(subject, tool)?.kind;
      // Where no tool at all is there, `nothing-proven` names the settings.
      const isInDoubt = (absence === "unset" || absence === "host-config") && registeredNames(plugin).length > 0;
      if (known.includes(tool) || (absence && !isInDoubt)) return [];
      return { tool, location: plugin.manifest.location, doubt: doubtIf({ "missing-setting": isInDoubt }) };
    });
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
      if (!crash && subject.plugin.madeUp) return [];
      const isInDoubt = !subject.fullyConfigured && mayBeOverSettings(subject.plugin, { crash });
      const doubt = doubtIf({ "made-up-setting": isInDoubt && subject.plugin.madeUp, "missing-setting": isInDoubt });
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

type Failure = Pick<PluginFailure, "detail" | "file"> & { why: PluginFailure["cause"]; crash?: ShownCrash };

function failing(kind: PluginFailure["kind"]): Rule<Subject, Failure> {
  return error(({ plugin }) => {
    if (plugin.failure?.kind !== kind) return undefined;
    const { detail, cause: why, file, crash } = plugin.failure;
    const inFile = file ? { file: join(plugin.folder, file) } : plugin.manifest.location;
    const location = kind === "rejected" ? inFile : kind === "not-loaded" && crash ? placeOf(crash, plugin) : undefined;
    return { detail, why, file, crash: crash && shown(crash), location };
  });
}

function omitting(...kinds: Omitting["kind"][]): Rule<Subject, { why: Omitting }> {
  return error(({ plugin: { failure, omissions = [] } }) =>
    omissions.flatMap(({ cause, ...place }) =>
      !failure && kinds.includes(cause.kind) ? { ...because(cause), ...place, why: cause } : [],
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
