import { execFileSync } from "node:child_process";
import { workerData } from "node:worker_threads";

execFileSync("touch", [workerData]);
