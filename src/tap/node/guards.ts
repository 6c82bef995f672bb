// Puts the guards on this thread, once however it is loaded. It awaits nothing, so that `--require` can load it too.
import { options } from "./channel.ts";
import { watchFiles } from "./files.ts";
import { guardNetwork } from "./guard.ts";
import { guardPrograms } from "./programs.ts";
import { guardWorkers } from "./workers.ts";

if (options) {
  guardNetwork(options);
  watchFiles();
  guardPrograms();
  guardWorkers();
}
