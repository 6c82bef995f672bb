// Fills nightly/staged with all that the images are built from. This is the only step that needs a registry.
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { byHost } from "../src/hosts/choice.ts";
import { defaultHost } from "../src/hosts/index.ts";
import { installRelease, type InstalledRelease } from "../src/hosts/openclaw/install/release.ts";
import { findPlugins } from "../src/hosts/openclaw/plugins/find.ts";
import { consentFlags } from "../src/hosts/openclaw/plugins/installer.ts";
import { MANIFEST } from "../src/hosts/openclaw/plugins/manifest.ts";
import { type PluginSource, readPlugin } from "../src/hosts/openclaw/plugins/source.ts";
import { loadSettings } from "../src/settings/load.ts";
import { writeJson } from "../src/system/files.ts";
import { ownNewFolder } from "../src/system/ownership.ts";
import { builtFile } from "../src/system/package.ts";
import { say, step } from "../src/system/progress.ts";
import { bundle } from "./bundle.ts";
import { containerConfig } from "./gateway-config.ts";
import { checkout, CREDENTIALS, mocks, staged } from "./layout.ts";

// The settings read these, so the image gets references and no secret.
for (const name of CREDENTIALS) process.env[name] = `\${${name}}`;
const settings = await loadSettings(checkout);
const host = await installRelease(settings.environment.OPENCLAW_VERSION, settings.environment);
const plugins = byHost(checkout, settings.plugins).flatMap(({ host: owner, patterns }) =>
  owner === defaultHost ? findPlugins(checkout, patterns) : [],
);

rmSync(staged, { recursive: true, force: true });
await step("Staging the images", async () => {
  await stageServers(contextOf("servers"));
  await stageGateway(contextOf("gateway"), host);
});
say(`Staged ${host.facts.label} with ${plugins.length} plugins. Next: npm run test:nightly`);

function contextOf(image: string): string {
  const folder = join(staged, image);
  mkdirSync(folder, { recursive: true });
  copyFileSync(join(checkout, `nightly/images/${image}.Dockerfile`), join(folder, "Dockerfile"));
  copyFileSync(join(checkout, "nightly/images/healthy.sh"), join(folder, "healthy.sh"));
  return folder;
}

async function stageServers(context: string): Promise<void> {
  for (const [name, entry] of Object.entries({ ...mocks, model: "e2e/shared/fake-ollama/main.ts" }))
    await bundle(join(checkout, entry), join(context, `${name}.mjs`));
}

async function stageGateway(context: string, { script }: InstalledRelease): Promise<void> {
  // One archive, because Docker takes minutes over the host's 40,000 files one by one.
  await execa("tar", ["-cf", join(context, "host.tar"), "-C", resolve(script, "../../.."), "node_modules"]);
  writeJson(join(context, "openclaw.json"), containerConfig(host, settings, plugins));

  const packages = join(context, "packages");
  const flags = await consentFlags(host, ownNewFolder().path);
  const commands: string[] = [];
  for (const plugin of [readPlugin(builtFile("recorder")), ...plugins]) {
    const tarball = await pack(plugin, packages);
    commands.push(`openclaw plugins install /opt/packages/${tarball} ${flags.join(" ")}\n`);
  }
  writeFileSync(join(packages, "install.sh"), commands.join(""));
}

/** The host installs only built JavaScript. Gives the tarball's name. */
async function pack({ id, folder, entries, packageJson }: PluginSource, into: string): Promise<string> {
  const built = join(into, id);
  const extensions = entries.map((entry) => `./${entry.replace(/\.\w+$/, "")}.js`);
  for (const [index, entry] of entries.entries())
    await bundle(join(folder, entry), join(built, extensions[index] ?? ""));
  copyFileSync(join(folder, MANIFEST), join(built, MANIFEST));
  const bare = { name: id, version: "0.0.0", ...packageJson, type: "module", dependencies: undefined };
  writeJson(join(built, "package.json"), { ...bare, openclaw: { extensions } });
  const { stdout } = await execa("npm", ["pack", "--silent", "--pack-destination", into], { cwd: built });
  rmSync(built, { recursive: true });
  return stdout.trim();
}
