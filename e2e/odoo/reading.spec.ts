import { expect, test } from "./fixtures.ts";

test("odoo_schema describes the fields asked for", async ({ probe, odoo, unique }) => {
  // Odoo passes over a field that it does not know, so the unique name marks this request.
  const call = await probe("odoo_schema", { model: "crm.lead", fields: ["name", "partner_id", unique] });

  expect(call).toHaveDispatched();
  expect(call.json).toEqual({
    model: "crm.lead",
    fields: {
      name: { string: "Opportunity", type: "char", required: true, readonly: false },
      partner_id: { string: "Customer", type: "many2one", relation: "res.partner", required: false, readonly: false },
    },
  });
  expect(await odoo.requests({ matching: unique })).toHaveLength(1);
});

test("odoo_schema answers its named trigger", async ({ probe }) => {
  const call = await probe.trigger("E2E_ODOO_SCHEMA_TOOL");

  expect(call).toHaveDispatched();
  expect(call.json).toMatchObject({ model: "res.partner", fields: { child_ids: { type: "one2many" } } });
});

test("odoo_read gives one page of the matching records, in order", async ({ probe, odoo, unique }) => {
  const company = await odoo.seed("res.partner", { name: unique });
  const contact = (name: string) => odoo.seed("res.partner", { name, parent_id: company });
  // Seeded so that the second by name is not the second by id.
  const cleo = await contact("Cleo");
  await contact("Ada");
  await contact("Dora");

  const call = await probe("odoo_read", {
    model: "res.partner",
    domain: [["parent_id", "=", company]],
    fields: ["name", "email", "parent_id"],
    order: "name desc",
    offset: 1,
    limit: 1,
  });

  expect(call).toHaveDispatched();
  expect(call.json).toEqual({
    records: [{ id: cleo, name: "Cleo", email: false, parent_id: [company, unique] }],
    nextOffset: 2,
  });
});

test("odoo_count counts the records that match", async ({ probe, odoo, unique }) => {
  for (const city of ["Graz", "Linz", "Wien"]) await odoo.seed("res.partner", { name: unique, city, ref: "007" });

  const call = await probe("odoo_count", {
    model: "res.partner",
    // The host converts values to fit the schema, and must leave each of these as it is.
    domain: [
      ["name", "=", unique],
      ["ref", "in", ["007"]],
      ["email", "=", false],
      ["id", "!=", 0],
      "|",
      ["city", "=", "Graz"],
      ["city", "=", "Wien"],
    ],
  });

  expect(call).toHaveDispatched();
  expect(call.json).toEqual({ count: 2 });
  expect(await odoo.requests({ matching: unique })).toHaveLength(1);
});

test("odoo_aggregate totals each group", async ({ probe, odoo, unique }) => {
  await odoo.seed("crm.lead", { name: unique, city: "Graz", expected_revenue: 100 });
  await odoo.seed("crm.lead", { name: unique, city: "Graz", expected_revenue: 250 });
  await odoo.seed("crm.lead", { name: unique, city: "Wien", expected_revenue: 40 });
  await odoo.seed("crm.lead", { name: `not ${unique}`, city: "Wien", expected_revenue: 9000 });

  const call = await probe("odoo_aggregate", {
    model: "crm.lead",
    domain: [["name", "=", unique]],
    groupBy: ["city"],
    aggregates: ["expected_revenue:sum", "expected_revenue:max"],
  });

  expect(call).toHaveDispatched();
  expect(call.json).toEqual({
    groups: [
      { city: "Graz", "expected_revenue:sum": 350, "expected_revenue:max": 250, __count: 2 },
      { city: "Wien", "expected_revenue:sum": 40, "expected_revenue:max": 40, __count: 1 },
    ],
  });
  expect(await odoo.requests({ matching: unique })).toHaveLength(1);
});
