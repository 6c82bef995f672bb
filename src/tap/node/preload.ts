// Node loads this before the gateway, and before each of its workers and Node children.
import { isMainThread } from "node:worker_threads";
import { options, report } from "./channel.ts";
import { guardNetwork } from "./guard.ts";

/** They download a server and then start it. */
const isLauncher = /(^|\/)(npx|npm|pnpm|pnpx|yarn)(-cli)?(\.[cm]?js)?$/.test(process.argv[1] ?? "");

if (options && !(options.isServer && isLauncher)) {
  if (options.isServer) report({ kind: "guarded" });
  guardNetwork(options);
  if (isMainThread && process.ppid === options.kitPid) await (await import("./tap.ts")).installTap();
  else if (options.onlyNode) (await import("./programs.ts")).guardPrograms();
}
