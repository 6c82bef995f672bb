import { copyFileSync, mkdtempSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeJson, writeWhole } from "../../../system/files.ts";
import { freePort } from "../../../system/free-port.ts";
import { acceptsConnections } from "../../../system/ports.ts";
import { startProcess } from "../../../system/processes.ts";
import { isObject, type JsonObject, merge } from "../../../system/values.ts";
import { waitUntil } from "../../../system/waiting.ts";
import type { Refusal } from "../../installation.ts";
import type { RunContext } from "../../session.ts";
import { configFileIn, hostCommand, needsOfHost } from "../environment.ts";
import type { InstalledRelease } from "../install/release.ts";
import { MANIFEST } from "../plugins/manifest.ts";
import type { PluginSource } from "../plugins/source.ts";
import { validateConfig } from "../validation.ts";
import type { InstalledConfig } from "./installation.ts";
import { inScratch } from "./placeholders.ts";
import { escapeReferences, mapTexts } from "./variables.ts";

const BOOT_DEADLINE_MS = 300_000;
const LAST_LINES = 8;

/**
 * What a release has against an operator's whole config, unless it boots with it. It gets a copy whose paths
 * lead into the scratch folder, and plugins that have their manifests and no code.
 */
export async function refusalOf(
  config: InstalledConfig,
  release: InstalledRelease,
  run: RunContext,
): Promise<Refusal | undefined> {
  const folder = mkdtempSync(join(run.scratch, "config-"));
  const port = await freePort();
  const guard = { allowedHosts: [`localhost:${port}`], isDescendant: true, allowedPrograms: [] };
  writeCopy(config, folder);

  const issues = await validateConfig(release, run, { folder, guard });
  if (issues?.length === 0) return undefined;
  // A gateway migrates some old keys as it boots, so only a boot shows that they are too many for it.
  const onLoopback = ["--port", String(port), "--bind", "loopback", "--tailscale", "off"];
  const command = hostCommand(release, folder, ["gateway", "--allow-unconfigured", ...onLoopback], guard);
  const gateway = startProcess(run.confinement.confine(command, needsOfHost(release)));
  const hasDecided = async (): Promise<boolean> =>
    gateway.ending() !== undefined || acceptsConnections(`http://127.0.0.1:${port}`);
  const hasStarted =
    (await waitUntil(hasDecided, { deadlineMs: BOOT_DEADLINE_MS, intervalMs: 200 })) && !gateway.ending();
  const hasEndedOverIt =
    gateway.ending() !== undefined &&
    gateway.output.lines().some((line) => /invalid config|config.* invalid/i.test(line));
  await gateway.stop();
  if (hasStarted) return undefined;
  const named = issues?.map(({ path, message }) => `${path || "at its top"}: ${message}`);
  return { issues: named ?? gateway.output.lines(LAST_LINES), hasEndedOverIt };
}

function writeCopy({ whole, hasIncludes, plugins, missingPaths }: InstalledConfig, folder: string): void {
  const moved = mapTexts(whole, (text) => inScratch(text, join(folder, "paths"))) as JsonObject;
  const paths = [
    ...plugins.flatMap((plugin, index) => withoutCode(plugin, join(folder, "plugins", String(index)))),
    ...missingPaths,
  ];
  const logging =
    isObject(moved.logging) || moved.logging === undefined ? { logging: { file: join(folder, "gateway.log") } } : {};
  const copy = escapeReferences(merge(moved, { ...logging, plugins: { load: { paths } } }));
  const file = configFileIn(folder);
  // The host migrates no config that has an include.
  writeJson(file, hasIncludes ? { $include: "./whole.json" } : copy);
  if (hasIncludes) writeJson(join(dirname(file), "whole.json"), copy);
}

function withoutCode({ id, manifest }: PluginSource, folder: string): string[] {
  if (!manifest) return [];
  writeJson(join(folder, "package.json"), { name: id, type: "module", openclaw: { extensions: ["./index.js"] } });
  writeWhole(join(folder, "index.js"), "export default { register() {} };\n");
  copyFileSync(manifest.file, join(folder, MANIFEST));
  return [folder];
}
