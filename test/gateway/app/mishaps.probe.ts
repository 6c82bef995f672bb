import { env } from "../../../e2e/app/environment.ts";
import { expect, test } from "../../../e2e/app/probes/fixtures.ts";

test("quotes secrets", async ({ probe }) => {
  const title = `The keys ${env.HELPDESK_KEY} and ${env.APP_TOKEN}`;
  await probe("ticket_open", { title });
  expect(await probe("ticket_open", { title })).toHaveDispatched();
});

test("waits for an approval", async ({ probe }) => {
  expect(await probe("pinchy_save_org_context", { organization: "unanswered", content: "" })).toHaveDispatched();
});
