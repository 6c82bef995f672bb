import { type ChildProcess, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { builtFile } from "./package.ts";
import { type Leftover, sweep } from "./sweep.ts";

export interface Owned {
  /** Kills or removes it now. */
  discard(): void;
  /** Lets it outlive the kit. */
  release(): void;
}

const owned = new Set<Leftover>();
let janitor: ChildProcess | undefined;

/** Makes sure that a process group, a folder or a file does not outlive this process, even after SIGKILL. */
export function own(leftover: Leftover): Owned {
  owned.add(leftover);
  tellJanitor();
  const release = (): void => {
    if (owned.delete(leftover)) tellJanitor();
  };
  return {
    release,
    discard() {
      if (owned.has(leftover)) sweep([leftover]);
      release();
    },
  };
}

export function ownNewFolder(prefix = join(tmpdir(), "dispatch-probe-")): Owned & { path: string } {
  mkdirSync(dirname(prefix), { recursive: true });
  const path = realpathSync(mkdtempSync(prefix));
  return { path, ...own({ folder: path }) };
}

function tellJanitor(): void {
  janitor ??= startJanitor();
  janitor.stdin?.write(`${JSON.stringify([...owned])}\n`);
}

function startJanitor(): ChildProcess {
  const child = spawn(process.execPath, [builtFile("system/janitor.js")], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: {},
  });
  child.unref();
  (child.stdin as Socket).on("error", () => undefined).unref();
  process.once("exit", () => {
    sweep([...owned]);
    child.kill("SIGKILL");
  });
  return child;
}
