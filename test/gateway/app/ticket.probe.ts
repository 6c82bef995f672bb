import { expect, test } from "../../../e2e/app/probes/fixtures.ts";

test("ticket_open opens each ticket once", async ({ probe, unique }) => {
  expect(await probe("ticket_open", { title: unique })).toHaveDispatched();
  expect(await probe("ticket_open", { title: unique })).toHaveBeenRefused("is open already");
  expect(await probe("ticket_open", { title: `${unique} again` })).toHaveDispatched();
});
