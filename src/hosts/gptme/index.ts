import { chooseForms } from "../forms.ts";
import type { Host } from "../host.ts";
import { gptmeDialect } from "./dialect.ts";
import { FORMS } from "./facts.ts";
import { evidenceOf } from "./plugins/evidence.ts";
import { findPlugins, holdsPlugins } from "./plugins/find.ts";
import { builtinPlugin, ownCode, type PluginSource, readPlugin } from "./plugins/source.ts";
import type { OpenRelease } from "./release.ts";

/** Every Playwright worker loads this, so what installs or starts gptme is imported only when it is used. */
export const gptme: Host = {
  name: "gptme",
  dialect: gptmeDialect,
  kind: {
    label: "gptme",
    recognises: holdsPlugins,
    find: findPlugins,
    resolve: async (names) => findPlugins(process.cwd(), names),
    read: readPlugin,
    builtinPlugin,
    needsOf: (plugin: PluginSource) => ({ open: [], schema: undefined, code: ownCode(plugin) }),
    install: async (plugin: PluginSource, release: OpenRelease, { settings }) =>
      (await import("./install/dependencies.ts")).withDependencies(plugin, release, settings.environment),
    inspect: (plugin: PluginSource, _settings, release: OpenRelease) => evidenceOf(plugin, [], release),
  },
  open: async (wanted, environment) =>
    (await import("./release.ts")).openRelease(wanted ?? environment.GPTME_VERSION, environment),
  chosenForms: ({ DISPATCH_PROBE_FORMS }) => chooseForms(FORMS, DISPATCH_PROBE_FORMS),
};
