import { createHash } from "node:crypto";
import { existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { LOCK_FOLDER } from "../../src/hosts/openclaw/locks.ts";
import { builtFile } from "../../src/system/package.ts";
import { newProject } from "../gateway/project.ts";

test.each(["process.exit()", 'process.kill(process.pid, "SIGKILL")'])(
  "after %s, the run's locks are gone, and those of other gateways stay",
  async (ending) => {
    const project = newProject();
    const lockOf = (database) => {
      const hash = createHash("sha256").update(join(realpathSync(project.root), database));
      return join(LOCK_FOLDER, `state-handles.${hash.digest("hex").slice(0, 8)}.lock.sqlite`);
    };
    const ours = ["state/openclaw", "agents/a/agent/openclaw-agent"].map((name) =>
      lockOf(`home/.openclaw/${name}.sqlite`),
    );
    const sameHash = lockOf("home/.openclaw/agents/b/agent/openclaw-agent.sqlite");
    const another = lockOf("other/.openclaw/state/openclaw.sqlite");
    onTestFinished(() => [...ours, sameHash, another].forEach((file) => rmSync(file, { force: true })));
    mkdirSync(LOCK_FOLDER, { recursive: true, mode: 0o700 });
    writeFileSync(sameHash, "");
    project.write(
      "run.mjs",
      `import { writeFileSync } from "node:fs";
      import { ownLocks } from ${JSON.stringify(pathToFileURL(builtFile("hosts/openclaw/locks.js")).href)};
      ownLocks("home", ["a", "b"]);
      for (const file of ${JSON.stringify([...ours, another])}) writeFileSync(file, "");
      ${ending};`,
    );

    await project.run(process.execPath, ["run.mjs"]);

    await expect.poll(() => ours.filter((file) => existsSync(file)), { timeout: 30_000 }).toEqual([]);
    expect([existsSync(sameHash), existsSync(another)]).toEqual([true, true]);
  },
);
