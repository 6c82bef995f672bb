import type { Plugin, Release } from "../hosts/host.ts";
import type { Rules } from "../diagnosis/account/observed.ts";
import { Tallies } from "../diagnosis/tally.ts";
import type { Form } from "../evidence/forms.ts";
import { reportPlugin } from "../report/build.ts";
import type { RunReport } from "../report/schema.ts";
import type { Settings } from "../settings/load.ts";

/** The run for plugins that are all rejected from their files alone, about which a session has nothing to add. */
export function reportAtRest(plugins: Plugin[], release: Release, forms: Form[], settings: Settings): RunReport {
  const host = release.facts;
  const rules: Rules = { tools: settings.tools, forms, strictParameters: false, undispatched: "hint" };
  return {
    host: { name: host.name, version: host.version },
    driftChecked: true,
    plugins: plugins
      .map((source) => ({ plugin: release.inspect(source, undefined), host, fullyConfigured: false }))
      .map((subject) => reportPlugin({ subject, tallies: new Tallies(), rules }, settings.root)),
    forms,
  };
}
