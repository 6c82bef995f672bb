import { loadSettings } from "../settings/load.ts";
import { startFakeOllama } from "../hosts/index.ts";

/** The server keeps the process alive until a signal ends it. */
export async function fakeOllama(): Promise<void> {
  const { triggers, model } = await loadSettings(process.cwd());
  const { url } = await startFakeOllama({ triggers, model });
  console.log(`fake-Ollama listens on ${url}`);
}
