import { basename, dirname, resolve } from "node:path";
import JSON5 from "json5";
import { parseArgsStringToArgv } from "string-argv";
import { z } from "zod";
import { messageOf, UsageError } from "../system/errors.ts";
import { readText } from "../system/files.ts";
import { isObject, mapValues } from "../system/values.ts";
import { validate } from "./validate.ts";

const texts = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String));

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

const LAUNCHER = /^(npx|npm|pnpm|pnpx|yarn|bunx?|uvx?|pipx|node|tsx|deno|python[\d.]*|docker|env|exec|dlx|run|tool|x)$/;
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
  let content: unknown;
  try {
    content = JSON5.parse(readText(file), (_key, value: unknown) =>
      typeof value === "string" ? filled(value) : value,
    );
  } catch (error) {
    throw new UsageError(`--mcp-config cannot read ${file}: ${messageOf(error)}`);
  }
  const listed = isObject(content) ? (content.mcpServers ?? content.servers) : undefined;
  if (!isObject(listed) || Object.keys(listed).length === 0)
    throw new UsageError(`${file} lists no server: it needs an object "mcpServers" with an entry for each.`);
  // An editor keeps its file in a hidden folder of the project.
  const folder = /^\.(vscode|cursor)$/.test(basename(dirname(file))) ? dirname(dirname(file)) : dirname(file);
  return asClientsMeanThem(validate(serverEntries, listed, file), folder);
}

/** A client starts a server in the project's folder, and takes a bare URL for streamable HTTP. */
export function asClientsMeanThem(servers: ServerEntries, folder: string): ServerEntries {
  return mapValues(servers, (entry) =>
    entry.command
      ? { ...entry, cwd: resolve(folder, entry.cwd ?? ".") }
      : { ...entry, transport: (entry.transport ?? entry.type) === "sse" ? "sse" : "streamable-http" },
  );
}

function filled(text: string): string {
  return text.replaceAll(
    /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g,
    (reference, name: string, fallback?: string) => process.env[name] || (fallback ?? reference),
  );
}

/** The package or script that a command line runs. */
export function targetIn(words: string[]): string {
  return words.find((word) => !/^(-|\w+=[^=])/.test(word) && !LAUNCHER.test(basename(word))) ?? words[0] ?? "";
}

function nameIn(words: string[]): string {
  const target = targetIn(words);
  const steps = resolve(target.replace(/(?<=[^/])(@|==)[^/]*$/, "").replace(/\.([cm]?[jt]s|py|sh)$/, "")).split("/");
  return steps.findLast((step) => !SAYS_NOTHING.test(step)) ?? "server";
}
