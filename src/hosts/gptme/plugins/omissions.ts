import { join } from "node:path";
import type { Omission, SourceLocation } from "../../../evidence/plugin.ts";
import { groupBy } from "../../../system/group-by.ts";
import { quoted } from "../../../system/values.ts";
import type { Definition, LoadError, PluginEvent } from "../../../tap/python/events.ts";
import { hostFacts } from "../facts.ts";
import type { InstalledRelease } from "../install/release.ts";
import { packageOf } from "./project-file.ts";
import type { PluginSource } from "./source.ts";

export function ofKind<Kind extends PluginEvent["kind"]>(
  events: PluginEvent[],
  kind: Kind,
): Extract<PluginEvent, { kind: Kind }>[] {
  return events.filter((event): event is Extract<PluginEvent, { kind: Kind }> => event.kind === kind);
}

/** gptme leaves a tool out in silence, or with one line in its log. */
export function omissionsOf(source: PluginSource, events: PluginEvent[], release: InstalledRelease): Omission[] {
  const defined = groupBy(ofKind(events, "defined")[0]?.definitions ?? [], ({ name }) => name).map(
    (same) => same.find(({ wasImported }) => wasImported) ?? same[0],
  );
  const loaded = [
    ...ofKind(events, "tool").map(({ spec }) => spec),
    ...ofKind(events, "no-handler").map(({ name }) => name),
  ];
  const refused = refusalsIn(events, source, release);
  const absent = defined.filter(({ name }) => !loaded.includes(name) && !refused.some(({ tool }) => tool === name));
  const errors = groupBy(ofKind(events, "load-error"), ({ module }) => module).map(([error]) => error);
  const errorOf = ({ name, at }: Definition): LoadError | undefined => {
    const module = `.${source.id}.${at.file.replace(/\.py$/, "").replaceAll("/", ".")}.`;
    return errors.find((error) => error.module === `${name}.init` || module.includes(`.${error.module}.`));
  };

  const omissions: Omission[] = [
    ...refused,
    ...absent.flatMap((definition) => {
      const error = errorOf(definition);
      return error ? notImported(error, source, release, definition.name) : notFound(definition, source, events);
    }),
    ...errors
      .filter((error) => !absent.some((definition) => errorOf(definition) === error))
      .map((error) => notImported(error, source, release)),
    ...(source.needsParentListed && ofKind(events, "tool").length > 0 ? [ONLY_BY_PARENT] : []),
  ];
  return omissions.map((omission) => {
    const at = omission.location ?? defined.find(({ name }) => name === omission.tool)?.at;
    return { ...omission, location: at && placeIn(source, at) };
  });
}

const ONLY_BY_PARENT: Omission = {
  kind: "conditional",
  cause:
    "gptme finds its tools only if the folder around it is in [plugins] paths. With its own folder there, gptme loads none, and says nothing.",
  fix: "define or import each ToolSpec in a module such as tools/my_tool.py in its package",
};

/** The tools that gptme found, and would not or could not offer. */
function refusalsIn(events: PluginEvent[], { builtins = [] }: PluginSource, release: InstalledRelease): Omission[] {
  const unavailable = (tool: string, cause: string): Omission => ({ kind: "unavailable", tool, cause, fix: "" });
  return [
    ...builtins
      .filter((name) => !release.builtinTools.includes(name))
      .map((name) => unavailable(name, `gptme ${release.version} has no tool of this name.`)),
    ...ofKind(events, "unavailable").map(({ name, hint }) =>
      unavailable(name, `It says that it is not available here.${hint ? ` ${hint}` : ""}`),
    ),
    ...ofKind(events, "unlistable").map(({ name, detail }) =>
      unavailable(
        name,
        `gptme ${release.version} will not start with it in a list of tools, even beside those that it requires: ${detail}.`,
      ),
    ),
    ...ofKind(events, "taken").map(({ name, by, of, blockType }): Omission => {
      const rival = `${quoted([by])} of ${of ? `the plugin ${of}` : "gptme itself"}`;
      return {
        kind: "name-taken",
        tool: name,
        cause: blockType
          ? `${quoted([name])} has the block type ${quoted([blockType])}, and so has ${rival}. A call meant for one runs the other.`
          : `${rival} has the same name, and gptme runs that tool in this one's place.`,
        fix: "give the tool a name and block types of its own",
      };
    }),
    ...ofKind(events, "no-handler").flatMap(({ name, looksCallable }): Omission[] => {
      if (builtins.includes(name)) return [unavailable(name, "It has nothing for a model to call.")];
      const cause = `${quoted([name])} has block types or parameters, but no execute and no functions, so gptme ignores each call to it.`;
      return looksCallable ? [{ kind: "no-handler", tool: name, cause, fix: "give its ToolSpec an execute" }] : [];
    }),
  ];
}

function notImported(
  error: LoadError,
  { needs }: PluginSource,
  { version }: InstalledRelease,
  tool?: string,
): Omission {
  const { module, missing = "", detail, crash } = error;
  const extra = needs.optional.find(
    (name) => missing && `-${name}-`.includes(`-${packageOf(missing.split(".")[0] ?? "")}-`),
  );
  if (extra) return { kind: "unavailable", tool, cause: `It needs the optional dependency ${extra}.`, fix: "" };
  return {
    kind: "import-failed",
    tool,
    cause: `gptme ${version} could not load ${module ?? "it"}, so no agent gets its tools: ${detail}`,
    fix: hostFacts(version).wording.fixFor(detail, "load", undefined) ?? "correct the error above",
    location: crash?.at,
  };
}

function notFound(
  { name, at, isAtTop, wasImported }: Definition,
  source: PluginSource,
  events: PluginEvent[],
): Omission[] {
  const wasMade = ofKind(events, "made").some((event) => event.name === name);
  const hasOthers = ofKind(events, "tool").length > 0;
  const isPrivate = /(^|\/)_(?!_init__)/.test(at.file);
  // A private module that the plugin itself imports may hold a pattern for its other specs.
  if (wasImported && isPrivate && hasOthers) return [];
  const variables = ofKind(events, "unset-variable").flatMap(({ name: variable, inCall }) => (inCall ? [] : variable));
  if (wasImported && !wasMade && variables.length > 0) {
    const cause = `The code that defines it did not run. These variables may be why: ${variables.join(", ")}.`;
    return [{ kind: "unavailable", tool: name, cause, fix: "" }];
  }

  const move = `define or import it at the top level of a module such as tools/${name.replaceAll(/\W/g, "_")}.py`;
  const [why, fix] =
    source.packages.length === 0 || source.packages.includes("tools")
      ? ["the plugin has no __init__.py, so gptme does not take it for a package", "add an __init__.py beside tools/"]
      : /(^|\/)tools\/__init__\.py$/.test(at.file)
        ? ["gptme skips a tools folder that holds only __init__.py", move]
        : isPrivate
          ? ["gptme skips a module whose name starts with _", move]
          : [wasImported ? "it is not at the top level of a module in tools/" : "gptme never imports that file", move];
  const isCertain = isAtTop || !hasOthers || (!wasImported && at.file.includes("tools/"));
  const cause = `${at.file} defines ${quoted([name])}, but ${why}, so no agent gets it.`;
  return [{ kind: isCertain ? "never-found" : "conditional", tool: name, cause, fix }];
}

function placeIn({ shownAs }: PluginSource, { file, line }: SourceLocation): SourceLocation {
  return { file: join(shownAs, file), line };
}
