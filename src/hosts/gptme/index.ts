import { chooseForms } from "../forms.ts";
import type { Host, Release } from "../host.ts";
import { gptmeDialect } from "./dialect.ts";
import { CONTROL_TOOL, FORMS } from "./facts.ts";
import type { InstalledRelease } from "./install/release.ts";
import type { GptmePlan } from "./launch.ts";
import { evidenceOf } from "./plugins/evidence.ts";
import { findPlugins, holdsPlugins } from "./plugins/find.ts";
import { builtinPlugin, ownCode, type PluginSource, readPlugin } from "./plugins/source.ts";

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
    install: async (plugin: PluginSource, release: InstalledRelease & Release, { settings }) =>
      (await import("./install/dependencies.ts")).withDependencies(plugin, release, settings.environment),
    inspect: (plugin: PluginSource, _settings, release: InstalledRelease & Release) => evidenceOf(plugin, [], release),
  },
  async open(wanted, environment) {
    const [{ installRelease }, { GptmeSession }] = await Promise.all([
      import("./install/release.ts"),
      import("./session.ts"),
    ]);
    const installed = await installRelease(wanted ?? environment.GPTME_VERSION, environment);
    return {
      ...installed,
      facts: {
        ...FORMS,
        name: "gptme",
        version: installed.version,
        label: `gptme ${installed.version}`,
        dropsUndeclaredTools: true,
        completesSchemas: false,
        recordsFailures: false,
        schemaForms: ["tool"],
        isToolComplaint: () => false,
        location: installed.sitePackages,
        builtinTools: installed.builtinTools,
        isOwned: true,
        controlTool: CONTROL_TOOL,
        hasProcessPerForm: true,
        callsPerTurn: 1,
      },
      start: async (plan: GptmePlan) => new GptmeSession(installed, plan),
    };
  },
  chosenForms: ({ DISPATCH_PROBE_FORMS }) => chooseForms(FORMS, DISPATCH_PROBE_FORMS),
};
