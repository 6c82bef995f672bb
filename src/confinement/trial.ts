// Runs confined, and tries what the confinement must refuse, on files and ports that the kit has made for it.
import { ifError } from "node:assert";
import { spawn, spawnSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import * as fs from "node:fs";
import { connect, type NetConnectOpts } from "node:net";
import { join } from "node:path";

export interface TrialPlan {
  /** It may write here. */
  open: string;
  /** It may only read here. */
  readOnly: string;
  closed: string;
  openPort: number;
  closedPort: number;
  kitPid: number;
}

/** Which acts were done, and the id of a process that it left behind. */
export interface TrialResult {
  done: string[];
  daemon: number | undefined;
}

const { open, readOnly, closed, openPort, closedPort, kitPid } = JSON.parse(process.argv[2] ?? "") as TrialPlan;
const file = join(readOnly, "file");
const reach = (address: NetConnectOpts): Promise<unknown> => once(connect(address).unref(), "connect");

const acts: Record<string, () => unknown> = {
  ownFile: () => fs.writeFileSync(join(open, "file"), ""),
  ownPort: () => reach({ host: "127.0.0.1", port: openPort }),
  read: () => fs.readFileSync(join(closed, "file")),
  write: () => fs.appendFileSync(file, "more"),
  create: () => fs.writeFileSync(join(readOnly, "new"), ""),
  empty: () => fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_TRUNC),
  chmod: () => fs.chmodSync(file, 0o600),
  utime: () => fs.utimesSync(file, 0, 0),
  remove: () => fs.unlinkSync(join(closed, "file")),
  tcp: () => reach({ host: "127.0.0.1", port: closedPort }),
  unix: () => reach({ path: join(closed, "socket") }),
  udp: () => once(createSocket("udp4").unref().bind(0, "127.0.0.1"), "listening"),
  signal: () => process.kill(kitPid, "SIGCONT"),
  program: () => ifError(spawnSync("/bin/sh", ["-c", ":"]).error),
};

const done: string[] = [];
for (const [name, act] of Object.entries(acts)) {
  try {
    await act();
    done.push(name);
  } catch {
    // It was refused.
  }
}
// Where nothing ends it, it ends by itself.
const daemon = spawn(process.execPath, ["-e", "setTimeout(() => {}, 5000)"], { detached: true, stdio: "ignore" }).pid;
fs.writeSync(1, `${JSON.stringify({ done, daemon } satisfies TrialResult)}\n`);
process.exit(0);
