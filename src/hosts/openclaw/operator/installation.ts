import { basename, delimiter, dirname, join, resolve } from "node:path";
import { isSecretSetting, namedSecretsIn } from "../../../evidence/secret-names.ts";
import { partsOf } from "../../../evidence/secret-parts.ts";
import { Secrets } from "../../../evidence/secrets.ts";
import { readDotEnv } from "../../../settings/dot-env.ts";
import { addEnvFiles, addServer } from "../../../settings/supplied.ts";
import { validate } from "../../../settings/validate.ts";
import { UsageError } from "../../../system/errors.ts";
import { readText } from "../../../system/files.ts";
import {
  attempt,
  isObject,
  jsonIn,
  type JsonObject,
  leavesOf,
  mapValues,
  quoted,
  unique,
} from "../../../system/values.ts";
import { besideOthers } from "../../distinct.ts";
import type { Installation } from "../../installation.ts";
import { asOpenClawMeansThem, type McpSource, serversOf, serversOfBundle } from "../mcp/source.ts";
import type { PluginSource } from "../plugins/source.ts";
import { agentsOf, type OperatorAgent } from "./agents.ts";
import { type Discovered, discover } from "./discovery.ts";
import { readWithIncludes } from "./includes.ts";
import { isOffByDefault, rulesAgainst } from "./plugin-rules.ts";
import { type OperatorConfig, operatorSchema, type PluginRules, type ToolPolicy } from "./schema.ts";
import { installedServers, unusableServers } from "./servers.ts";
import { substitute, type Variables, withInlineVariables } from "./variables.ts";

/** What an operator's openclaw.json says about plugins and tools. Plugin settings still hold their real values. */
export interface InstalledConfig extends Pick<Installation, "file" | "caveats" | "unchecked"> {
  /** All of it, with its includes and variables filled in. */
  whole: JsonObject;
  hasIncludes: boolean;
  plugins: PluginSource[];
  servers: McpSource[];
  missingPaths: string[];
  pluginRules: PluginRules;
  tools: ToolPolicy;
  agents: OperatorAgent[];
  /** The values of the variables that it names as keys. */
  keys: string[];
}

export function readInstallation(path: string, ofProcess: Variables, secrets = new Secrets()): InstalledConfig {
  const file = resolve(path);
  const folder = dirname(file);
  const around = { ...readDotEnv(folder), ...ofProcess };
  const written = readWithIncludes(file, around.OPENCLAW_INCLUDE_ROOTS?.split(delimiter) ?? []);
  if (!isObject(written)) throw new UsageError(`${file} is no OpenClaw config: it holds no object.`);
  const variables = withInlineVariables(around, written.env);
  const { tools, agents: roster, plugins: section, mcp } = written;
  const { used } = substitute({ tools, roster, section, mcp }, variables);
  const whole = substitute(written, variables).data as JsonObject;
  const config = validate(operatorSchema, whole, file);
  addInstallation(secrets, { file, whole, config, used });

  const agents = agentsOf(config, folder);
  const found = discover(folder, config.plugins.load?.paths ?? [], unique(agents.map(({ workspace }) => workspace)));
  const { plugins, missingPaths, workspaceOf } = found;
  const pluginRules = { ...config.plugins, inWorkspace: [...workspaceOf.keys()] };
  const isOn = (source: Pick<PluginSource, "id" | "manifest">): boolean =>
    rulesAgainst(source, pluginRules).length === 0;
  const keys = Object.entries(used).flatMap(([name, value]) => (value && isSecretSetting(name) ? value : []));
  const bundles = found.bundles.filter((bundle) => isOn({ id: idOfBundle(bundle), manifest: undefined }));
  const brought = [...plugins.filter(isOn).flatMap(serversOf), ...bundles.flatMap(serversOfBundle)];
  const servers = besideOthers(installedServers(config.mcp.servers, folder, brought, keys), plugins);
  if (plugins.length + servers.length + missingPaths.length + Object.keys(config.mcp.servers).length === 0) {
    throw new UsageError(
      `${file} has no plugin to check: there is none in its plugins.load.paths, in a workspace, or in extensions, npm or git beside it, and it has no MCP server.`,
    );
  }
  for (const [id, workspace] of workspaceOf)
    for (const agent of agents)
      if (agent.workspace !== workspace && !isOffByDefault(id, pluginRules)) agent.untriedPlugins.push(id);

  const unset = Object.keys(used).filter((name) => used[name] === undefined);
  return {
    file,
    whole,
    hasIncludes: readText(file).includes("$include"),
    plugins,
    servers,
    missingPaths,
    pluginRules,
    tools: config.tools,
    agents,
    keys,
    caveats: unset.map((name) => `${name} is not set, so \${${name}} stays as written, as it does on the host.`),
    unchecked: uncheckedIn(config, found, agents),
  };
}

