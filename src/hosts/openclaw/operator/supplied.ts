import { basename, dirname } from "node:path";
import { namedSecretsIn } from "../../../evidence/secret-names.ts";
import { partsOf } from "../../../evidence/secret-parts.ts";
import type { Secrets } from "../../../evidence/secrets.ts";
import { addEnvFiles, addServer } from "../../../settings/supplied.ts";
import { type JsonObject, leavesOf, mapValues } from "../../../system/values.ts";
import { asOpenClawMeansThem } from "../mcp/source.ts";
import type { OperatorConfig } from "./schema.ts";
import type { Variables } from "./variables.ts";

/** Adds all that an operator's config holds, apart from its rules, which the report is about. */
export function addInstallation(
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
