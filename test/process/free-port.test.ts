import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { freePort } from "../../src/system/free-port.ts";

const many = <T>(count: number, make: () => Promise<T>) => Promise.all(Array.from({ length: count }, make));

async function occupy(port: number) {
  const server = createServer();
  onTestFinished(() => void server.close());
  await once(server.listen(port, "127.0.0.1"), "listening");
  return (server.address() as { port: number }).port;
}

test("a server that asks the system for any port does not get one that is promised to another", async () => {
  const promised = await many(200, freePort);
  const taken = await many(500, () => occupy(0));
  expect(promised.filter((port) => taken.includes(port))).toEqual([]);
  expect(await Promise.all(promised.map(occupy))).toEqual(promised);
});

test("two copies of the kit are never promised the same port", async () => {
  vi.resetModules();
  const other = await import("../../src/system/free-port.ts");
  const ports = [...(await many(200, freePort)), ...(await many(200, other.freePort))];
  expect(new Set(ports).size).toBe(400);
});

test("a port on which something listens is passed over", async () => {
  const random = vi.spyOn(Math, "random").mockReturnValue(0.5);
  onTestFinished(() => random.mockRestore());
  const first = await freePort();
  const busy = await occupy(first + 1).catch(() => first + 1);
  expect(await freePort()).toBeGreaterThan(busy);
});
