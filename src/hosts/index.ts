// The list of hosts, and the only file that imports from a host's folder.
import { agents } from "./agents/index.ts";
import { gptme } from "./gptme/index.ts";
import type { Host } from "./host.ts";
import { openClaw } from "./openclaw/index.ts";

export const hosts: Host[] = [openClaw, gptme, ...agents];

/** Those that take MCP servers. */
export const serverHosts: Host[] = [openClaw, ...agents];

export const defaultHost: Host = openClaw;

// What the package exports for those who run an OpenClaw gateway themselves.
export { startFakeOllama } from "./openclaw/fake-ollama.ts";
export { waitForOpenClawStable } from "./openclaw/stable.ts";
