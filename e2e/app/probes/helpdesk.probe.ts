import { connectMock } from "dispatch-probe/mocks";
import { env } from "../environment.ts";
import { expect, test } from "./fixtures.ts";

const helpdesk = connectMock(env.HELPDESK_URL);

test("ticket_open opens a ticket, and only once", async ({ probe, unique }) => {
  const call = await probe("ticket_open", { title: unique });

  expect(call).toHaveDispatched();
  expect(call.json).toMatchObject({ title: unique });
  expect(await helpdesk.state("/tickets")).toContainEqual(call.json);
  expect(await probe("ticket_open", { title: unique })).toHaveBeenRefused("is open already");
});

test("an agent with no grant opens none", async ({ probe, unique }) => {
  expect(await probe("ticket_open", { title: unique }, { agent: "intern" })).toHaveBeenDenied();
  expect(await helpdesk.requests({ matching: unique })).toEqual([]);
});
