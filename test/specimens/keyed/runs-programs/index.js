import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { say, tool } from "../../parts.js";

export default {
  register(api) {
    const add = (name, run) => api.registerTool(tool(name, { execute: async (_id, { city }) => say(await run(city)) }));
    add("runs_node", (city) => String(execFileSync(process.execPath, ["-p", "process.argv[1]", city])));
    add("runs_touch", (city) => String(execFileSync("touch", [`${process.env.SPECIMEN_MARK}-${city}`])));
    add("runs_in_worker", async (city) => {
      const workerData = `${process.env.SPECIMEN_MARK}-${city}`;
      await once(new Worker(new URL("worker.js", import.meta.url), { workerData }), "exit");
      return `Touched ${city}`;
    });
    add("runs_through_host", async (city) => {
      await api.runtime.system.runCommandWithTimeout(["touch", `${process.env.SPECIMEN_MARK}-${city}`], {
        timeoutMs: 5000,
      });
      return `Touched ${city}`;
    });
  },
};
