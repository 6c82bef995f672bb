export { startFakeOllama, waitForOpenClawStable } from "./hosts/index.ts";
export { type Config, defineConfig } from "./settings/schema.ts";
export type { App } from "./settings/app.ts";
