import type { HostFacts } from "../evidence/host.ts";
import { parametersOf } from "../evidence/parameters.ts";
import { registeredTool, toolNames } from "../evidence/subject.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import { type ToolSettings, settingsOfTool } from "../settings/schema.ts";
import { UsageError } from "../system/errors.ts";
import { quoted } from "../system/values.ts";
import { type Mutant, nameOf } from "./mutant.ts";
import { changes, type Probe } from "./probes.ts";

/** A mutant, with what is known of it before any is run. */
export interface Entry {
  mutant: Mutant;
  /** Why it is not run. */
  setAside?: { verdict: "skipped" | "not-applicable"; reason: string };
  excuse?: string;
  /** The probes that reach it. */
  probes: Probe[];
}

export interface MutationInput {
  plugins: PluginEvidence[];
  probes: Probe[];
  tools: Record<string, ToolSettings>;
  release: Pick<HostFacts, "dropsUndeclaredTools">;
}

/** Every mutant of every tool. */
export function catalogue(input: MutationInput): Entry[] {
  return input.plugins.flatMap((plugin) => toolNames(plugin).flatMap((tool) => entriesOf(plugin, tool, input)));
}

function entriesOf(plugin: PluginEvidence, tool: string, input: MutationInput): Entry[] {
  const { skip, excuse = {} } = settingsOfTool(input.tools, plugin, tool);
  const registered = registeredTool(plugin, tool);
  const { declared, open } = parametersOf(registered?.schema);
  const subject = { plugin: plugin.id, tool };
  const mutants: Mutant[] = [
    ...(["name-undeclared", "registration-dropped", "arguments-emptied", "arguments-shifted"] as const).map((kind) => ({
      ...subject,
      kind,
    })),
    ...[...declared.keys()].map((parameter) => ({ ...subject, kind: "parameter-dropped" as const, parameter })),
    ...(["plausible-success", "result-lost", "exception-thrown"] as const).map((kind) => ({ ...subject, kind })),
  ];
  const names = mutants.map(nameOf);
  const unknown = Object.keys(excuse).filter((name) => !names.includes(name));
  if (unknown.length > 0)
    throw new UsageError(`tools.${tool}.excuse names ${quoted(unknown)}, but the tool's mutants are ${quoted(names)}.`);

  const takesNothing = registered !== undefined && declared.size === 0 && !open;
  return mutants.map((mutant): Entry => {
    const aside = (verdict: "skipped" | "not-applicable", reason: string): Entry => ({
      mutant,
      setAside: { verdict, reason },
      probes: [],
    });
    const probes = input.probes.filter(({ calls }) => calls.some((call) => changes(mutant, call)));
    if (skip) return aside("skipped", skip);
    if (mutant.kind === "name-undeclared" && !input.release.dropsUndeclaredTools)
      return aside("not-applicable", "This release dispatches a tool that is not declared.");
    if ((mutant.kind === "arguments-emptied" || mutant.kind === "arguments-shifted") && takesNothing && !probes[0])
      return aside("not-applicable", "The tool has no parameters.");
    return { mutant, probes, excuse: excuse[nameOf(mutant)] };
  });
}
