import { expect, test } from "dispatch-probe/playwright";
import { api } from "../../e2e/app/client.ts";
import { app } from "../../e2e/app/dispatch-probe.config.ts";
import type { Agent } from "../../e2e/app/server/store.ts";

const TOOL = "pinchy_save_user_context";
const [WARM_UP, BLOCKS, TURNS_EACH] = [2, 8, 5];

// The gateway tidies up after a reply, which slows the next turn. So each kind follows its own kind, in blocks.
test("probes, and the same turns from a bare client", async ({ probe }) => {
  await probe.isOffered(TOOL);
  const agent = (await api<Agent[]>("GET", "/api/agents")).find(({ name }) => name === "support")?.id ?? "";
  const kinds = {
    async appBare(user: string) {
      const text = `E2E_CALL ${TOOL} ${JSON.stringify({ user, content: "Likes tea." })}`;
      const reply = await app.send({ agent, conversation: user, text, signal: new AbortController().signal });
      expect(reply).toContain(`users/${user}.md`);
    },
    async appProbe(user: string) {
      expect(await probe(TOOL, { user, content: "Likes tea." })).toHaveDispatched();
    },
  };

  const seconds: Record<string, number[]> = {};
  for (let block = -WARM_UP; block < BLOCKS; block++) {
    const entries = Object.entries(kinds);
    for (const [kind, send] of block % 2 ? entries : entries.toReversed()) {
      const startedAt = performance.now();
      for (let turn = 0; turn < TURNS_EACH; turn++) await send(crypto.randomUUID());
      if (block >= 0) (seconds[kind] ??= []).push((performance.now() - startedAt) / 1000 / TURNS_EACH);
    }
  }
  console.log(`Seconds: ${JSON.stringify(seconds)}`);
});
