import { formats } from "../../evidence/forms.ts";
import type { Host } from "../host.ts";
import { gptmeDialect } from "./dialect.ts";
import { formsOf } from "./facts.ts";
import { findPlugins, holdsPlugins } from "./plugins/find.ts";
import { builtinPlugin, ownCode, type PluginSource, readPlugin } from "./plugins/source.ts";

/** Every Playwright worker loads this, so what installs or starts gptme is imported only when it is used. */
export const gptme: Host = {
  name: "gptme",
  label: "gptme",
  dialect: gptmeDialect,
  forms: [...formats],
  recognises: holdsPlugins,
  findPlugins,
  resolvePlugins: async (names) => findPlugins(process.cwd(), names),
  readPlugin,
  builtinPlugin,
  importedPaths: () => [],
  needsOf: (plugin: PluginSource) => ({ open: [], schema: undefined, code: ownCode(plugin) }),
  chosenForms: ({ DISPATCH_PROBE_FORMS }) => formsOf(DISPATCH_PROBE_FORMS),
  install: async (wanted, environment) =>
    (await import("./release.ts")).openRelease(wanted ?? environment.GPTME_VERSION, environment),
};
