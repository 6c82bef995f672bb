import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { turnSizeFor } from "../src/check/rounds.ts";
import { startFakeOllama } from "../src/index.ts";
import { configFileIn, scratchEnvironment } from "../src/hosts/openclaw/environment.ts";
import type { InstalledRelease } from "../src/hosts/openclaw/install/release.ts";
import { writeJson } from "../src/system/files.ts";
import { answers, requestJson } from "../src/system/http.ts";
import { freePort } from "../src/system/free-port.ts";
import { startProcess } from "../src/system/processes.ts";
import { writePlugins } from "./plugins.ts";

const TOKEN = "token-of-the-bare-gateway";

interface Size {
  plugins: number;
  toolsEach: number;
  /** In place of the calls of `check`: this many turns of one call each, as in a suite. */
  probes?: number;
}

/** Seconds that a gateway with nothing of the kit takes to boot, and to take the calls that the kit would make. */
export async function measureBare(host: InstalledRelease, scratch: string, size: Size): Promise<number> {
  const folder = mkdtempSync(join(scratch, "bare-"));
  // Node's compile cache is in the temp folder, which on a real machine outlasts the gateway.
  const TMPDIR = join(scratch, "bare-tmp");
  mkdirSync(TMPDIR, { recursive: true });
  const env = { ...scratchEnvironment(host, folder), TMPDIR, OPENCLAW_TRAJECTORY: undefined };
  const model = await startFakeOllama({ port: 0 });
  const port = await freePort();
  writeJson(configFileIn(folder), bareConfig(folder, port, model.url, size));

  const startedAt = performance.now();
  const gateway = startProcess({ name: "The bare gateway", file: host.node, args: [host.script, "gateway"], env });
  try {
    await gateway.waitUntil("ready", () => answers(`http://127.0.0.1:${port}/readyz`), 300_000);
    const send = async (calls: string[]): Promise<void> => {
      const answer = await requestJson(`http://127.0.0.1:${port}/v1/chat/completions`, {
        headers: { authorization: `Bearer ${TOKEN}` },
        body: { model: "openclaw", messages: [{ role: "user", content: calls.join("\n") }] },
      });
      const reply = JSON.stringify(answer);
      if (reply.split("Oslo").length <= calls.length) throw new Error(`The bare gateway replied ${reply}`);
    };
    for (const atOnce of turnsOf(size)) await Promise.all(atOnce.map(send));
    const seconds = (performance.now() - startedAt) / 1000;
    // Only an orderly exit writes the compile cache.
    if (gateway.pid !== undefined) process.kill(gateway.pid, "SIGTERM");
    await gateway.ended;
    return seconds;
  } finally {
    await gateway.stop();
    await model.stop();
  }
}

/** `check` gives each tool all its parameters, then the required one alone, and then calls it in two conversations at once. */
function turnsOf({ plugins, toolsEach, probes }: Size): string[][][] {
  const tools = Array.from(
    { length: plugins * toolsEach },
    (_, index) => `p${Math.floor(index / toolsEach)}_t${index % toolsEach}`,
  );
  if (probes)
    return Array.from({ length: probes }, (_, probe) => [[`E2E_CALL ${tools[probe % tools.length]} {"city":"Oslo"}`]]);
  const size = turnSizeFor(tools.length);
  const [all, required] = ['{"city":"Oslo","days":3}', '{"city":"Oslo"}'];
  return [[all], [required], [all, all]].flatMap((conversations) =>
    Array.from({ length: Math.ceil(tools.length / size) }, (_, turn) =>
      conversations.map((args) =>
        tools.slice(turn * size, (turn + 1) * size).map((tool) => `E2E_CALL ${tool} ${args}`),
      ),
    ),
  );
}

function bareConfig(folder: string, port: number, modelUrl: string, { plugins, toolsEach }: Size): object {
  const ids = Array.from({ length: plugins }, (_, index) => `p${index}`);
  const models = [{ id: "fake", name: "fake", contextWindow: 200_000, maxTokens: 4096 }];
  return {
    gateway: {
      mode: "local",
      port,
      bind: "loopback",
      auth: { mode: "token", token: TOKEN },
      controlUi: { enabled: false },
      http: { endpoints: { chatCompletions: { enabled: true } } },
    },
    update: { checkOnStart: false },
    logging: { file: join(folder, "gateway.log") },
    models: {
      mode: "replace",
      catalogRefresh: { enabled: false },
      providers: { fake: { baseUrl: `${modelUrl}/v1`, apiKey: "x", api: "openai-completions", models } },
    },
    agents: {
      defaults: {
        model: { primary: "fake/fake" },
        workspace: join(folder, "workspace"),
        skipBootstrap: true,
        heartbeat: { every: "0m" },
      },
    },
    plugins: {
      allow: ids,
      slots: { memory: "none" },
      load: { paths: writePlugins(join(folder, "plugins"), plugins, toolsEach) },
      entries: Object.fromEntries(ids.map((id) => [id, { enabled: true }])),
    },
  };
}
