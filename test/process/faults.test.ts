import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { PRELOAD_VARIABLE } from "../../src/tap/node/events.ts";
import { TapReader } from "../../src/tap/node/reader.ts";
import { exceededLimitMb } from "../../src/tap/node/size.ts";
import { startServices } from "../../src/engine/services.ts";
import { answers } from "../../src/system/http.ts";
import { ownNewFolder } from "../../src/system/ownership.ts";
import { builtFile, packageRoot } from "../../src/system/package.ts";
import { acceptsConnections } from "../../src/system/ports.ts";
import { startProcess } from "../../src/system/processes.ts";

const built = (path) => pathToFileURL(builtFile(path)).href;

function newFolder() {
  const folder = ownNewFolder(join(tmpdir(), "faults-test-"));
  onTestFinished(() => folder.discard());
  return folder.path;
}

async function takePort(url) {
  const stranger = createServer((_request, response) => response.end("healthy"));
  await once(stranger.listen(Number(new URL(url).port), "127.0.0.1"), "listening");
  onTestFinished(() => void stranger.close());
}

describe("a service", () => {
  async function start(command) {
    const settings = { root: packageRoot, services: { crm: { command, health: "/health" } } };
    const services = await startServices(settings, ["crm"]);
    onTestFinished(() => services.stop());
    return { ...services, url: services.addresses.crm.url };
  }
  const server = `node -e 'http.createServer((request, response) => {
      if (request.url === "/kill") process.kill(process.pid, "SIGKILL");
      response.end(String(globalThis.requests = (globalThis.requests ?? 0) + 1));
    }).listen(process.env.PORT, process.env.HOST)'`;

  // The ways of macOS, ps and lsof, also work on Linux.
  const platforms = [...new Set([process.platform, "darwin"])];
  function actAs(platform) {
    const spy = vi.spyOn(process, "platform", "get").mockReturnValue(platform);
    onTestFinished(() => spy.mockRestore());
  }

  test.each(platforms)("whose port is taken by a stranger that looks healthy is not ready, on %s", async (platform) => {
    actAs(platform);
    const { ready, url } = await start("tail -f /dev/null");
    await takePort(url);
    await expect(ready).rejects.toThrow(
      new RegExp(`"crm", ${new URL(url).port}, is taken by .*process ${process.pid}`),
    );
  });

  test.each(platforms)(
    "that listens from a grandchild in another group is no stranger, gets no further request, and is stopped, on %s",
    async (platform) => {
      actAs(platform);
      const detach = `node -e 'child_process.spawn(process.argv[1], process.argv.slice(2), { detached: true })'`;
      const services = await start(`${detach} ${server}; true`);
      await services.ready;
      await services.assertRunning();
      expect(await (await fetch(services.url)).text()).toBe("2");
      await services.stop();
      await expect.poll(() => acceptsConnections(services.url), { timeout: 30_000 }).toBe(false);
    },
  );

  test("whose command outlives its server is gone", async () => {
    const services = await start(`${server}; tail -f /dev/null`);
    await services.ready;
    await answers(`${services.url}/kill`);
    await expect.poll(() => acceptsConnections(services.url)).toBe(false);
    await expect(services.assertRunning()).rejects.toThrow(/"crm" no longer answers at .*nothing listens/);
  });
});

