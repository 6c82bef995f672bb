import { delimiter, dirname, resolve } from "node:path";
import { secretsIn } from "../../../evidence/secrets.ts";
import { validate } from "../../../settings/validate.ts";
import { UsageError } from "../../../system/errors.ts";
import { isObject, quoted } from "../../../system/values.ts";
import type { PluginSource } from "../plugins/source.ts";
import { agentsOf, type OperatorAgent } from "./agents.ts";
import { installedPlugins } from "./discovery.ts";
import { readWithIncludes } from "./includes.ts";
import { operatorSchema, type PluginRules, type ToolPolicy } from "./schema.ts";
import { substitute, type Variables, variablesAround, withInlineVariables } from "./variables.ts";

/** What an operator's openclaw.json says about plugins and tools. Plugin settings still hold their real values. */
export interface InstalledConfig {
  plugins: PluginSource[];
  pluginRules: PluginRules;
  tools: ToolPolicy;
  agents: OperatorAgent[];
  secrets: string[];
  /** Where the check will fall short of the installation. */
  caveats: string[];
}

export function readInstallation(path: string, ofProcess: Variables): InstalledConfig {
  const file = resolve(path);
  const around = variablesAround(dirname(file), ofProcess);
  const written = readWithIncludes(file, around.OPENCLAW_INCLUDE_ROOTS?.split(delimiter) ?? []);
  if (!isObject(written)) throw new UsageError(`${file} is no OpenClaw config: it holds no object.`);
  const variables = withInlineVariables(around, written.env);
  const { data, used } = substitute(
    { tools: written.tools, agents: written.agents, plugins: written.plugins },
    variables,
  );
  const config = validate(operatorSchema, data, file);

  const plugins = installedPlugins(dirname(file), config.plugins.load?.paths ?? []);
  if (plugins.length === 0) {
    throw new UsageError(
      `${file} has no plugin to check: there is none in its plugins.load.paths, nor in extensions or npm beside it.`,
    );
  }
  const agents = agentsOf(config);
  const { byProvider: _untried, ...tools } = config.tools;
  const unset = Object.keys(used).filter((name) => used[name] === undefined);
  const absent = Object.entries(config.plugins.entries)
    .filter(([name, { enabled }]) => enabled !== false && !plugins.some(({ id }) => id === name))
    .map(([name]) => name);
  const caveats = [
    ...unset.map((name) => `${name} is not set, so \${${name}} stays as written, as it does on the host.`),
    ...(absent.length > 0 ? [`Not checked, since bundled with OpenClaw or not installed: ${quoted(absent)}.`] : []),
    ...agents
      .filter(({ untried }) => untried.length > 0)
      .map(({ id, untried }) => `No tool is shown as callable for "${id}": ${untried.join(" and ")} cannot be tried.`),
  ];
  return { plugins, pluginRules: config.plugins, tools, agents, secrets: secretsIn(used), caveats };
}
