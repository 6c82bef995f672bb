// Puts the guards on this thread, once however it is loaded. It awaits nothing, so that `--require` can load it too.
import { options } from "./channel.ts";
import { guardNetwork } from "./guard.ts";
import { guardPrograms } from "./programs.ts";
import { reportRefusedFiles } from "./refused-files.ts";
import { guardWorkers } from "./workers.ts";

/** They download a server and then start it. */
const isLauncher = /(^|\/)(npx|npm|pnpm|pnpx|yarn)(-cli)?(\.[cm]?js)?$/.test(process.argv[1] ?? "");

if (options && !(options.isServer && isLauncher)) {
  guardNetwork(options);
  reportRefusedFiles();
  guardPrograms();
  guardWorkers();
}
