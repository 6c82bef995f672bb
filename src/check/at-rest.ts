import type { PluginKind, Release } from "../hosts/host.ts";
import type { Plugin } from "../hosts/plugin.ts";
import type { Rules } from "../diagnosis/observed.ts";
import { Tallies } from "../diagnosis/tally.ts";
import type { Form } from "../evidence/forms.ts";
import { reportPlugin } from "../report/build.ts";
import type { RunReport } from "../report/schema.ts";
import type { Settings } from "../settings/load.ts";

/** The run for plugins that are all rejected from their files alone, about which a session has nothing to add. */
export function reportAtRest(
  plugins: Plugin[],
  kind: PluginKind,
  release: Release,
  forms: Form[],
  settings: Settings,
): RunReport {
  const host = release.facts;
  const rules: Rules = { tools: settings.tools, forms, strictParameters: false, undispatched: "hint" };
  return {
    host: { name: host.name, version: host.version },
    driftChecked: true,
    plugins: plugins
      .map((source) => ({ plugin: kind.inspect(source, undefined, release), host, fullyConfigured: false }))
      .map((subject) => reportPlugin({ subject, tallies: new Tallies(), rules }, settings.root)),
    forms,
  };
}
