import { decide, expect, noteOn, test } from "./fixtures.ts";

test("a note on the user is saved", async ({ probe, unique }) => {
  const call = await probe("pinchy_save_user_context", { user: unique, content: "Likes tea." });

  expect(call).toHaveDispatched();
  expect(await noteOn(`users/${unique}`)).toBe("Likes tea.");
});

test("a note on the organization is saved once the user approves", async ({ probe, unique }) => {
  const note = { organization: unique, content: "Sells tea." };

  const [call] = await Promise.all([probe("pinchy_save_org_context", note), decide(unique, true)]);

  expect(call).toHaveDispatched();
  expect(await noteOn(`organizations/${unique}`)).toBe("Sells tea.");
});

test("it is not saved if the user denies it", async ({ probe, unique }) => {
  const note = { organization: unique, content: "Sells tea." };

  const [call] = await Promise.all([probe("pinchy_save_org_context", note), decide(unique, false)]);

  expect(call.stages).toMatchObject({ offered: true, executed: false });
  expect(call.result).toContain("Denied by user");
  expect(await noteOn(`organizations/${unique}`)).toBeNull();
});
