import { relative } from "node:path";
import type { z } from "zod";
import { isSecretSetting } from "../evidence/secret-names.ts";
import { keysIn, partsOf } from "../evidence/secret-parts.ts";
import type { Secrets } from "../evidence/secrets.ts";
import { mapValues } from "../system/values.ts";
import { assignmentsIn, envFilesAround } from "./dot-env.ts";
import { type ServerEntry, targetIn } from "./mcp.ts";
import type { configSchema } from "./schema.ts";

// Where a user supplies values.

/** They say how the kit runs, and its messages quote them. */
const OWN_VARIABLE = /^(DISPATCH_PROBE_|(OPENCLAW|GPTME)_VERSION$)/;
/** A shell is full of words, numbers and hosts that the system has put there, such as USER=runner. */
const COMMONPLACE = /^([a-z_ ./-]{0,15}|[\d.]{0,15}|\w+:\/\/[\w.:-]+\/?)$/i;
const SET_BY_NPM = /^npm_(?!config_)/;

/** All but `pluginConfig`, which may need the run's addresses. */
export function addSettings(secrets: Secrets, settings: Omit<z.output<typeof configSchema>, "pluginConfig">): void {
  const { env, hostConfig, services, mcpServers, tools, handlers, triggers } = settings;
  secrets.add("", { env, hostConfig, services: mapValues(services, (service) => ({ env: service.env })) });
  secrets.add(
    "services",
    mapValues(services, ({ command }) => ({ command })),
    keysIn,
  );
  for (const [name, entry] of Object.entries(mcpServers)) addServer(secrets, name, entry);
  for (const [kind, each] of Object.entries<Record<string, { args?: unknown }>>({ tools, handlers, triggers }))
    secrets.add(
      kind,
      mapValues(each, ({ args }) => ({ args })),
    );
}

/** What it runs, and its bare flags, are named in messages about it. */
export function addServer(secrets: Secrets, name: string, entry: ServerEntry): void {
  const { command = "", args, cwd: _cwd, type: _type, transport: _transport, ...rest } = entry;
  const target = targetIn([command, ...args]);
  const isNamed = (word: string): boolean => (word === target && !word.includes("://")) || /^--?[a-z-]+$/.test(word);
  secrets.add(`mcpServers.${name}`, rest);
  secrets.add(`mcpServers.${name}.args`, args, (word) => {
    if (isNamed(word)) return keysIn(word).filter((key) => /\d/.test(key));
    // As after `docker run -e` and `--header`.
    return [word, word.replace(/^[\w-]+(=|: )/, "")].flatMap(partsOf);
  });
}

export function addEnvFiles(secrets: Secrets, root: string, folder: string, depth?: number): void {
  for (const file of envFilesAround(folder, depth)) {
    for (const [name, value] of assignmentsIn(file))
      secrets.add(`${name} in ${relative(root, file)}`, value, isOwn(name) ? keysIn : partsOf);
  }
}

/** Services, installers and probes get all of it. */
export function addShell(secrets: Secrets, variables: NodeJS.ProcessEnv): void {
  for (const [name, value = ""] of Object.entries(variables)) {
    if (SET_BY_NPM.test(name) || (COMMONPLACE.test(value) && !isSecretSetting(name))) continue;
    secrets.add(`$${name}`, value, isOwn(name) ? keysIn : partsOf);
  }
}

function isOwn(name: string): boolean {
  return OWN_VARIABLE.test(name) && !isSecretSetting(name);
}
