import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { connectMock, startMock, unknownRequest } from "../../src/mocks/index.ts";
import { startServices } from "../../src/engine/services.ts";
import { addressFromEnvironment, answers, listen } from "../../src/system/http.ts";
import { freePort } from "../../src/system/free-port.ts";
import { packageRoot } from "../../src/system/package.ts";

async function startCrm() {
  const api = new Hono()
    .all("/contacts", async (c) => c.text(`got ${await c.req.text()}`))
    .get("/moved", () => Response.redirect("http://127.0.0.1/contacts"))
    .get("/odd", () => unknownRequest("no such filter"))
    .get("/private", () => Promise.reject(new HTTPException(401)))
    .get("/bug", () => Promise.reject(new TypeError("oops")));
  const state = new Hono().post("/echo", async (c) => c.json(await c.req.json()));
  const faults = { busy: () => new Response("", { status: 429 }), gone: () => new Response("", { status: 501 }) };
  const server = await startMock({ name: "crm", api, state, faults }, {});
  onTestFinished(() => server.stop());
  const status = async (path) => (await fetch(server.url + path, { redirect: "manual" })).status;
  return { ...connectMock(server.url), status, stop: () => server.stop() };
}

async function start(commands, wanted = Object.keys(commands), running = {}) {
  const services = Object.fromEntries(
    Object.entries(commands).map(([name, command]) => [name, { command, health: "/health", env: { NAME: name } }]),
  );
  const started = await startServices({ services, root: packageRoot }, wanted, running);
  onTestFinished(() => started.stop());
  return started;
}

const attach = ({ url }) => start({ crm: "false" }, ["crm"], { crm: { url, gatewayUrl: url } });

describe("a mock", () => {
  test("records the vendor's requests, and not those of the kit", async () => {
    const crm = await startCrm();
    expect(await crm.status("/health")).toBe(200);
    expect(await crm.state("/echo", { seed: 1 })).toEqual({ seed: 1 });
    const answer = await fetch(`${crm.url}/contacts?tag=a&tag=b`, {
      method: "POST",
      headers: { key: "k" },
      body: "Zoë",
    });
    expect(await answer.text()).toBe("got Zoë");
    expect(await crm.status("/moved")).toBe(302);

    const post = { number: 1, method: "POST", query: { tag: ["a", "b"] }, headers: { key: "k" }, body: "Zoë" };
    expect(await crm.requests()).toMatchObject([post, { path: "/moved" }]);
    expect(await crm.requests({ matching: "Zoë" })).toMatchObject([post]);
    expect(await crm.requests({ after: 1 })).toMatchObject([{ path: "/moved" }]);
  });

  test("fails the next matching request, and no other", async () => {
    const crm = await startCrm();
    await crm.failNext("busy", { matching: "Acme" });
    const statuses = [];
    for (const name of ["Other", "Acme", "Acme"]) statuses.push(await crm.status(`/contacts?name=${name}`));
    expect(statuses).toEqual([200, 429, 200]);
  });

  test("hangs on demand, while it serves others", async () => {
    const crm = await startCrm();
    await crm.failNext("hang", { matching: "Acme" });
    const abort = new AbortController();
    const hanging = fetch(`${crm.url}/contacts?name=Acme`, { signal: abort.signal }).catch(({ name }) => name);
    await expect.poll(() => crm.requests(), { timeout: 30_000 }).toHaveLength(1);
    expect(await crm.status("/contacts?name=Acme")).toBe(200);
    abort.abort();
    expect(await hanging).toBe("AbortError");
  });

  test("says what is wrong with an order", async () => {
    const crm = await startCrm();
    await expect(crm.failNext("bsy", { matching: "" })).rejects.toThrow('no fault "bsy". It has: hang, busy, gone.');
    await expect(crm.failNext("busy", {})).rejects.toThrow(/400.*matching/s);
    await expect(crm.state("/typo")).rejects.toThrow("no route GET /__mock/state/typo");
  });

  test.each(["http", "65536", "-1"])("refuses PORT=%s", (port) => {
    vi.stubEnv("PORT", port);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(addressFromEnvironment).toThrow(`PORT must be a number from 0 to 65535, but is "${port}"`);
  });
});

describe("a service", () => {
  const mockCommand = `node --input-type=module -e '
    import { Hono } from "hono";
    import { startMock } from "dispatch-probe/mocks";
    await startMock({ name: process.env.NAME, api: new Hono().get("/quit", () => process.exit(7)) });'`;

  test("starts only if it is wanted, with its variables, and is stopped", async () => {
    const services = await start({ crm: mockCommand, idle: mockCommand }, ["crm"]);
    await services.ready;
    const { crm, idle } = services.addresses;
    expect(await (await fetch(`${crm.url}/health`)).json()).toEqual({ mock: "crm" });
    expect(await answers(`${idle.url}/health`)).toBe(false);
    await services.stop();
    await expect.poll(() => answers(`${crm.url}/health`), { timeout: 30_000 }).toBe(false);
  });

  test("that dies in a run is named", async () => {
    const services = await start({ crm: mockCommand });
    await services.ready;
    await answers(`${services.addresses.crm.url}/quit`);
    await expect(services.unknownRequests()).rejects.toThrow(/The service "crm" (exited|no longer answers)/);
  });

  test("that exits at its start is named with its output", async () => {
    const { ready } = await start({ crm: "echo no database; exit 3" });
    await expect(ready).rejects.toThrow('The service "crm" exited with status 3. Its last output:\n  no database');
  });

  test("that never gets healthy is named with the address that was tried", async () => {
    const { ready, addresses } = await start({ crm: "tail -f /dev/null" });
    const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 61_000);
    onTestFinished(() => clock.mockRestore());
    await expect(ready).rejects.toThrow(`"crm" was not healthy at ${addresses.crm.url}/health after 60 s`);
  });

  test("that the settings lack is named", async () => {
    await expect(start({ crm: "false" }, ["erp"])).rejects.toThrow('"erp", but the settings have only: crm');
  });

  test("that should run already, and does not, is named", async () => {
    const { ready } = await attach({ url: `http://127.0.0.1:${await freePort()}` });
    await expect(ready).rejects.toThrow('The service "crm" does not answer');
  });

  test("reports once each request of this run that its mock did not know or choked on", async () => {
    const crm = await startCrm();
    await crm.status("/from-another-run");
    const services = await attach(crm);
    await services.ready;
    await crm.failNext("gone", { matching: "ordered" });
    for (const path of ["/contacts", "/private", "/ordered", "/typo", "/odd", "/bug"]) await crm.status(path);
    expect(await services.unknownRequests()).toEqual([
      "The crm mock does not know the request GET /typo: no route matches it",
      "The crm mock does not know the request GET /odd: no such filter",
      "The crm mock does not know the request GET /bug: its handler threw TypeError: oops",
    ]);
    expect(await services.unknownRequests()).toEqual([]);

    await crm.stop();
    await expect(services.unknownRequests()).rejects.toThrow('The service "crm" no longer answers');
  });

  test("that is no mock is asked for nothing but its health", async () => {
    const paths = [];
    const backend = await listen({ fetch: ({ url }) => (paths.push(new URL(url).pathname), Response.json([])) });
    onTestFinished(() => backend.stop());
    expect(await (await attach(backend)).unknownRequests()).toEqual([]);
    expect(paths).toEqual(["/health"]);
  });
});
