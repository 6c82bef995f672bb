import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";
import { checkout, newProject } from "../gateway/project.ts";

// In a process of its own, since a copy that spins cannot be timed out from within.
test("a file that shrinks while it is copied does not hold the copy up", async () => {
  const project = newProject({
    "plugin/index.js": "",
    "saves.cjs": `const fs = require("node:fs");
      const file = fs.openSync("plugin/index.js", "r+");
      const size = 30_000_000;
      fs.writeSync(file, Buffer.alloc(size, 1));
      require("node:worker_threads").parentPort.postMessage("written");
      for (let left = size; left > 0; left -= 100) fs.ftruncateSync(file, left);`,
    "copies.mjs": `import { once } from "node:events";
      import { resolve } from "node:path";
      import { Worker } from "node:worker_threads";
      import { mirror } from "${pathToFileURL(join(checkout, "dist/hosts/openclaw/plugins/mirror.js")).href}";
      await once(new Worker("./saves.cjs"), "message");
      for (const copy of ["1", "2", "3"]) mirror(resolve("plugin"), resolve("copies", copy));
      process.exit(0);`,
  });
  const copying = execa(process.execPath, ["copies.mjs"], { cwd: project.root, timeout: 20_000, reject: false });
  expect(await copying).toMatchObject({ timedOut: false, exitCode: 0 });
});
