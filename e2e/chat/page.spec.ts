import { expect, test } from "./fixtures.ts";

test("the chat page shows a tool's result, and the audit log has its row", async ({
  probe,
  chat,
  page,
  gateway,
  workspace,
  unique,
}, testInfo) => {
  test.setTimeout(180_000);
  await workspace.write(`docs/${unique}.md`, `# Handbook ${unique}\n\nLunch is at noon.\n`);

  const list = await probe.trigger("E2E_DOCS_LIST_TOOL", { via: chat });
  const read = await probe("docs_read", { path: `${unique}.md` }, { via: chat });

  await testInfo.attach("chat page", { body: await page.screenshot(), contentType: "image/png" });
  expect(list).toHaveDispatched();
  expect(list.reply).toContain(`Handbook ${unique}`);
  expect(read).toHaveDispatched();
  expect(read.reply).toContain("Lunch is at noon.");
  expect(await gateway.auditRows()).toContainEqual(
    expect.objectContaining({ id: list.audit.id, eventType: "tool.docs_list", agent: "smithers", outcome: "success" }),
  );
});
