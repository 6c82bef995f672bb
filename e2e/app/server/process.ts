// The only file that borrows from the kit's source, to run the OpenClaw of its cache in a scratch home and leave nothing
// behind. Your app has a container or a service for this. Nothing of the kit's is loaded into the gateway.
import { join } from "node:path";
import { linkCompileCache } from "../../../src/hosts/openclaw/compile-cache.ts";
import { configFileIn, scratchEnvironment } from "../../../src/hosts/openclaw/environment.ts";
import { installRelease } from "../../../src/hosts/openclaw/install/release.ts";
import { ownLocks } from "../../../src/hosts/openclaw/locks.ts";
import { readEnvironment } from "../../../src/settings/environment.ts";
import { writeJson } from "../../../src/system/files.ts";
import { answers } from "../../../src/system/http.ts";
import { startProcess } from "../../../src/system/processes.ts";

export { freePort } from "../../../src/system/free-port.ts";
export { ownNewFolder } from "../../../src/system/ownership.ts";

/** Resolves once the gateway is ready. It and the app end together. */
export async function startGateway(folder: string, port: number, config: object): Promise<void> {
  const release = await installRelease(undefined, readEnvironment(process.cwd()));
  const env = scratchEnvironment(release, folder);
  linkCompileCache(release, join(folder, "tmp"));
  writeJson(configFileIn(folder), config);
  const gateway = startProcess({ name: "The gateway", file: release.node, args: [release.script, "gateway"], env });
  void gateway.ended.then(() => gateway.assertRunning());
  await gateway.waitUntil("ready", () => answers(`http://127.0.0.1:${port}/readyz`), 300_000);
}

/** By default the gateway asks a failing model again for 90 s, and a user would wait for all of it. */
export function prepareAgent(folder: string, id: string): void {
  ownLocks(join(folder, "home"), [id]);
  const settings = { retry: { provider: { maxRetries: 0 } } };
  writeJson(join(folder, "home/.openclaw/agents", id, "agent/settings.json"), settings);
}