describe("the tap, in a bare Node process,", () => {
  const preload = ["--import", built("tap/node/preload.js"), "--input-type=module", "-e"];
  const variables = (eventsFile) => ({
    [PRELOAD_VARIABLE]: JSON.stringify({ eventsFile, withTap: true, allowedHosts: [], writable: [tmpdir()] }),
  });
  /** Runs some code as a tool's executor. */
  function runTapped(code, eventsFile = join(newFolder(), "tap.jsonl")) {
    const script = `import { tapExecutor } from "${built("tap/node/executor.js")}";
      import { Copy } from "${built("tap/node/twins.js")}";
      import { currentWork } from "${built("tap/node/channel.js")}";
      import { runInThisContext } from "node:vm";
      setInterval(() => {}, 1000);
      tapExecutor(() => { ${code} }, "visits", new Copy({ instance: "one", plugin: "bystander" }))("call", {});
      console.log("called");`;
    const env = variables(eventsFile);
    const child = startProcess({ name: "It", file: process.execPath, args: [...preload, script], env });
    onTestFinished(() => child.stop());
    return { ...child, tap: new TapReader(eventsFile) };
  }

  test("ends it, and says why, when it cannot write", async () => {
    const { ended, output } = runTapped("", join(newFolder(), "gone/tap.jsonl"));
    expect((await ended).description).toBe("was ended by SIGKILL");
    expect(output.lines()).toEqual([expect.stringMatching(/^dispatch-probe cannot record .*ENOENT/)]);
  });

  test.each([
    ['"SIGKILL"', "SIGKILL"],
    ["9", "SIGKILL"],
    ["undefined", "SIGTERM"],
  ])("holds process.kill(process.pid, %s) against the tool", async (given, signal) => {
    const { ended, tap } = runTapped(`process.kill(process.pid, ${given})`);
    await ended;
    expect(tap.vitals().fatal).toMatchObject({
      work: { call: { tool: "visits" } },
      detail: expect.stringContaining(signal),
    });
  });

  test("holds an exit against its caller, although another plugin's error went uncaught just before", async () => {
    const { ended, tap } = runTapped(`process.on("unhandledRejection", () => {});
      currentWork.run({ instance: "other", plugin: "other" }, () => process.emit("unhandledRejection", new Error()));
      globalThis[Symbol.for("dispatch-probe.tap")].importing({ instance: "one", plugin: "bystander" }, "/one");
      runInThisContext("process.exit(2)", "/one/index.js");`);
    await ended;
    expect(tap.vitals().fatal).toMatchObject({ work: { instance: "one" }, detail: "it called process.exit(2)." });
  });

  test("does not hold a signal from outside against the tool whose listener exits", async () => {
    const child = runTapped('process.kill(process.pid, 0); process.on("SIGTERM", () => process.exit(0))');
    await child.waitUntil("called", () => child.output.lines().includes("called"), 30_000);
    process.kill(child.pid, "SIGTERM");
    await child.ended;
    expect([child.tap.vitals().signal, child.tap.vitals().fatal]).toEqual(["SIGTERM", undefined]);
  });

  test("ends it when the kit is killed and no janitor is left", async () => {
    const kit = `child_process.spawn(process.execPath, [...${JSON.stringify(preload)}, "console.log(process.pid); setTimeout(() => {}, 60_000)"],
        { detached: true, stdio: "inherit" });`;
    const child = spawn(process.execPath, ["-e", kit], { env: variables(join(newFolder(), "tap.jsonl")) });
    onTestFinished(() => void child.kill("SIGKILL"));
    await once(child.stdout, "data");

    child.kill("SIGKILL");

    // The pipe closes once the last process that shares it has ended.
    await vi.waitUntil(() => child.stdout.closed, { timeout: 20_000 });
    expect(child.signalCode).toBe("SIGKILL");
  });
});

describe("the limit on a result's size", () => {
  const fifty = "x".repeat(50_000_000);
  const circular = { text: fifty };
  circular.self = circular;
  let deep = {};
  for (let depth = 0; depth < 100_000; depth++) deep = { deep };

  test.each([
    ["50 MB as both text and details", () => ({ content: [{ text: fifty }], details: { fifty } }), undefined],
    ["a circular value", () => circular, undefined],
    ["a very deep value", () => deep, undefined],
    ["150 MB in parts", () => ({ details: { rows: [{ fifty }, { fifty }, { fifty }] } }), 128],
    ["150 MB as a bare string", () => fifty.repeat(3), 128],
    ["150 MB of binary data", () => ({ details: { file: Buffer.allocUnsafe(150_000_000) } }), 128],
  ])("%s", (_name, result, exceeded) => {
    expect(exceededLimitMb(result())).toBe(exceeded);
  });
});