/** Adds all that an operator's config holds, apart from its rules, which the report is about. */
function addInstallation(
  secrets: Secrets,
  { file, whole, config, used }: { file: string; whole: JsonObject; config: OperatorConfig; used: Variables },
): void {
  const { tools, agents, models, mcp } = config;
  const { entries, ...pluginRules } = config.plugins;
  const { mcp: _mcp, ...rest } = whole;
  secrets.publish(leavesOf([tools, agents, models, pluginRules]).map(String));

  secrets.add(
    "plugins.entries",
    mapValues(entries, (entry) => ({ config: entry.config })),
  );
  for (const [name, entry] of Object.entries(asOpenClawMeansThem(mcp.servers))) addServer(secrets, name, entry);
  for (const [name, value] of Object.entries(used)) secrets.add(`$${name}`, value);
  addEnvFiles(secrets, dirname(file), dirname(file));
  // No plugin gets the host's own sections. Their plain words are the choices of the host's schema, which it quotes.
  secrets.add(basename(file), rest, (value) => (/^[a-z-]{1,15}$/.test(value) ? [] : partsOf(value)));
  secrets.add(basename(file), namedSecretsIn(whole));
}

function uncheckedIn(config: OperatorConfig, found: Discovered, agents: OperatorAgent[]): string[] {
  const ids = [...found.plugins.map(({ id }) => id), ...found.bundles.map(idOfBundle)];
  const absent = Object.entries(config.plugins.entries)
    .filter(([name, { enabled }]) => enabled !== false && !ids.includes(name))
    .map(([name]) => name);
  return [
    ...(absent.length > 0 ? [`Not checked, since bundled with OpenClaw or not installed: ${quoted(absent)}.`] : []),
    ...unusableServers(config.mcp.servers).map(
      (name) => `Not checked: mcp.servers.${name} has no command and no url, or a value of the wrong type.`,
    ),
    ...found.missingPaths.map((path) => `Not checked: plugins.load.paths names ${path}, which does not exist.`),
    ...found.looseFiles.map(
      (path) => `Not checked: plugins.load.paths names the file ${path}, which has no manifest beside it.`,
    ),
    ...agents.flatMap(({ id, untried, untriedPlugins, otherTurns }) => [
      ...(untried.length > 0
        ? [`No tool is shown as callable for "${id}": ${untried.join(" and ")} cannot be tried.`]
        : []),
      ...(untriedPlugins.length > 0
        ? [`Not checked for "${id}", since in another agent's workspace: ${quoted(untriedPlugins)}.`]
        : []),
      ...(otherTurns.length > 0
        ? [
            `Not tried for "${id}", since they apply only in a channel, to a sub-agent or on a fallback model: ${otherTurns.join(", ")}.`,
          ]
        : []),
    ]),
  ];
}

function idOfBundle(folder: string): string {
  const manifest = jsonIn(attempt(() => readText(join(folder, ".claude-plugin", "plugin.json"))) ?? "");
  const name = isObject(manifest) && typeof manifest.name === "string" ? manifest.name : basename(folder);
  return name
    .trim()
    .toLowerCase()
    .replaceAll(/[^a-z0-9]+/g, "-");
}
