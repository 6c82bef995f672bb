import type { ToolFactory } from "../../evidence/plugin.ts";
import { quoted } from "../../system/values.ts";
import { comesFromMadeUp } from "../made-up.ts";
import { type Finding, finding } from "../finding.ts";
import { fixForProgrammingError } from "../../evidence/engine-errors.ts";
import { speaksOfSettings } from "../settings-hint.ts";
import { awaitsSettings, registeredTool, type Subject, toolNames, undeclaredNames } from "./subject.ts";

/** Tools that a factory stands for, and did not give. */
export function checkFactories(subject: Subject): Finding[] {
  const { plugin, host } = subject;
  if (plugin.failure) return [];
  const dropped = host.dropsUndeclaredTools ? undeclaredNames(plugin) : [];
  return toolNames(plugin)
    .filter((tool) => !dropped.includes(tool) && !registeredTool(plugin, tool))
    .flatMap((tool) => {
      const factory = factoryOf(subject, tool);
      return factory
        ? explain(
            subject,
            tool,
            factory,
            factory.names.filter((name) => dropped.includes(name)),
          )
        : [];
    });
}

export function factoryOf({ plugin }: Subject, tool: string): ToolFactory | undefined {
  const factories = plugin.registration?.factories ?? [];
  return (
    factories.find(({ names }) => names.includes(tool)) ??
    factories.find(({ names, outcome }) => names.length === 0 && outcome !== "tools")
  );
}

/** A made-up value that a factory rejects is not its fault, and neither is one that it asks for. */
function isAboutSettings(
  subject: Subject,
  tool: string,
  { error = "", crash }: Pick<ToolFactory, "error" | "crash">,
): boolean {
  const { plugin } = subject;
  if (crash) return comesFromMadeUp(crash, plugin.madeUp);
  return (
    plugin.madeUp !== undefined || (awaitsSettings(subject, tool) !== undefined && speaksOfSettings(error, plugin))
  );
}

function explain(
  subject: Subject,
  tool: string,
  { outcome, error = "", crash }: ToolFactory,
  undeclaredSiblings: string[],
): Finding[] {
  const { plugin, host } = subject;
  const name = quoted([tool]);
  const notOffered = (message: string, fix: string): Finding[] => [
    finding("not-offered", { tool, message, fix, location: plugin.entry }),
  ];

  if (undeclaredSiblings.length > 0) {
    return notOffered(
      `${name} is registered together with the undeclared ${quoted(undeclaredSiblings)}, and ${host.label} drops the whole registration.`,
      host.wording.declareTools(undeclaredNames(plugin), plugin.manifest.declaredTools),
    );
  }
  if (outcome === "promise") {
    return notOffered(
      `The factory of ${name} returns a promise, which ${host.label} does not await.`,
      "make the factory synchronous, and await inside execute",
    );
  }
  if (outcome === "threw") {
    if (isAboutSettings(subject, tool, { error, crash })) return [];
    const remedy = crash && fixForProgrammingError(crash.message);
    return notOffered(
      `The factory of ${name} throws when a turn builds its tool list: ${error}`,
      `${remedy ?? "move what can fail from the factory into execute"}; to opt out of a turn, return null`,
    );
  }
  if (outcome === "not-run" || awaitsSettings(subject, tool)) return [];
  return [
    finding("unregistered-tool", {
      tool,
      message: `The factory of ${name} does not return it, and no unset setting explains that.`,
      fix: `return the tool from its factory; if it is meant only for some channels or senders, set tools.${tool}.skip with that reason`,
      location: plugin.entry,
    }),
  ];
}
