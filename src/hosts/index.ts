// The list of hosts, and the only file that imports from a host's folder.
import type { Host } from "./host.ts";
import { openClaw } from "./openclaw/index.ts";

const hosts = { openclaw: openClaw } satisfies Record<string, Host>;

export const defaultHost: Host = hosts.openclaw;

// What the package exports for those who run an OpenClaw gateway themselves.
export { startFakeOllama } from "./openclaw/fake-ollama.ts";
export { waitForOpenClawStable } from "./openclaw/stable.ts";
