import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { waitForOpenClawStable } from "../../../src/hosts/openclaw/stable.ts";
import { listen } from "../../../src/system/http.ts";

// Test files share their modules, and these must neither miss the mock nor keep it.
vi.hoisted(() => vi.resetModules());
afterAll(() => vi.resetModules());

// The clock of the wait moves with each check, so the pauses between checks need take no real time.
vi.mock("node:timers/promises", async (original) => {
  const timers = await original();
  return { ...timers, setTimeout: () => timers.setImmediate() };
});

/** A server whose nth readiness check is answered by `isReady(n)`. Each check takes 10 s on the clock of the wait. */
async function serve(isReady) {
  let checks = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => checks * 10_000);
  const server = await listen({
    async fetch({ url, headers }) {
      if (url.endsWith("/readyz")) return new Response("", { status: (await isReady(++checks)) ? 200 : 503 });
      return new Response("", { status: headers.get("authorization") === "Bearer right" ? 200 : 401 });
    },
  });
  onTestFinished(() => (clock.mockRestore(), server.stop()));
  return { url: server.url, token: "right", checks: () => checks, clock };
}

test("the wait lasts 30 s from the first good answer", async () => {
  const gateway = await serve((check) => check > 1);
  const onDrop = vi.fn();
  await waitForOpenClawStable(gateway, { onDrop });
  expect(gateway.checks()).toBe(5);
  expect(onDrop).not.toHaveBeenCalled();
});

test("a drop starts the window again", async () => {
  const gateway = await serve((check) => check !== 3);
  const onDrop = vi.fn();
  await waitForOpenClawStable(gateway, { windowMs: 20_000, onDrop });
  expect(gateway.checks()).toBe(6);
  expect(onDrop).toHaveBeenCalledOnce();
});

test("stretches do not add up, and the wait ends after 90 s", async () => {
  const gateway = await serve((check) => check % 4 !== 0);
  await expect(waitForOpenClawStable(gateway)).rejects.toThrow(
    `${gateway.url} did not stay connected for 30 s within 90 s. Its longest stretch was 20.0 s.`,
  );
  expect(gateway.checks()).toBe(9);
});

test("a ready gateway that refuses the token is not connected", async () => {
  const gateway = { ...(await serve(() => true)), token: "wrong" };
  await expect(waitForOpenClawStable(gateway, { windowMs: 0, deadlineMs: 20_000 })).rejects.toThrow(
    "not both ready and accepting the token",
  );
});

test("a gateway that never answers does not stretch the deadline", async () => {
  const gateway = await serve(() => new Promise(() => undefined));
  gateway.clock.mockRestore();
  const startedAt = performance.now();
  await expect(waitForOpenClawStable(gateway, { windowMs: 0, deadlineMs: 200 })).rejects.toThrow("within 0.2 s");
  // One request alone is given 15 s.
  expect(performance.now() - startedAt).toBeLessThan(14_000);
});

test.each([2, 4])("a gateway that exits during check %i of 4 fails the wait at once", async (last) => {
  const gateway = await serve(() => true);
  const assertRunning = () => {
    if (gateway.checks() >= last) throw new Error("exited with status 78");
  };
  await expect(waitForOpenClawStable({ ...gateway, assertRunning })).rejects.toThrow("exited with status 78");
  expect(gateway.checks()).toBe(last);
});

test("a window that cannot fit its deadline is refused before any wait", async () => {
  const gateway = await serve(() => true);
  await expect(waitForOpenClawStable(gateway, { windowMs: 120_000 })).rejects.toThrow(/windowMs.*deadlineMs/);
  expect(gateway.checks()).toBe(0);
});
