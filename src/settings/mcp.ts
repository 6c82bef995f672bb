import { homedir } from "node:os";
import { basename, dirname, resolve } from "node:path";
import dotenv from "dotenv";
import JSON5 from "json5";
import { parse as parseToml, TomlError } from "smol-toml";
import { parseArgsStringToArgv } from "string-argv";
import { z } from "zod";
import { headlineOf, messageOf, UsageError } from "../system/errors.ts";
import { readText } from "../system/files.ts";
import { expandHome } from "../system/paths.ts";
import { isObject, type JsonObject, mapValues } from "../system/values.ts";
import { validate } from "./validate.ts";

/** To some clients `null` means that a variable is not set. */
const texts = z
  .record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()]))
  .transform((given) =>
    Object.fromEntries(
      Object.entries(given).flatMap(([name, value]) => (value === null ? [] : [[name, String(value)] as const])),
    ),
  );

/** One server, as MCP clients keep it. Other keys, such as time limits and filters, are the host's. */
export const serverEntry = z
  .looseObject({
    command: z.string().trim().min(1).optional(),
    args: z.array(z.union([z.string(), z.number()]).transform(String)).default([]),
    env: texts.default({}),
    cwd: z.string().optional(),
    url: z.string().optional(),
    headers: texts.default({}),
    type: z.string().optional(),
    transport: z.string().optional(),
    enabled: z.boolean().optional(),
    disabled: z.boolean().optional(),
  })
  .refine(({ command, url, enabled }) => command ?? url ?? enabled === false, "expected a command or a url");

export const serverEntries = z.record(z.string().trim().min(1), serverEntry);

export type ServerEntry = z.output<typeof serverEntry>;
export type ServerEntries = Record<string, ServerEntry>;

const CLIENT_FOLDER = /^\.(vscode|cursor|gemini|codex|claude-plugin)$/;
const LAUNCHER = /^(npx|npm|pnpm|pnpx|yarn|bunx?|uvx?|pipx|node|tsx|deno|python[\d.]*|docker|env|exec|dlx|run|tool|x)$/;
const SETS_UP_LAUNCHER = /^--(python|registry|([a-z]+-)?index(-url)?)$/;
const SAYS_NOTHING = /^(index|main|server|cli|app|dist|build|src|lib|bin|__main__|\.*)$/;

