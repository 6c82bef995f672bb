import { randomUUID } from "node:crypto";
import { expect, test } from "../shared/fixtures.ts";

test("docs_list lists the documents that match", async ({ probe, workspace, unique }) => {
  await workspace.write(`docs/guides/${unique}.md`, "# Getting started\n");
  await workspace.write("docs/unrelated.md", "# Unrelated\n");

  const call = await probe("docs_list", { query: unique });

  expect(call).toHaveDispatched();
  expect(call.json).toEqual({ documents: [{ path: `guides/${unique}.md`, title: "Getting started" }] });
  expect(call.reply).toContain("Getting started");
});

test("E2E_DOCS_LIST_TOOL lists every document", async ({ probe, workspace, unique }) => {
  await workspace.write(`docs/${unique}.md`, "# Handbook\n");

  const call = await probe.trigger("E2E_DOCS_LIST_TOOL");

  expect(call).toHaveDispatched();
  expect(call.json).toEqual({ documents: expect.arrayContaining([{ path: `${unique}.md`, title: "Handbook" }]) });
});

test("docs_read gives a document's text", async ({ probe, workspace, unique }) => {
  // Not `unique`, which the tool could take from the path.
  const code = randomUUID();
  const text = `# Holidays\n\nAsk for form ${code}.\n`;
  await workspace.write(`docs/${unique}.md`, text);

  const call = await probe("docs_read", { path: `${unique}.md` });

  expect(call).toHaveDispatched();
  expect(call.json).toEqual({ path: `${unique}.md`, text });
  expect(call.reply).toContain(`Ask for form ${code}.`);
});
