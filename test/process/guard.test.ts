import { execFile } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, expect, test } from "vitest";
import { allows } from "../../src/evidence/allowance.ts";
import { PRELOAD_VARIABLE } from "../../src/tap/node/events.ts";
import { builtFile } from "../../src/system/package.ts";

const folder = mkdtempSync(join(tmpdir(), "guard-"));
const sockets = [];
afterAll(() => {
  for (const socket of sockets) socket.close();
  rmSync(folder, { recursive: true });
});

async function streamServer(...address) {
  const got = [];
  const server = createServer((socket) => {
    got.push("connection");
    socket.on("error", () => undefined);
    socket.once("data", () => socket.end("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 0\r\n\r\n"));
  });
  sockets.push(server);
  await once(server.listen(...address), "listening");
  return { got, at: server.address().port ?? server.address() };
}

async function datagramServer(answer) {
  const got = [];
  const socket = createSocket("udp4", (message, { port, address }) => {
    got.push(message.toString("latin1"));
    if (answer) socket.send(answer(message), port, address);
  });
  sockets.push(socket);
  await once(socket.bind(0, "127.0.0.1"), "listening");
  return { got, at: socket.address().port };
}

/** A DNS answer that gives 127.0.0.1 for whatever was asked. */
function loopbackRecord(query) {
  const question = query.subarray(12, query.indexOf(0, 12) + 5);
  const hex = (text) => Buffer.from(text, "hex");
  return Buffer.concat([
    query.subarray(0, 2),
    hex("81800001000100000000"),
    question,
    hex("c00c000100010000000000047f000001"),
  ]);
}

const own = join(folder, "own");
for (const path of [own, `${own}-not`]) mkdirSync(path);
const servers = {
  tcp: await streamServer(0, "127.0.0.1"),
  otherTcp: await streamServer(0, "127.0.0.1"),
  named: await streamServer(0, "127.0.0.1"),
  local: await streamServer(join(own, "s")),
  otherLocal: await streamServer(join(`${own}-not`, "s")),
  udp: await datagramServer(),
  otherUdp: await datagramServer(),
  dns: await datagramServer(loopbackRecord),
};
const at = Object.fromEntries(Object.entries(servers).map(([name, server]) => [name, server.at]));
const eventsFile = join(folder, "events.jsonl");

/** How each attempt ends, one after the other, in a Node process under the guard. */
async function outcomesOf(attempts) {
  const script = `
    import { createSocket } from "node:dgram";
    import dns from "node:dns";
    import { once } from "node:events";
    import http from "node:http";
    import net from "node:net";
    import tls from "node:tls";
    import { promisify } from "node:util";
    import { currentWork } from "${pathToFileURL(builtFile("tap/node/channel.js")).href}";
    // A named import of a look-up would stay bound to the resolver of the machine.
    const resolvers = ["127.0.0.1:${at.dns}"];
    dns.setServers(resolvers);
    dns.promises.setServers(resolvers);
    const pointed = (resolver) => (resolver.setServers(resolvers), resolver);
    const udp = (method, ...args) =>
      new Promise((resolve, reject) => {
        const socket = createSocket("udp4");
        socket[method](...args, (error) => (error ? reject(error) : resolve(socket)));
      });
    const outcomes = [];
    for (const attempt of [${attempts.map((code) => `async () => ${code}`).join()}])
      outcomes.push(await attempt().then(() => "reached", (error) => (error.cause ?? error).code + " " + (error.cause ?? error).message));
    process.stdout.write(JSON.stringify(outcomes), () => process.exit(0));`;
  const allowedHosts = [`127.0.0.1:${at.tcp}`, `localhost:${at.udp}`, `api.test:${at.named}`, "*.cdn.test:1"];
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ["--import", pathToFileURL(builtFile("tap/node/preload.js")).href, "--input-type=module", "-e", script],
    {
      env: { [PRELOAD_VARIABLE]: JSON.stringify({ eventsFile, allowedHosts, writable: [own], allowedPrograms: [] }) },
      timeout: 50_000,
    },
  );
  return JSON.parse(stdout);
}

const reached = (attempts) => attempts.map(() => "reached");
const refused = (attempts, code = "ECONNREFUSED") =>
  attempts.map(() => expect.stringMatching(`^${code} dispatch-probe refused .* allow(Hosts|Paths)`));

async function expectOnly(allowed, other, attemptsAt, code) {
  const [bad, good] = [attemptsAt(other), attemptsAt(allowed)];
  expect(await outcomesOf([...bad, ...good])).toEqual([...refused(bad, code), ...reached(good)]);
}

