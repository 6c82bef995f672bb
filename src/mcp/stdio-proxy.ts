import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { eachLine } from "../system/lines.ts";
import { builtFile } from "../system/package.ts";
import type { StartedProcess } from "../system/processes.ts";
import { isObject, jsonIn } from "../system/values.ts";
import { noiseBefore } from "./listing.ts";
import type { Peer, Proxy, Witness } from "./witness.ts";
import { lastWordsOf, startServer } from "./server-process.ts";
import type { ServerSetup } from "./setup.ts";
import type { ServerTap } from "./tap.ts";

/** Each time that the host starts the shim, the kit starts the server, and so can end it whatever becomes of the host. */
export async function proxyStdio(
  setup: ServerSetup,
  tap: ServerTap,
  witness: Witness,
  mayStart: () => boolean,
): Promise<Proxy> {
  const token = randomUUID();
  const running = new Map<Socket, StartedProcess>();

  const join = (host: Socket, env: NodeJS.ProcessEnv): ((line: string) => void) => {
    const server = startServer(setup, env, tap);
    const end = (): void => (running.delete(host), void server.stop());
    const peer: Peer = { end };
    let isSettled = false;
    const settle = (): void => {
      if (!isSettled) proxy.settledStarts = (proxy.settledStarts ?? 0) + 1;
      isSettled = true;
    };
    running.set(host, server);
    proxy.withheldVariables = Object.keys(setup.entry.env).filter((name) => !(name in env));
    const passBack = async (line: string): Promise<void> => {
      const message = jsonIn(line);
      const replacement = await witness.response(message, peer);
      const noise = noiseBefore(line);
      host.write(`${replacement ? JSON.stringify(replacement) : line}\n`);
      if (noise) witness.garbled(noise.text, noise.message);
      if (isObject(message) && "result" in message) settle();
    };
    void Promise.all([eachLine(server.child.stdout, passBack), server.ended]).then(() => {
      const ending = lastWordsOf(server);
      const endedCall = witness.lost((passage) => passage.peer === peer, ending);
      if (running.delete(host)) {
        proxy.trouble = ending;
        if (!endedCall) proxy.idleEnding = ending;
      }
      settle();
      host.end();
    });
    host.once("close", end);
    return (line) =>
      witness.request(jsonIn(line), {
        peer,
        forward: () => running.has(host) && (server.child.stdin?.write(`${line}\n`), true),
        answer: (message) => void host.write(`${JSON.stringify(message)}\n`),
      });
  };

  const listener = createServer({ noDelay: true }, (host) => {
    let relay: ((line: string) => void) | undefined;
    void eachLine(host, (line) => {
      if (relay) return relay(line);
      const greeting = jsonIn(line);
      if (isObject(greeting) && greeting.token === token && mayStart())
        relay = join(host, greeting.env as NodeJS.ProcessEnv);
      else host.destroy();
    });
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const { port } = listener.address() as AddressInfo;
  const proxy: Proxy = {
    settledStarts: 0,
    withheldVariables: [],
    address: `127.0.0.1:${port}`,
    entry: {
      command: process.execPath,
      args: [builtFile("mcp/shim.js"), String(port), token],
      env: setup.entry.env,
    },
    async stop() {
      listener.close();
      const servers = [...running];
      running.clear();
      await Promise.all(servers.map(([host, server]) => (host.destroy(), server.stop())));
    },
  };
  return proxy;
}
