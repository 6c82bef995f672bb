import { writeFileSync } from "node:fs";
import { distinct } from "../distinct.ts";
import { chooseForms } from "../forms.ts";
import type { Host, PluginKind } from "../host.ts";
import { serverKind } from "../servers/source.ts";
import { openClawDialect } from "./dialect.ts";
import { formsOnOffer } from "./forms.ts";
import { installSource, isMcpSource, mcpSources, serversOf } from "./mcp/source.ts";
import { evidenceAtRest } from "./plugins/evidence.ts";
import { findPlugins, holdsPlugins } from "./plugins/find.ts";
import { importedPaths, ownCode } from "./plugins/imports.ts";
import { withTools } from "./plugins/manifest-edit.ts";
import { openSettingsOf } from "./plugins/open-settings.ts";
import { type PluginSource, readPlugin } from "./plugins/source.ts";
import type { OpenRelease } from "./release.ts";
import { DEFAULT_RELEASE } from "./traits.ts";

// Every Playwright worker loads this, so what installs, starts or talks to a gateway is imported only when it is used.

const kind: PluginKind = {
  label: "OpenClaw",
  recognises: holdsPlugins,
  find: findPlugins,
  read: readPlugin,
  inspect: (plugin: PluginSource, settings) =>
    isMcpSource(plugin) ? serverKind.inspect(plugin) : evidenceAtRest(plugin, settings),
  serverPlugins: (entries) => mcpSources(entries),
  serversOf,
  importedPaths: (plugin: PluginSource) =>
    isMcpSource(plugin) ? serverKind.importedPaths(plugin) : importedPaths(plugin),

  async resolve(names, scratch) {
    const { resolvePlugin } = await import("./plugins/resolve.ts");
    const plugins: PluginSource[] = [];
    for (const name of new Set(names)) plugins.push(...(await resolvePlugin(name, scratch)));
    return distinct(plugins);
  },

  async install(plugin: PluginSource, release: OpenRelease, run) {
    if (isMcpSource(plugin)) return installSource(plugin, run);
    const { installPlugin } = await import("./plugins/install.ts");
    return installPlugin(plugin, release, run.scratch, run.settings.environment.DISPATCH_PROBE_CACHE);
  },

  needsOf(plugin: PluginSource, given) {
    if (isMcpSource(plugin)) return serverKind.needsOf(plugin);
    const { manifest } = plugin;
    return {
      open: manifest ? openSettingsOf(manifest, given) : [],
      schema: manifest?.configSchema,
      code: ownCode(plugin),
    };
  },

  valuesOf: (plugin: PluginSource) =>
    isMcpSource(plugin)
      ? serverKind.valuesOf(plugin)
      : { schemas: [plugin.manifest?.configSchema, plugin.manifest?.channelConfigs], server: undefined },

  declareTools({ manifest }: PluginSource, names) {
    if (manifest) writeFileSync(manifest.file, withTools(manifest.text, names));
    return manifest?.file;
  },
};

export const openClaw: Host = {
  name: "openclaw",
  dialect: openClawDialect,
  kind,
  open: async (wanted, environment) =>
    (await import("./release.ts")).openRelease(wanted ?? environment.OPENCLAW_VERSION, environment),
  chosenForms: ({ DISPATCH_PROBE_FORMS, OPENCLAW_VERSION = DEFAULT_RELEASE }) =>
    DISPATCH_PROBE_FORMS && chooseForms(formsOnOffer(OPENCLAW_VERSION), DISPATCH_PROBE_FORMS),
  readInstallation: async (file, secrets) => (await import("./operator/index.ts")).openInstallation(file, secrets),
  attach: async (running, forms) => (await import("./attached/attach.ts")).attach(running, forms),
};
