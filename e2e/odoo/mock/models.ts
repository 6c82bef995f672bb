import { OdooException, valueError } from "./errors.ts";

/** A field as `fields_get` describes it. */
export type Field = { string: string; required?: boolean; readonly?: boolean; translate?: boolean } & (
  | { type: "char" | "boolean" | "integer" | "monetary" | "date" | "datetime" | "binary" | "many2one_reference" }
  | { type: "selection"; selection: [value: string, label: string][] }
  | { type: "many2one"; relation: string }
  | { type: "one2many"; relation: string; relation_field: string }
);

const everyModel: Record<string, Field> = {
  id: { string: "ID", type: "integer", readonly: true },
  display_name: { string: "Display Name", type: "char", readonly: true },
};

const models = new Map<string, Record<string, Field>>()
  .set("res.partner", {
    name: { string: "Name", type: "char" },
    active: { string: "Active", type: "boolean" },
    ref: { string: "Reference", type: "char" },
    email: { string: "Email", type: "char" },
    city: { string: "City", type: "char" },
    is_company: { string: "Is a Company", type: "boolean" },
    parent_id: { string: "Related Company", type: "many2one", relation: "res.partner" },
    child_ids: { string: "Contact", type: "one2many", relation: "res.partner", relation_field: "parent_id" },
  })
  .set("crm.lead", {
    name: { string: "Opportunity", type: "char", required: true },
    active: { string: "Active", type: "boolean" },
    city: { string: "City", type: "char" },
    partner_id: { string: "Customer", type: "many2one", relation: "res.partner" },
    expected_revenue: { string: "Expected Revenue", type: "monetary" },
    date_deadline: { string: "Expected Closing", type: "date" },
    priority: {
      string: "Priority",
      type: "selection",
      selection: [
        ["0", "Low"],
        ["1", "Medium"],
        ["2", "High"],
        ["3", "Very High"],
      ],
    },
  })
  .set("crm.tag", { name: { string: "Tag Name", type: "char", required: true, translate: true } })
  .set("calendar.event", {
    name: { string: "Meeting Subject", type: "char", required: true },
    start: { string: "Start", type: "datetime", required: true },
  })
  .set("ir.attachment", {
    name: { string: "Name", type: "char", required: true },
    res_model: { string: "Resource Model", type: "char" },
    res_id: { string: "Resource ID", type: "many2one_reference" },
    datas: { string: "File Content (base64)", type: "binary" },
  });

export function fieldsOf(model: string): Record<string, Field> {
  const fields = models.get(model);
  if (!fields) throw new OdooException("odoo.exceptions.UserError", `Object ${model} doesn't exist`);
  return { ...everyModel, ...fields };
}

export function fieldOf(model: string, name: string): Field {
  const fields = fieldsOf(model);
  const field = Object.hasOwn(fields, name) ? fields[name] : undefined;
  if (!field) throw valueError(`Invalid field '${name}' on model '${model}'`);
  return field;
}
