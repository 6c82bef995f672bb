// Usage: stdio.js <specimen>. It stays up when its input closes, as careless servers do.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { sealedServers } from "./sealed.js";
import { respond, servers } from "./servers.js";

const [name] = process.argv.slice(2);
const server = servers[name] ?? sealedServers[name];
const { frame = (json) => `${json}\n` } = server;
if (process.env.TRACES) appendFileSync(`${process.env.TRACES}/starts`, `${name}\n`);
if (server.fails) throw new Error(server.fails);
if (server.needs && !process.env[server.needs]) throw new Error(`${server.needs} is not set.`);
process.stdout.write(server.banner ?? "");
setInterval(() => {}, 1000);

for await (const line of createInterface({ input: process.stdin }))
  void respond(server, JSON.parse(line)).then(
    (response) => response && process.stdout.write(frame(JSON.stringify(response))),
  );
