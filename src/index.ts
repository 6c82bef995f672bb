export { type Config, defineConfig } from "./settings/schema.ts";
export { startFakeOllama } from "./hosts/openclaw/fake-ollama.ts";
export { waitForOpenClawStable } from "./hosts/openclaw/stable.ts";
