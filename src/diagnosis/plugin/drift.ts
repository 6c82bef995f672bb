import { quoted } from "../../system/values.ts";
import { type Finding, finding } from "../finding.ts";
import { awaitsSettings, entryName, registeredNames, type Subject, undeclaredNames } from "./subject.ts";

/** The manifest's tool list against what the code registered, in both directions. */
export function checkDrift(subject: Subject): Finding[] {
  const { registration, failure } = subject.plugin;
  // A package that the host would not install has still been loaded, as it was unpacked.
  return registration && (!failure || failure.kind === "not-installed")
    ? [...undeclared(subject), ...undeclaredFactory(subject), ...unregistered(subject)]
    : [];
}

function undeclared({ plugin, host }: Subject): Finding[] {
  const { manifest } = plugin;
  const missing = undeclaredNames(plugin);
  const outcome = !host.dropsUndeclaredTools
    ? `${host.label} still dispatches it, but later releases drop it`
    : `${host.label} drops it${manifest.forcedToStart ? ", and never even imports the plugin" : ""}`;
  return missing.map((tool) =>
    finding("undeclared-tool", {
      severity: host.dropsUndeclaredTools ? "error" : "warning",
      tool,
      message: `${entryName(plugin)} registers ${quoted([tool])}, but ${host.wording.manifest} does not list it${host.dropsUndeclaredTools ? ", so" : "."} ${outcome}.`,
      fix: host.wording.declareTools(missing, manifest.declaredTools),
      location: manifest.location,
    }),
  );
}

/** With no tool list the host drops every factory, even one that would not show its tools' names. */
function undeclaredFactory({ plugin, host }: Subject): Finding[] {
  const { manifest, registration } = plugin;
  const unseen = registration?.factories.some(({ names, outcome }) => names.length === 0 && outcome !== "tools");
  if (!unseen || manifest.declaredTools?.length || !host.dropsUndeclaredTools) return [];
  return [
    finding("undeclared-tool", {
      message: `${entryName(plugin)} registers a tool factory, but ${host.wording.manifest} lists no tools, so ${host.label} drops it.`,
      fix: host.wording.declareTools(
        [...undeclaredNames(plugin), "<each tool of the factory>"],
        manifest.declaredTools,
      ),
      location: manifest.location,
    }),
  ];
}

function unregistered(subject: Subject): Finding[] {
  const { plugin, host } = subject;
  const registered = registeredNames(plugin);
  // A factory that announces no names, and gave no tools, may be the one that has them.
  if (plugin.registration?.factories.some(({ names, outcome }) => names.length === 0 && outcome !== "tools")) return [];
  return (plugin.manifest.declaredTools ?? [])
    .filter((tool) => !registered.includes(tool) && !awaitsSettings(subject, tool))
    .filter((tool) => !plugin.omissions?.some((omission) => omission.tool === tool))
    .map((tool) =>
      finding("unregistered-tool", {
        tool,
        message: `${host.wording.manifest} lists ${quoted([tool])}, but ${entryName(plugin)} never registers it, so no agent gets it.`,
        fix: host.wording.undeclareTool(tool),
        location: plugin.manifest.location,
      }),
    );
}
