import { expect, test } from "dispatch-probe/playwright";

test("no hook can be seen through an app, not even as absent", async ({ probe }) => {
  const call = await probe("session_status");

  expect(() => expect(call).not.toHaveFiredHook("before_tool_call")).toThrow("sees no hooks");
});
