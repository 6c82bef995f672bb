import { isSecretName } from "../../evidence/secret-names.ts";
import { keysIn, URL_PASSWORD } from "../../evidence/secret-parts.ts";
import { findSettingsFile } from "../../settings/load.ts";
import { serversOnCommandLine } from "../../settings/mcp.ts";
import { UsageError } from "../../system/errors.ts";
import { say } from "../../system/progress.ts";
import { mapValues } from "../../system/values.ts";
import { literal } from "./code.ts";

/** The line of the settings for the servers of `--mcp`. A key stays out of it, and goes into this run's environment. */
export function serversLine(commandLines: string[]): string {
  const file = findSettingsFile(".");
  if (file)
    throw new UsageError(`init changes no file, so add the server to mcpServers in ${file}, and leave out --mcp.`);
  const servers = mapValues(serversOnCommandLine(commandLines), ({ command, args, env, url }, id) => {
    const withFlags = args.map((word, index) => `${args[index - 1] ?? ""}=${word}`);
    if ([...args, url ?? ""].some(holdsKey) || withFlags.some(isNamedKey))
      throw new UsageError(
        `The command line of ${id} seems to hold a key, which init would write into a file. Put the server into mcpServers in the settings, and leave out --mcp.`,
      );
    return url ? { url } : { command, args, env };
  });
  const fromEnvironment = (value: unknown, [, part, name = ""]: string[]): string | undefined => {
    if (part !== "env" || !(isSecretName(name) || holdsKey(String(value)))) return undefined;
    say(`The settings take ${name} from the environment, so set it wherever the suite runs.`);
    process.env[name] = String(value);
    return `process.env.${name} ?? ""`;
  };
  return `mcpServers: ${literal(servers, fromEnvironment)},`;
}

function holdsKey(text: string): boolean {
  return isNamedKey(text) || text.match(URL_PASSWORD) !== null || keysIn(text).some((key) => /\d/.test(key));
}

/** As in `--password=word`, but not before a path or another flag. */
function isNamedKey(pair: string): boolean {
  return isSecretName(/^(?!--no-)(-[\w-]+|[A-Z_]+)=[^-./~]/.exec(pair)?.[1] ?? "");
}
