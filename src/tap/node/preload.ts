// Node loads this before a gateway or an MCP server, and before each of their workers and Node children.
import { isMainThread } from "node:worker_threads";
import { options } from "./channel.ts";
import { PRELOAD_VARIABLE } from "./events.ts";
// oxlint-disable-next-line import/no-unassigned-import
import "./guards.ts";

if (options?.server && isMainThread) await (await import("./mcp.ts")).tapServer(options.server);
if (options?.withTap && isMainThread) {
  delete options.withTap;
  process.env[PRELOAD_VARIABLE] = JSON.stringify(options);
  await (await import("./tap.ts")).installTap();
}
