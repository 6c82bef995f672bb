import { copyFileSync, mkdtempSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { globSync } from "tinyglobby";
import { KitError } from "../../../system/errors.ts";
import { runProcess } from "../../../system/processes.ts";
import { step } from "../../../system/progress.ts";
import { PRELOAD_FLAG, scratchEnvironment } from "../environment.ts";
import type { InstalledRelease } from "../install/release.ts";
import { PRELOAD_VARIABLE, type PreloadOptions } from "../../../tap/node/events.ts";
import { MANIFEST } from "./manifest.ts";
import { type PluginSource, readPlugin } from "./source.ts";

/** Where in its state folder the host keeps the plugins that it installed through npm. */
export const NPM_MANIFESTS = `npm/{,projects/*/}node_modules/{,@*/}*/${MANIFEST}`;

const NETWORK_TROUBLE =
  /\b(ECONNRESET|ECONNREFUSED|ETIMEDOUT|EAI_AGAIN|ENOTFOUND|ENETUNREACH|EHOSTUNREACH|CERT_\w+|ENOSPC|E429|E5\d\d|E40[13]|UNABLE_TO_\w+|SELF_SIGNED_\w+)\b/;
const CHATTER =
  /^(Installing|Extracting|Downloading|Resolved|Linked|Also not a valid hook pack|npm warn|WARNING\b|This source is outside)|^\W*$/;

/** A folder as it is; a package as `openclaw plugins install` leaves it, since that refuses some that npm would take. */
export async function installPlugin(
  source: PluginSource,
  host: InstalledRelease,
  scratch: string,
): Promise<PluginSource> {
  const { tarball } = source;
  if (!tarball || source.failure) return source;
  const folder = mkdtempSync(join(scratch, "install-"));
  const copy = join(folder, "plugin.tgz");
  copyFileSync(tarball, copy);

  // The host's own process may import the plugin, so it is guarded. The npm that it starts is not, and runs no scripts.
  const preload: PreloadOptions = {
    eventsFile: join(folder, "tap.jsonl"),
    kitPid: -1,
    socketFolder: folder,
    allowedHosts: [],
  };
  const env = {
    ...(await npmEnvironment()),
    ...scratchEnvironment(host, folder),
    [PRELOAD_VARIABLE]: JSON.stringify(preload),
  };
  const { installsNpmPack, installFlags } = host.traits;
  const args = [
    PRELOAD_FLAG,
    host.script,
    "plugins",
    "install",
    installsNpmPack ? `npm-pack:${copy}` : copy,
    ...installFlags,
  ];
  const name = `Installing ${source.shownAs} with ${host.facts.label}`;
  const { code, description, output } = await step(name, () =>
    runProcess({ name, file: host.node, args, cwd: folder, env }),
  );

  const state = join(folder, "home", ".openclaw");
  const installed = globSync([`extensions/*/${MANIFEST}`, NPM_MANIFESTS], {
    cwd: state,
    absolute: true,
    followSymbolicLinks: false,
  })
    .map((manifest) => readPlugin(dirname(manifest)))
    .find(({ id }) => id === source.id);
  if (code === 0 && installed) return { ...installed, shownAs: source.shownAs };
  if (code === 0 || code === null || output.lines().some((line) => NETWORK_TROUBLE.test(line))) {
    throw new KitError(`${name} ${description}, and left no plugin. Its last output:\n${output.tail()}`);
  }
  const reasons = output
    .lines()
    .filter((line) => !CHATTER.test(line))
    .slice(-6);
  return { ...source, failure: { kind: "not-installed", detail: reasons.join(" ").replaceAll(folder, "…") } };
}

/** What npm needs to reach the user's registry from a scratch home. */
export async function npmEnvironment(): Promise<NodeJS.ProcessEnv> {
  const { stdout } = await execa("npm", ["config", "list", "--json"]);
  const config = JSON.parse(stdout) as Record<string, unknown>;
  const located = ["userconfig", "globalconfig", "cache", "registry", "cafile"].flatMap((key) =>
    typeof config[key] === "string" ? [[`npm_config_${key}`, config[key]]] : [],
  );
  const inherited = Object.entries(process.env).filter(([name]) =>
    /^((https?|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE)$/i.test(name),
  );
  return Object.fromEntries([...located, ...inherited]);
}