/** The servers that `--mcp` names, each by a command line or a URL. */
export function serversOnCommandLine(lines: string[]): ServerEntries {
  const servers: ServerEntries = {};
  for (const line of new Set(lines)) {
    const isUrl = /^https?:\/\//.test(line.trim());
    const words = parseArgsStringToArgv(line);
    const start = words.findIndex((word) => !/^[A-Za-z_]\w*=/.test(word));
    const [command, ...args] = words.slice(start);
    if (start === -1 || (isUrl && !URL.canParse(line)))
      throw new UsageError(`--mcp takes a server's command line or URL, but got ${JSON.stringify(line)}.`);
    const env = Object.fromEntries(
      words.slice(0, start).map((word) => word.replace(/=(["'])(.*)\1$/s, "=$2").split(/=(.*)/s, 2)),
    );
    const name = isUrl ? new URL(line).hostname : nameIn(words.slice(start));
    let id = name;
    for (let serial = 2; id in servers; serial++) id = `${name}-${serial}`;
    servers[id] = serverEntry.parse(isUrl ? { url: line.trim() } : { command, args, env });
  }
  return asClientsMeanThem(servers, process.cwd());
}

/** The servers in a client's file. `${NAME}` and `${NAME:-default}` are filled in from the environment. */
export function serversInFile(path: string): ServerEntries {
  const file = resolve(path);
  // An editor keeps its file in a hidden folder of the project.
  const folder = CLIENT_FOLDER.test(basename(dirname(file))) ? dirname(dirname(file)) : dirname(file);
  const places = {
    workspaceFolder: folder,
    workspaceFolderBasename: basename(folder),
    CLAUDE_PLUGIN_ROOT: folder,
    extensionPath: folder,
    userHome: homedir(),
  };
  let listed: JsonObject;
  try {
    const text = file.endsWith(".toml") ? JSON.stringify(parseToml(readText(file))) : readText(file);
    // Gemini CLI also takes `$NAME`.
    const usual = /\.gemini.settings|gemini-extension/.test(file)
      ? text.replaceAll(/\$([A-Za-z_]\w*)/g, "${$1}")
      : text;
    listed = mapValues(listIn(withVariables(JSON5.parse(usual), places)), (entry) =>
      isObject(entry) ? inUsualShape(entry, folder) : entry,
    );
  } catch (error) {
    // The rest of that message quotes the lines around, which may hold a key.
    const cause = error instanceof TomlError ? `${headlineOf(error.message)} (line ${error.line})` : messageOf(error);
    throw new UsageError(`--mcp-config cannot read ${file}: ${cause}`);
  }
  if (Object.keys(listed).length === 0)
    throw new UsageError(`${file} lists no server: it needs an object "mcpServers" with an entry for each.`);
  return asClientsMeanThem(validate(serverEntries, listed, file), folder);
}

/** Each client has a name of its own for the list, and a Claude plugin's file is nothing but the list. */
function listIn(content: unknown): JsonObject {
  if (!isObject(content)) return {};
  const list = [content.mcpServers, content.servers, content.mcp_servers].find(isObject);
  const isList = Object.values(content).every((entry) => isObject(entry) && ("command" in entry || "url" in entry));
  return list ?? (isList ? content : listIn(content.mcp));
}

function inUsualShape(
  { httpUrl, serverUrl, http_headers, envFile, environment, ...entry }: JsonObject,
  folder: string,
): JsonObject {
  const [command, ...args] = [entry.command, entry.args ?? []].flat() as unknown[];
  const inFile = typeof envFile === "string" ? dotenv.parse(readText(resolve(folder, expandHome(envFile)))) : {};
  const env = { ...inFile, ...((entry.env ?? environment) as object) };
  return {
    url: httpUrl ?? serverUrl,
    headers: http_headers,
    ...entry,
    ...(Array.isArray(entry.command) && { command, args }),
    env,
  };
}

/** An entry without the variables whose references nothing has filled. `unusable` is a client's reference in any other place. */
export function withoutUnfilled({ env, ...rest }: ServerEntry): {
  entry: ServerEntry;
  unfilled: Record<string, string>;
  unusable?: string;
} {
  const where = (isUnfilled: boolean): Record<string, string> =>
    Object.fromEntries(Object.entries(env).filter(([, value]) => /\$\{[\w:.-]+\}/.test(value) === isUnfilled));
  // A server may fill in a variable of its own entry itself.
  const plain = [rest.url ?? "", ...(hasScript(rest) ? [] : rest.args)].join().match(/\$\{\w+\}/g) ?? [];
  const unusable =
    /\$\{(input|env|config|command):[^}]*\}/.exec(JSON.stringify(rest))?.[0] ??
    plain.find((reference) => !(reference.slice(2, -1) in env));
  return { entry: { ...rest, env: where(false) }, unfilled: where(true), unusable };
}

/** In a script, a plain `${NAME}` is the script's own. */
export function hasScript({ command = "", args }: Pick<ServerEntry, "command" | "args">): boolean {
  return /^(\w*sh|node|bun|python[\d.]*)$/.test(basename(command)) && args.some((word) => /^-[a-z]?[ce]$/.test(word));
}

/** A client starts a server in the project's folder, and takes a bare URL for streamable HTTP. */
export function asClientsMeanThem(servers: ServerEntries, folder: string): ServerEntries {
  return mapValues(servers, (entry) =>
    entry.command
      ? { ...entry, cwd: resolve(folder, expandHome(entry.cwd ?? ".")) }
      : { ...entry, transport: (entry.transport ?? entry.type) === "sse" ? "sse" : "streamable-http" },
  );
}

/** Fills in each reference that has a value. OpenCode writes one as `{env:NAME}`. */
export function withVariables<Data>(data: Data, places: Record<string, string> = {}): Data {
  const filled = (text: string): string =>
    text
      .replaceAll(/(?<!\$)\{env:\w+\}/g, "$$$&")
      .replaceAll(
        /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g,
        (reference, name: string, fallback?: string) =>
          ({ ...process.env, ...places })[name] || (fallback ?? reference),
      );
  return JSON.parse(JSON.stringify(data), (_key, value: unknown) =>
    typeof value === "string" ? filled(value) : value,
  );
}

/** The package or script that a command line runs. */
export function targetIn(words: string[]): string {
  const isTarget = (word: string, index: number): boolean =>
    !/^(-|\w+=[^=])/.test(word) && !LAUNCHER.test(basename(word)) && !SETS_UP_LAUNCHER.test(words[index - 1] ?? "");
  return words.find(isTarget) ?? words[0] ?? "";
}

function nameIn(words: string[]): string {
  const target = targetIn(words).replace(/(?<=\/\/)[^/]*@/, "");
  const steps = resolve(target.replace(/(?<=[^/])(@|==)[^/]*$/, "").replace(/\.([cm]?[jt]s|py|sh)$/, "")).split("/");
  return steps.findLast((step) => !SAYS_NOTHING.test(step)) ?? "server";
}
