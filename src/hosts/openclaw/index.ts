import { writeFileSync } from "node:fs";
import { surfaceForms } from "../../evidence/forms.ts";
import { distinct } from "../distinct.ts";
import type { Host } from "../host.ts";
import { openClawDialect } from "./dialect.ts";
import { formsOf } from "./forms.ts";
import { mcpSources, serversOf } from "./mcp/source.ts";
import { findPlugins, holdsPlugins } from "./plugins/find.ts";
import { importedPaths, ownCode } from "./plugins/imports.ts";
import { withTools } from "./plugins/manifest-edit.ts";
import { openSettingsOf } from "./plugins/open-settings.ts";
import { type PluginSource, readPlugin } from "./plugins/source.ts";
import { DEFAULT_RELEASE } from "./traits.ts";

/** Every Playwright worker loads this, so what starts or talks to a gateway is imported only when it is used. */
export const openClaw: Host = {
  name: "openclaw",
  label: "OpenClaw",
  dialect: openClawDialect,
  forms: surfaceForms,
  recognises: holdsPlugins,
  findPlugins,
  readPlugin,
  serverPlugins: (entries) => mcpSources(entries),
  serversOf,
  importedPaths: (plugin: PluginSource) => importedPaths(plugin),

  async resolvePlugins(names, scratch) {
    const { resolvePlugin } = await import("./plugins/resolve.ts");
    const plugins: PluginSource[] = [];
    for (const name of new Set(names)) plugins.push(...(await resolvePlugin(name, scratch)));
    return distinct(plugins);
  },

  needsOf(plugin: PluginSource, given) {
    const { manifest } = plugin;
    return {
      open: manifest ? openSettingsOf(manifest, given) : [],
      schema: manifest?.configSchema,
      code: ownCode(plugin),
    };
  },

  valuesOf: ({ manifest, server }: PluginSource) => ({
    schemas: [manifest?.configSchema, manifest?.channelConfigs],
    server: server && { ...server.entry, cwd: server.broughtBy ?? server.entry.cwd },
  }),

  chosenForms: ({ DISPATCH_PROBE_FORMS, OPENCLAW_VERSION = DEFAULT_RELEASE }) =>
    DISPATCH_PROBE_FORMS && formsOf(OPENCLAW_VERSION, DISPATCH_PROBE_FORMS),

  install: async (wanted, environment) =>
    (await import("./release.ts")).openRelease(wanted ?? environment.OPENCLAW_VERSION, environment),

  declareTools({ manifest }: PluginSource, names) {
    if (manifest) writeFileSync(manifest.file, withTools(manifest.text, names));
    return manifest?.file;
  },

  readInstallation: async (file, secrets) => (await import("./operator/index.ts")).openInstallation(file, secrets),

  attach: async (running, plugins: PluginSource[], forms) =>
    (await import("./attached/attach.ts")).attach(running, plugins, forms),
};
