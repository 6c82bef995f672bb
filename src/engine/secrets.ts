import { dirname, resolve } from "node:path";
import { summaries } from "../wording/summaries.ts";
import { stageNames, verdicts } from "../rules/finding.ts";
import { toolNames } from "../evidence/subject.ts";
import { describeDenials } from "../evidence/denial.ts";
import { allForms } from "../evidence/forms.ts";
import { handlerLabel, type HandlerName } from "../evidence/handler.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import { keysIn } from "../evidence/secret-parts.ts";
import type { Secrets } from "../evidence/secrets.ts";
import { STAND_IN_URL } from "../evidence/stand-in.ts";
import type { Host } from "../hosts/host.ts";
import type { Plugin } from "../hosts/plugin.ts";
import type { RunContext } from "../hosts/session.ts";
import { targetIn } from "../settings/mcp.ts";
import { addEnvFiles, addServer } from "../settings/supplied.ts";
import { isObject } from "../system/values.ts";

const OWN_WORDS = ["dispatch-probe", "openclaw", "OpenClaw", "http://localhost", "http://127.0.0.1", "warning"];
const ENV_FILE_DEPTH = 3;

/** Adds the plugins' settings, and tells apart what the kit itself has put into them. */
export function addRun({ secrets, settings, pluginConfig, workspace }: RunContext, serviceUrls: string[]): void {
  secrets.publish([...OWN_WORDS, ...verdicts, ...stageNames, ...Object.keys(summaries), ...allForms, STAND_IN_URL]);
  secrets.publish([describeDenials([{ act: "connect", target: "" }])]);
  secrets.publish([
    workspace,
    settings.root,
    ...serviceUrls.map((url) => new URL(url).origin),
    ...Object.keys(settings.agents),
  ]);
  secrets.add("pluginConfig", pluginConfig);
}

/** Adds what comes with each plugin, before any of its code runs, and takes out what its files publish. */
export function addPlugins({ secrets, settings, host }: RunContext & { host: Host }, plugins: Plugin[]): void {
  for (const plugin of plugins) {
    const { schemas, server } = host.kind.valuesOf?.(plugin) ?? {};
    secrets.publish([
      plugin.id,
      plugin.shownAs,
      ...(server ? [] : [plugin.folder]),
      ...(plugin.declaredTools ?? []),
      ...publishedIn(schemas),
    ]);
    if (server) {
      addServer(secrets, plugin.id, server);
      // A server may look for one in its working folder, or beside its script.
      const cwd = resolve(server.cwd ?? settings.root);
      const script = resolve(cwd, targetIn([server.command ?? "", ...server.args]));
      for (const folder of [cwd, dirname(script)]) addEnvFiles(secrets, settings.root, folder);
    } else addEnvFiles(secrets, settings.root, plugin.folder, ENV_FILE_DEPTH);
  }
}

/**
 * Takes out the names that the plugins register. A tool's schema is built by code, which may put a setting into it, so
 * it publishes nothing but arguments.
 */
export function publishRegistered(secrets: Secrets, plugins: PluginEvidence[]): void {
  const offered = new Set(plugins.flatMap(({ registration }) => publishedIn(registration?.tools)));
  const known = secrets.list();
  const args = known.filter(({ value, source }) => offered.has(value) && /^(tools|triggers)\./.test(source));
  // A webhook's route is often guarded by nothing but a key in its path.
  const holdsKey = ({ kind, name }: HandlerName): boolean =>
    kind === "route" && known.some(({ value }) => name.includes(value) && keysIn(value).length > 0);
  const handlers = plugins.flatMap((plugin) => plugin.handlers ?? []).filter((handler) => !holdsKey(handler));
  secrets.publish([
    ...plugins.flatMap((plugin) => [plugin.id, ...toolNames(plugin)]),
    ...handlers.map(handlerLabel),
    ...args.map(({ value }) => value),
  ]);
}

function publishedIn(schema: unknown, isValue = false): string[] {
  if (typeof schema !== "object" || schema === null) return isValue ? [String(schema)] : [];
  return Object.entries(schema).flatMap(([keyword, inner]: [string, unknown]) => {
    // A setting may itself be named "default".
    if (!isValue && keyword === "properties" && isObject(inner)) return publishedIn(Object.values(inner));
    return publishedIn(inner, isValue || ["default", "enum", "const", "examples"].includes(keyword));
  });
}
