import { randomUUID } from "node:crypto";
import { expect, test } from "../shared/fixtures.ts";

test("pinchy_ls lists a folder", async ({ probe, workspace, unique }) => {
  await workspace.write(`files/${unique}/minutes.txt`, "");
  await workspace.write(`files/${unique}/archive/old.txt`, "");

  const call = await probe("pinchy_ls", { path: unique });

  expect(call).toHaveDispatched();
  expect(call.audit).toMatchObject({
    eventType: "tool.pinchy_ls",
    plugin: "pinchy-files",
    agent: "smithers",
    outcome: "success",
    arguments: { path: unique },
  });
  expect(call.json).toEqual({
    entries: [
      { name: "archive", type: "folder" },
      { name: "minutes.txt", type: "file" },
    ],
  });
  expect(call.reply).toContain("minutes.txt");
});

test("E2E_FILES_LS_TOOL lists the allowed folder", async ({ probe, workspace, unique }) => {
  await workspace.write(`files/${unique}.txt`, "");

  const call = await probe.trigger("E2E_FILES_LS_TOOL");

  expect(call).toHaveDispatched();
  expect(call.json).toEqual({ entries: expect.arrayContaining([{ name: `${unique}.txt`, type: "file" }]) });
});

test("pinchy_read gives a file's text", async ({ probe, workspace, unique }) => {
  // Not `unique`, which the tool could take from the path.
  const greeting = `Grüße von ${randomUUID()}`;
  await workspace.write(`files/${unique}.txt`, `${greeting}\n`);

  const call = await probe("pinchy_read", { path: workspace.path("files", `${unique}.txt`) });

  expect(call).toHaveDispatched();
  expect(call.json).toEqual({ text: `${greeting}\n` });
  expect(call.reply).toContain(greeting);
});

test("a path outside the allowed folders is refused", async ({ probe, workspace, unique }) => {
  await workspace.write(`private/${unique}.txt`, "for nobody's eyes");

  const call = await probe("pinchy_read", { path: `../private/${unique}.txt` });

  expect(call).toHaveBeenRefused("outside the allowed folders");
  expect(call.reply).not.toContain("nobody's eyes");
});
