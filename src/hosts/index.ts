// The list of hosts, and the only file that imports from a host's folder.
import { gptme } from "./gptme/index.ts";
import type { Host } from "./host.ts";
import { openClaw } from "./openclaw/index.ts";

export const hosts: Host[] = [openClaw, gptme];

export const defaultHost: Host = openClaw;

// What the package exports for those who run an OpenClaw gateway themselves.
export { startFakeOllama } from "./openclaw/fake-ollama.ts";
export { waitForOpenClawStable } from "./openclaw/stable.ts";
