import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { checkout, newProject } from "../gateway/project.ts";

const main = join(checkout, "dist/cli/main.js");

test.each([
  [["--help"], 0],
  [["check", "./nowhere"], 2],
])("%j keeps its exit status when nothing reads its output, as behind `| head -1`", async (args, status) => {
  const run = execa(process.execPath, [main, ...args], { cwd: newProject().root, reject: false });
  run.stdout.destroy();
  run.stderr.destroy();
  expect((await run).exitCode).toBe(status);
});

test.each(["check", "drift", "init", "mutate"])("%s on Windows says at once what is supported", async (command) => {
  const project = newProject({ "windows.cjs": 'Object.defineProperty(process, "platform", { value: "win32" });' });
  const run = await project.run(process.execPath, ["--require", "./windows.cjs", main, command]);
  expect(run).toMatchObject({
    exitCode: 3,
    all: expect.stringMatching(/^dispatch-probe runs on Linux and macOS.*WSL/),
  });
});
