// What the kit sends to somebody else's gateway. The server here only notes the requests.
import { Hono } from "hono";
import { expect, onTestFinished, test } from "vitest";
import { Secrets } from "../../src/evidence/secrets.ts";
import { ConfigChanges } from "../../src/hosts/openclaw/attached/config-changes.ts";
import { AttachedGateway } from "../../src/hosts/openclaw/attached/gateway.ts";
import { listen } from "../../src/system/http.ts";

async function noting(onRequest = () => {}) {
  const requests = [];
  const server = await listen(
    new Hono().post("*", async (c) => {
      requests.push(await c.req.json());
      onRequest(requests.at(-1));
      return c.json({ payload: { hash: "", parsed: {} } });
    }),
  );
  onTestFinished(() => server.stop());
  return { address: { url: server.url, token: "token-of-the-test" }, requests };
}

test("its recorder learns only those of the shell's secrets that the run sends there", async () => {
  const { address, requests } = await noting();
  const secrets = new Secrets();
  secrets.add("", { $NPM_TOKEN: "npm-Zk29fLq0Xw7", $CRM_KEY: "crm-Tb3Vn81hQ" });
  const run = { secrets, settings: { triggers: {} }, pluginConfig: {} };
  const description = { version: "2026.9.6", agents: [], models: [] };
  const gateway = new AttachedGateway({ address, description }, { run, plugins: [] }, "The gateway");

  await gateway.send({ calls: [{ args: { key: "crm-Tb3Vn81hQ" } }], via: async () => "" });

  expect(requests[0].secrets.map(({ source }) => source)).toEqual(["$CRM_KEY", "gateway token"]);
});

test("a change that is under way as the run ends is taken back, and no other is made", async () => {
  let takingBack: Promise<void> | undefined;
  const { address, requests } = await noting(({ method }) => {
    if (method === "agents.create") takingBack = changes.takeBack();
  });
  const changes = await ConfigChanges.open(address);

  await changes.apply(["auditor"], {});
  await takingBack;

  expect(requests.map(({ method }) => method)).toContain("agents.delete");
  await expect(changes.apply(["other"], {})).rejects.toThrow("The run has ended.");
});
