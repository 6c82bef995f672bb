import { expect, test } from "../shared/fixtures.ts";

test("note saves its text under its title", async ({ probe, workspace, unique, form }) => {
  const text = `<b>${unique}</b> & a second line:\n\`code\``;
  const call = await probe("note", { title: unique, text });

  expect(call).toHaveDispatched();
  expect(call.form).toBe(form);
  expect(call.audit).toMatchObject({ plugin: "notebook", eventType: "tool.note", arguments: { title: unique } });
  expect(call.reply).toContain(`Saved the note ${unique}.`);
  expect(await workspace.read(`notes/${unique}.md`)).toBe(text);
});

test("note refuses a title that would leave its folder", async ({ probe, workspace, unique }) => {
  const call = await probe("note", { title: `../${unique}`, text: "Outside" });

  expect(call.verdict).toBe("refused");
  expect(call.result).toContain("A title has letters");
  expect(await workspace.read(`${unique}.md`)).toBeUndefined();
});

test("find_notes names only the notes with the word", async ({ probe, workspace, unique }) => {
  await workspace.write(`notes/with-${unique}.md`, `about ${unique}`);
  await workspace.write(`notes/without-${unique}.md`, "about something else");

  const call = await probe("find_notes", { word: unique });

  expect(call).toHaveDispatched();
  expect(call.result).toContain(`['with-${unique}']`);
});
