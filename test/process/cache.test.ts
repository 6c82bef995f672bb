import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { cached, findCached } from "../../src/system/cache.ts";
import { builtFile } from "../../src/system/package.ts";

let cache;
beforeEach(() => {
  cache = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "cache test ")));
  return () => fs.rmSync(cache, { recursive: true });
});

const building = (content) => async (folder) => fs.writeFileSync(join(folder, "main.js"), content);
const contentOf = (folder) => fs.readFileSync(join(folder, "main.js"), "utf8");
const INVENTORY = "dispatch-probe-inventory.json";

test("an entry is built once", async () => {
  const folder = await cached(cache, "host", building("first"));
  expect(await cached(cache, "host", building("second"))).toBe(folder);
  expect(contentOf(folder)).toBe("first");
});

test("a build that fails leaves nothing", async () => {
  await expect(cached(cache, "host", () => Promise.reject(new Error("no registry")))).rejects.toThrow("no registry");
  expect(fs.readdirSync(cache)).toEqual([]);
});

test("a build that is killed is never seen, and its files go", async () => {
  const script = `
    import { writeFileSync } from "node:fs";
    import { cached } from "${pathToFileURL(builtFile("system/cache.js")).href}";
    await cached(process.argv[1], "host", async (folder) => {
      writeFileSync(folder + "/main.js", "half");
      console.log("building");
      await new Promise(() => process.stdin.resume());
    });`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", script, cache]);
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data");
  expect(fs.readdirSync(cache)).toHaveLength(1);
  expect(findCached(cache, "host")).toBeUndefined();

  child.kill("SIGKILL");
  await expect.poll(() => fs.readdirSync(cache), { timeout: 30_000 }).toEqual([]);
  expect(contentOf(await cached(cache, "host", building("whole")))).toBe("whole");
});

test("of two builds at once the first to finish serves both", async () => {
  let quick;
  const slow = await cached(cache, "host", async (folder) => {
    await building("slow")(folder);
    quick = await cached(cache, "host", building("quick"));
  });
  expect(slow).toBe(quick);
  expect(contentOf(slow)).toBe("quick");
  expect(fs.readdirSync(cache)).toHaveLength(2);
});

test.each([
  ["a missing file", (folder) => fs.rmSync(join(folder, "main.js"))],
  ["a file cut short", (folder) => fs.truncateSync(join(folder, "main.js"), 1)],
  [
    "other bytes of the same length",
    (folder) => {
      fs.writeFileSync(join(folder, "main.js"), "\0".repeat("first".length));
      fs.utimesSync(join(folder, "main.js"), 1, 1);
    },
  ],
  ["an inventory cut short", (folder) => fs.truncateSync(join(folder, INVENTORY), 5)],
  ["an inventory of another shape", (folder) => fs.writeFileSync(join(folder, INVENTORY), "[1]")],
  ["no folder", (folder) => fs.rmSync(folder, { recursive: true })],
])("an entry with %s is made again, and the user is told", async (_damage, damage) => {
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => stderr.mockRestore());
  damage(await cached(cache, "host", building("first")));
  expect(contentOf(await cached(cache, "host", building("second")))).toBe("second");
  expect(stderr).toHaveBeenCalledWith(expect.stringContaining("The cached host is damaged"));
  expect(fs.readdirSync(cache)).toHaveLength(2);
});

test("an entry whose files only have new times is kept", async () => {
  const folder = await cached(cache, "host", building("first"));
  fs.utimesSync(join(folder, "main.js"), 1, 1);
  expect(findCached(cache, "host")).toBe(folder);
});

test("runs that meet a damaged entry at once all get the same whole one", async () => {
  fs.rmSync(join(await cached(cache, "host", building("first")), "main.js"));
  const script = `
    import { once } from "node:events";
    import { writeFileSync } from "node:fs";
    import { cached } from "${pathToFileURL(builtFile("system/cache.js")).href}";
    console.log(await cached(process.argv[1], "host", async (folder) => {
      console.log("building");
      await once(process.stdin.resume(), "end");
      writeFileSync(folder + "/main.js", "whole");
    }));`;
  const runs = [1, 2, 3].map(() => spawn(process.execPath, ["--input-type=module", "-e", script, cache]));
  onTestFinished(() => runs.forEach((run) => run.kill("SIGKILL")));
  await Promise.all(runs.map((run) => once(run.stdout, "data")));

  const folders = await Promise.all(runs.map(async (run) => (run.stdin.end(), (await text(run.stdout)).trim())));

  expect(new Set(folders)).toEqual(new Set([findCached(cache, "host")]));
  expect(contentOf(folders[0])).toBe("whole");
  expect(fs.readdirSync(cache)).toHaveLength(2);
});

test("a cache that was restored with copies for links still works", async () => {
  const folder = await cached(cache, "host", building("first"));
  fs.unlinkSync(join(cache, "host"));
  fs.cpSync(folder, join(cache, "host"), { recursive: true });
  expect(contentOf(await cached(cache, "host", building("second")))).toBe("second");
});

test("a user's folder with an entry's name is named, and kept", async () => {
  fs.mkdirSync(join(cache, "host"));
  await building("mine")(join(cache, "host"));
  await expect(cached(cache, "host", building("new"))).rejects.toThrow(`${join(cache, "host")} is in the way`);
  expect(contentOf(join(cache, "host"))).toBe("mine");
});

test("a cache that cannot be written names the variable that moves it", async () => {
  fs.writeFileSync(join(cache, "file"), "");
  await expect(cached(join(cache, "file"), "host", building(""))).rejects.toThrow("DISPATCH_PROBE_CACHE");
});
