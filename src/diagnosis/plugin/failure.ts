import { join } from "node:path";
import { type Finding, finding } from "../finding.ts";
import { placeOf, type Subject } from "./subject.ts";

export function checkFailure({ plugin, host }: Subject): Finding[] {
  const { failure, entry, manifest, id } = plugin;
  if (!failure) return [];
  const { kind, detail, crash, file } = failure;
  const loadFix =
    failure.fix ??
    host.wording.fixFor(detail, "load", crash) ??
    "correct the error above; it occurs before any tool can be offered";
  switch (kind) {
    case "unconfigured":
      return [];
    case "rejected":
      return [
        finding("config-rejected", {
          message: `${host.label} refuses ${file ? "the files of" : failure.fix ? "to start with" : "the manifest or the settings of"} ${id}: ${detail}`,
          fix: failure.fix ?? `correct ${host.wording.manifest}, or this plugin's pluginConfig, as the message says`,
          location: file ? { file: join(plugin.folder, file) } : manifest.location,
        }),
      ];
    case "not-installed":
      return [
        finding("load-failed", {
          message: `${host.label} refuses to install ${id}: ${detail}`,
          fix: loadFix,
          location: entry,
        }),
      ];
    case "not-loaded":
      return [
        finding("load-failed", {
          message: `${host.label} ${plugin.server ? "gets no tool of" : "did not load"} ${id}: ${detail}`,
          fix: loadFix,
          location: (crash && placeOf(crash, plugin)) ?? entry,
        }),
      ];
    case "crashed":
      return [
        finding("host-crashed", {
          message: `${id} takes ${host.wording.process} down: ${detail}`,
          fix: host.wording.keepAlive.plugin,
          location: entry,
        }),
      ];
    case "obstructs":
      return [
        finding("not-offered", {
          message: `While ${id} is loaded, a known-good tool of another plugin cannot be called: ${detail}`,
          fix: "check the plugin's hooks and schemas, and give it settings under which other tools may run",
          location: entry,
        }),
      ];
  }
}
