import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { builtFile } from "../../src/system/package.ts";
import { PRELOAD_VARIABLE } from "../../src/tap/node/events.ts";
import { scratchFolder } from "../unit/scratch.ts";

/** Each starts `client.cjs`, or its text as `code`, and gives what that says. */
const ways = {
  "a worker": "worker(file)",
  "a worker made from text": "worker(code, { eval: true })",
  "a worker made from text that shares the variables": "worker(code, { eval: true, env: SHARE_ENV })",
  "a worker made from text with its own variables": "worker(code, { eval: true, env: {} })",
  "a worker with its own variables": "worker(file, { env: {} })",
  "a worker with its own flags": "worker(file, { execArgv: [] })",
  "a worker with both": "worker(file, { env: {}, execArgv: [] })",
  "a child with its own variables": "run(execFile, process.execPath, [file], { env: {} })",
  "a child with its own NODE_OPTIONS":
    'run(execFile, process.execPath, [file], { env: { NODE_OPTIONS: "--no-warnings" } })',
  "a fork": "text(fork(file, { env: {}, silent: true }).stdout)",
  "a synchronous child": "execFileSync(process.execPath, [file], { env: {} })",
  "a child of a shell": "run(exec, commandLine, { env: {} })",
  "a synchronous child of a shell": "execSync(commandLine, { env: {} })",
  "a grandchild": 'run(execFile, process.execPath, ["-p", relay], { env: {} })',
  "a worker's child": 'worker(`require("worker_threads").parentPort.postMessage(${relay})`, { eval: true })',
};

const client = (ports) => `"use strict";
const attempt = (port) => new Promise((resolve) => {
  const socket = require("node:net").connect(port, "127.0.0.1", () => (socket.destroy(), resolve("reached")));
  socket.on("error", (error) => resolve(error.message.slice(0, 22)));
});
Promise.all(${JSON.stringify(ports)}.map(attempt)).then((outcomes) => {
  const { parentPort } = require("node:worker_threads");
  if (parentPort) parentPort.postMessage(outcomes.join());
  else console.log(outcomes.join());
});`;

const starter = (attempts) => `
import { exec, execFile, execFileSync, execSync, fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { SHARE_ENV, Worker } from "node:worker_threads";
import { currentWork } from "${pathToFileURL(builtFile("tap/node/channel.js")).href}";
const file = resolve("client.cjs");
const code = readFileSync(file, "utf8");
const commandLine = JSON.stringify(process.execPath) + " client.cjs";
const relay = 'String(require("child_process").execFileSync(process.execPath, ["client.cjs"], { env: {} }))';
const worker = async (...args) => (await once(new Worker(...args), "message"))[0];
const run = async (start, ...args) => (await promisify(start)(...args)).stdout;
const attempts = { ${Object.entries(attempts)
  .map(([name, start]) => `${JSON.stringify(name)}: () => ${String(start)}`)
  .join()} };
const outcomes = {};
for (const [name, attempt] of Object.entries(attempts)) {
  const outcome = process.argv[2] === "plugin" ? currentWork.run({ instance: "a", plugin: "a" }, attempt) : attempt();
  outcomes[name] = String(await outcome).trim();
}
process.stdout.write(JSON.stringify(outcomes), () => process.exit(0));`;

async function loopbackPort() {
  const server = createServer((socket) => socket.on("error", () => undefined).end());
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

async function outcomesOf(attempts, role, more = {}) {
  const [allowed, other] = [await loopbackPort(), await loopbackPort()];
  const folder = scratchFolder({
    "client.cjs": client([allowed, other]),
    "start.mjs": starter(attempts),
    "host/main.mjs": 'import "../start.mjs";',
  });
  const options = {
    eventsFile: join(folder, "events.jsonl"),
    withTap: role === "plugin",
    allowedHosts: [`127.0.0.1:${allowed}`],
    writable: [folder],
    ...more,
  };
  const env = {
    NODE_OPTIONS: `--import=${pathToFileURL(builtFile("tap/node/preload.js")).href}`,
    [PRELOAD_VARIABLE]: JSON.stringify(options),
  };
  const { stdout } = await promisify(execFile)(process.execPath, ["host/main.mjs", role], { cwd: folder, env });
  return JSON.parse(stdout);
}

test.each([
  ["a plugin in a suite", "plugin", {}],
  ["a plugin in a check", "plugin", { ordersFile: "orders.json" }],
  ["an MCP server", "server", { server: { port: 0, target: { instance: "a", plugin: "a" }, proxyVariables: {} } }],
])("whatever %s starts reaches the allowed port and no other", async (_who, role, options) => {
  expect(await outcomesOf(ways, role, options)).toEqual(
    Object.fromEntries(Object.keys(ways).map((name) => [name, "reached,dispatch-probe refused"])),
  );
});

test("a guarded child or worker keeps the variables and the options that it was given", async () => {
  const env = '{ CITY: "Oslo", NODE_OPTIONS: "--no-deprecation" }';
  const says = "[process.env.CITY, process.noDeprecation].join()";
  const attempts = {
    child: `execFileSync(process.execPath, ["-p", "${says}"], { env: ${env} })`,
    worker: `worker('require("worker_threads").parentPort.postMessage(${says})', { eval: true, env: ${env} })`,
  };
  expect(await outcomesOf(attempts, "plugin", { ordersFile: "orders.json" })).toEqual({
    child: "Oslo,true",
    worker: "Oslo,true",
  });
});
