import type { Rules } from "../diagnosis/account/observed.ts";
import { Tallies } from "../diagnosis/tally.ts";
import type { Form } from "../evidence/forms.ts";
import type { HostFacts } from "../evidence/host.ts";
import { evidenceAtRest } from "../hosts/openclaw/plugins/evidence.ts";
import type { PluginSource } from "../hosts/openclaw/plugins/source.ts";
import { reportPlugin } from "../report/build.ts";
import type { RunReport } from "../report/schema.ts";
import type { Settings } from "../settings/load.ts";

/** The run for plugins that are all rejected from their files alone, about which a gateway has nothing to add. */
export function reportAtRest(plugins: PluginSource[], host: HostFacts, forms: Form[], settings: Settings): RunReport {
  const rules: Rules = { tools: settings.tools, forms, strictParameters: false, undispatched: "hint" };
  return {
    host: { name: host.name, version: host.version },
    driftChecked: true,
    plugins: plugins
      .map((source) => ({ plugin: evidenceAtRest(source, undefined), host, fullyConfigured: false }))
      .map((subject) => reportPlugin({ subject, tallies: new Tallies(), rules }, settings.root)),
    forms,
  };
}
