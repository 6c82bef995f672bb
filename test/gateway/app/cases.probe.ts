// It only takes notes. app.test.ts says what they must be.
import { appendFileSync } from "node:fs";
import { api } from "../../../e2e/app/client.ts";
import { app } from "../../../e2e/app/dispatch-probe.config.ts";
import { decide, expect, test } from "../../../e2e/app/probes/fixtures.ts";

const SURFACES = {
  direct: { toolSearch: false, codeMode: false },
  "tool-search": { toolSearch: true, codeMode: false },
  "code-mode": { toolSearch: false, codeMode: true },
};

async function change(settings) {
  await api("PATCH", "/api/settings", settings);
  await expect.poll(() => app.ready(), { timeout: 120_000, intervals: [100] }).toBe(true);
}

function complaintOf(call) {
  try {
    expect(call).toHaveDispatched();
    return "";
  } catch (error) {
    return error.message;
  }
}

const note = (name, seen) => appendFileSync("cases.jsonl", `${JSON.stringify([name, seen])}\n`);
const noteCall = (name, call) => note(name, { ...call, complaint: complaintOf(call) });

for (const [surface, settings] of Object.entries(SURFACES)) {
  test(surface, async ({ probe, unique }) => {
    if (surface !== "direct") await change(settings);
    const asking = async (organization, approve) =>
      (
        await Promise.all([
          probe("pinchy_save_org_context", { organization, content: "" }),
          decide(organization, approve),
        ])
      )[0];

    note(`${surface} looked up`, [await probe.isOffered("pinchy_save_user_context"), await probe.isOffered("exec")]);
    noteCall(`${surface} worked`, await probe("ticket_open", { title: unique }));
    noteCall(`${surface} refused`, await probe("ticket_open", { title: unique }));
    noteCall(`${surface} rejected`, await probe("pinchy_save_user_context", { user: "", content: "" }));
    noteCall(`${surface} denied`, await asking(`${unique}no`, false));
    noteCall(`${surface} approved`, await asking(`${unique}yes`, true));
    noteCall(`${surface} not offered`, await probe("ticket_open", { title: "Not mine" }, { agent: "intern" }));
    noteCall(`${surface} unknown`, await probe("ticket_close", {}));
  });
}

test("an approval that nobody answers", async ({ probe }) => {
  await change({ ...SURFACES.direct, approvalSeconds: 1 });
  noteCall("unanswered", await probe("pinchy_save_org_context", { organization: "late", content: "" }));
  await change({ approvalSeconds: 120 });
});
