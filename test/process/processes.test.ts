import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { Output } from "../../src/system/output.ts";
import { ownNewFolder } from "../../src/system/ownership.ts";
import { builtFile } from "../../src/system/package.ts";
import { runOrFail, runProcess, startProcess } from "../../src/system/processes.ts";

const patiently = { timeout: 30_000 };
const shell = (script) => ({ name: "The job", file: script, shell: true });
/** A process that nobody has reaped yet has ended too. */
const isRunning = (pid) => /^\s*[^\sZ]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)]).stdout.toString());

const owner = `
  import { ownNewFolder } from "${pathToFileURL(builtFile("system/ownership.js")).href}";
  import { startProcess } from "${pathToFileURL(builtFile("system/processes.js")).href}";
  const folder = ownNewFolder(process.argv[1]).path;
  const job = startProcess({ name: "The job", file: "touch file; tail -f file & echo $!; wait", shell: true, cwd: folder });
  await job.waitUntil("started", () => job.output.lines().length > 0, 50_000);
  console.log(JSON.stringify({ folder, pids: [job.pid, Number(job.output.lines()[0])] }));
  process.stdin.on("end", () => process.exit(0)).resume();`;

test.each(["a normal exit", "SIGINT", "SIGTERM", "SIGKILL"])("after %s no process or folder is left", async (end) => {
  const child = spawn(process.execPath, ["--input-type=module", "-e", owner, join(tmpdir(), "owner test ")], {
    detached: true,
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const { folder, pids } = JSON.parse((await once(createInterface({ input: child.stdout }), "line"))[0]);
  const left = () => [...pids.filter(isRunning), ...[folder].filter(existsSync)];
  expect(left()).toHaveLength(3);

  // A terminal signals the whole group.
  if (end.startsWith("SIG")) process.kill(-child.pid!, end);
  else child.stdin.end();
  await expect.poll(left, patiently).toEqual([]);
});

test("a kit that dies while it tells the janitor still has its folder removed", () => {
  const folder = ownNewFolder(join(tmpdir(), "janitor-test-"));
  onTestFinished(() => folder.discard());
  const input = `${JSON.stringify([{ folder: folder.path }])}\n[{"fol`;
  spawnSync(process.execPath, [builtFile("system/janitor.js")], { input });
  expect(existsSync(folder.path)).toBe(false);
});

test("a folder that cannot be removed does not keep the others", () => {
  const folder = ownNewFolder(join(tmpdir(), "janitor-test-"));
  onTestFinished(() => folder.discard());
  const input = JSON.stringify([{ folder: join(folder.path, "x".repeat(300)) }, { folder: folder.path }]);
  spawnSync(process.execPath, [builtFile("system/janitor.js")], { input });
  expect(existsSync(folder.path)).toBe(false);
});

test("what a process leaves running ends with it", async () => {
  const [pid] = (await runOrFail(shell("tail -f /dev/null & echo $!"))).lines();
  expect(pid).toMatch(/^\d+$/);
  await expect.poll(() => isRunning(pid), patiently).toBe(false);
});

test("waiting for a process that has exited fails with its status and last words", async () => {
  const job = startProcess(shell("printf 'bad config' >&2; exit 78"));
  await expect(job.waitUntil("ready", () => false, 600_000)).rejects.toThrow(
    "The job exited with status 78. Its last output:\n  bad config",
  );
});

test("a program that does not exist is named", async () => {
  await expect(runOrFail({ name: "The job", file: "/no/such/program" })).rejects.toThrow(
    /could not be started.*\/no\/such\/program/,
  );
});

test("a command that overruns is stopped, and said to have overrun", async () => {
  expect(await runProcess(shell("tail -f /dev/null"), 100)).toMatchObject({
    code: null,
    description: "did not end within 0.1 s",
  });
});

test("output stays bounded under a flood, and keeps the notable line and the end", async () => {
  const output = new Output(/plugin/);
  const stream = new PassThrough();
  output.follow(stream);
  stream.write("\u001B[31mplugin failed\u001B[0m\r\n");
  stream.write("noise\n".repeat(20_000));
  for (let chunk = 0; chunk < 200; chunk++) stream.write("x".repeat(65_536));
  const end = Buffer.from("\nthe end é");
  stream.write(end.subarray(0, -1));
  await once(stream.end(end.subarray(-1)), "end");

  expect(output.lines(Infinity).length).toBeLessThanOrEqual(2000);
  expect(output.lines(2)).toEqual(["x".repeat(2000), "the end é"]);
  expect([...output.notable]).toEqual(["plugin failed"]);
});