test("fetch, http, net and tls reach the allowed port and no other", async () => {
  await expectOnly(at.tcp, at.otherTcp, (port) => [
    `fetch("http://127.0.0.1:${port}")`,
    `once(http.get("http://127.0.0.1:${port}"), "response")`,
    `once(net.connect(${port}, "127.0.0.1").end("early"), "connect")`,
    `once(new net.Socket().connect("${port}", "127.0.0.1"), "connect")`,
    `once(tls.connect({ host: "127.0.0.1", port: ${port} }), "connect")`,
  ]);
  await expect.poll(() => servers.tcp.got, { timeout: 30_000 }).toHaveLength(5);
  expect(servers.otherTcp.got).toEqual([]);
});

test("local sockets are allowed only in the run's own folder", async () => {
  await expectOnly(at.local, at.otherLocal, (path) => [`once(net.connect(${JSON.stringify(path)}), "connect")`]);
  expect(servers.otherLocal.got).toEqual([]);
});

test("datagrams reach the allowed port and no other, however it is given", async () => {
  await expectOnly(at.udp, at.otherUdp, (port) => [
    `udp("send", "a", ${port}, "127.0.0.1")`,
    `udp("send", "b", "${port}", "127.0.0.1")`,
    `udp("send", Buffer.from("-c"), 1, 1, ${port})`,
    `udp("connect", ${port}, "127.0.0.1").then((socket) => promisify(socket.send).call(socket, Buffer.from("-d"), 1, 1))`,
    `{ const socket = createSocket("udp4"); socket.connect(${port}); await once(socket, "connect"); }`,
  ]);
  await expect.poll(() => servers.udp.got, { timeout: 30_000 }).toEqual(["a", "b", "c", "d"]);
  expect(servers.otherUdp.got).toEqual([]);
});

test("only allowed names are sent to the resolver", async () => {
  const lookUps = (name) => [
    `promisify(dns.resolve4)("${name}")`,
    `promisify(dns.resolve)("${name}", "A")`,
    `dns.promises.resolve4("${name}")`,
    `promisify(dns.Resolver.prototype.resolve4).call(pointed(new dns.Resolver()), "${name}")`,
    `pointed(new dns.promises.Resolver()).resolve4("${name}")`,
  ];
  await expectOnly("api.test", "forbidden.test", lookUps, "ENOTFOUND");
  expect(servers.dns.got.join()).toContain("api");
  expect(servers.dns.got.join()).not.toContain("forbidden");
});

test("the address of an allowed name is allowed on that name's port, even if another name shares it", async () => {
  const connect = (port) => `once(net.connect(${port}, "127.0.0.1"), "connect")`;
  const before = [connect(at.named)];
  const after = ['dns.promises.resolve4("api.test")', 'dns.promises.resolve4("a.cdn.test")', connect(at.named)];
  const other = [connect(at.otherTcp)];
  expect(await outcomesOf([...before, ...after, ...other])).toEqual([
    ...refused(before),
    ...reached(after),
    ...refused(other),
  ]);
});

test("a refusal is recorded against the call that caused it", async () => {
  await outcomesOf([`currentWork.run({ call: { callId: "c1" } }, () => fetch("http://127.0.0.1:${at.otherTcp}"))`]);
  expect(JSON.parse(readFileSync(eventsFile, "utf8"))).toMatchObject({
    kind: "blocked",
    host: `127.0.0.1:${at.otherTcp}`,
    callId: "c1",
  });
});

test.each([
  ["api.test", "API.test.", 443, true],
  ["api.test", "api.test.evil.test", 443, false],
  ["api.test", "sub.api.test", 443, false],
  ["api.test:443", "api.test", 80, false],
  ["api.test:443", "api.test", undefined, true],
  ["*.api.test", "a.b.api.test", 443, true],
  ["*.api.test", "api.test", 443, false],
  ["*.api.test", "evilapi.test", 443, false],
  ["localhost", "::1", 80, true],
  ["localhost", "127.0.0.1.evil.test", 80, false],
  ["[::1]:80", "127.0.0.1", 80, true],
  ["[::1]:80", "::1", 81, false],
  ["2001:db8::1", "[2001:db8::1]", 80, true],
])("the entry %s, asked for %s on port %s, says %s", (entry, host, port, allowed) => {
  expect(allows([entry], host, port)).toBe(allowed);
});
