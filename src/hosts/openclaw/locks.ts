import { createHash } from "node:crypto";
import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { own } from "../../system/ownership.ts";

/** The host takes its locks here, whatever TMPDIR says, and never removes them. The user's own gateways do too. */
export const LOCK_FOLDER = `/tmp/openclaw-state-locks-${process.getuid?.()}`;

const owned = new Set<string>();

/**
 * Has the locks of the databases in a scratch home removed when the run ends. A lock's name holds a short hash of its
 * database's path, so this comes before the host opens them: a lock that is there already is somebody else's.
 */
export function ownLocks(home: string, agents: string[] = []): void {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const databases = ["state/openclaw.sqlite", ...agents.map((id) => `agents/${id}/agent/openclaw-agent.sqlite`)];
  for (const database of databases.map((path) => join(realpathSync(home), ".openclaw", path))) {
    if (owned.has(database)) continue;
    owned.add(database);
    const hash = createHash("sha256").update(database).digest("hex").slice(0, 8);
    const locks = ["gateway-lifecycle", "state-lifecycle", "state-handles"].map((kind) =>
      join(LOCK_FOLDER, `${kind}.${hash}.lock.sqlite`),
    );
    if (!locks.some((file) => existsSync(file))) for (const file of locks) own({ file });
  }
}
