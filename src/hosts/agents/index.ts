import { UsageError } from "../../system/errors.ts";
import { chooseForms } from "../forms.ts";
import type { Host, PluginKind } from "../host.ts";
import { serverKind } from "../servers/source.ts";
import { agentDialect } from "./dialect.ts";
import type { Recipe } from "./recipe.ts";
import { claudeCode } from "./recipes/claude-code.ts";
import { codex } from "./recipes/codex.ts";
import { gemini } from "./recipes/gemini.ts";
import { openCode } from "./recipes/opencode.ts";

const kind: PluginKind = {
  ...serverKind,
  label: "an agent",
  recognises: () => false,
  find: () => [],
  resolve: async () => [],
  read(folder) {
    throw new UsageError(`An agent takes only MCP servers, and not the plugin in ${folder}.`);
  },
};

/** The hosts that take nothing but MCP servers. */
export const agents: Host[] = [claudeCode, codex, gemini, openCode].map((recipe: Recipe) => ({
  name: recipe.name,
  dialect: agentDialect(recipe.forms),
  kind,
  chosenForms: ({ DISPATCH_PROBE_FORMS: choice }) =>
    choice && chooseForms({ label: recipe.name, forms: recipe.forms, defaultForms: recipe.forms }, choice),
  // Every Playwright worker loads this file.
  open: async (wanted, { DISPATCH_PROBE_CACHE }) =>
    (await import("./release.ts")).openRelease(recipe, wanted ?? recipe.release, DISPATCH_PROBE_CACHE),
}));
