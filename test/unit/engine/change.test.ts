import { expect, test, vi } from "vitest";
import { ensureSetup } from "../../../src/engine/change.ts";
import { stackWith } from "./stack.ts";

test("ensure keeps what an agent is denied", async () => {
  const config = { setup: { agents: { intern: { deny: ["wipe"] } }, pluginConfig: {} }, change: vi.fn() };
  const stack = stackWith({ config });

  expect(await ensureSetup(stack, { agents: { intern: {} } })).toBe("found");
  await ensureSetup(stack, { agents: { intern: { allow: ["crm"] } } });

  expect(config.change.mock.calls).toMatchObject([[{ agents: { intern: { allow: ["crm"], deny: ["wipe"] } } }]]);
});
