import { join } from "node:path";
import type { SpecPlace } from "../../../evidence/cause.ts";
import type { Omission } from "../../../evidence/plugin.ts";
import { groupBy } from "../../../system/group-by.ts";
import type { Definition, GivenUp, LoadError, PluginEvent } from "../../../tap/python/events.ts";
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
      return error ? notImported(error, source, definition.name) : notFound(definition, source, events);
    }),
    ...errors
      .filter((error) => !absent.some((definition) => errorOf(definition) === error))
      .map((error) => notImported(error, source)),
    ...ofKind(events, "given-up")
      .filter(({ detail, entryPoint }) => entryPoint ?? !errors.some((error) => error.detail === detail))
      .map((error) => givenUp(error, source)),
    ...(source.needsParentListed && ofKind(events, "tool").length > 0
      ? [{ cause: { kind: "only-by-parent" as const } }]
      : []),
  ];
  return omissions.map((omission) => {
    const at = omission.location ?? defined.find(({ name }) => name === omission.tool)?.at;
    return { ...omission, location: at && { file: join(source.shownAs, at.file), line: at.line } };
  });
}

function unavailable(tool: string | undefined, reason: string): Omission {
  return { tool, cause: { kind: "unavailable", reason } };
}

/** The tools that gptme found, and would not or could not offer. */
function refusalsIn(events: PluginEvent[], { builtins = [] }: PluginSource, release: InstalledRelease): Omission[] {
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
    ...ofKind(events, "taken").map(({ name: tool, by, of, blockType }): Omission => ({
      tool,
      cause: { kind: "name-taken", tool, by, of, blockType },
    })),
    ...ofKind(events, "no-handler").flatMap(({ name: tool, looksCallable }): Omission[] => {
      if (builtins.includes(tool)) return [unavailable(tool, "It has nothing for a model to call.")];
      return looksCallable ? [{ tool, cause: { kind: "no-execute", tool } }] : [];
    }),
  ];
}

function notImported({ module, missing, detail, crash }: LoadError, { needs }: PluginSource, tool?: string): Omission {
  const extra = needs.optional.find(
    (name) => missing && `-${name}-`.includes(`-${packageOf(missing.split(".")[0] ?? "")}-`),
  );
  if (extra) return unavailable(tool, `It needs the optional dependency ${extra}.`);
  return { tool, cause: { kind: "import-failed", module, error: detail }, location: crash?.at };
}

/** An error that the plugin chose to raise may be over a setting, and a missing package may come with an install. */
function givenUp({ entryPoint, detail, crash, missing, isOutdated }: GivenUp, source: PluginSource): Omission {
  const isCertain = missing
    ? source.packages.includes(missing.split(".")[0] ?? "")
    : isOutdated || crash?.kind === "wrong-code";
  return { cause: { kind: isCertain ? "given-up" : "given-up-here", entryPoint, error: detail }, location: crash?.at };
}

function notFound(definition: Definition, source: PluginSource, events: PluginEvent[]): Omission[] {
  const { name: tool, at, isHeld, wasImported } = definition;
  const wasMade = ofKind(events, "made").some(({ name }) => name === tool);
  const hasOthers = ofKind(events, "tool").length > 0;
  const where = placeOf(definition, source);
  // A private module that the plugin itself imports may hold a pattern for its other specs.
  if (wasImported && where === "private-module" && hasOthers) return [];
  const variables = ofKind(events, "unset-variable").flatMap(({ name, inCall }) => (inCall ? [] : name));
  if (wasImported && !wasMade && variables.length > 0)
    return [
      unavailable(tool, `The code that defines it did not run. These variables may be why: ${variables.join(", ")}.`),
    ];
  const kind = isHeld || (wasMade && !hasOthers) ? "spec-not-found" : "spec-in-source";
  return [{ tool, cause: { kind, tool, file: at.file, where } }];
}

function placeOf({ at, wasImported }: Definition, { packages }: PluginSource): SpecPlace {
  if (packages.length === 0 || packages.includes("tools")) return "no-package";
  if (/(^|\/)tools\/__init__\.py$/.test(at.file)) return "only-init";
  if (/(^|\/)_(?!_init__)/.test(at.file)) return "private-module";
  return wasImported ? "not-at-top" : "never-imported";
}
