import { domainParameter, modelParameter, namesParameter } from "./parameters.ts";
import type { OdooTool } from "./tool.ts";

const FIELD_ATTRIBUTES = ["string", "type", "required", "readonly", "relation", "selection"];
const DEFAULT_PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 200;

export const schemaTool: OdooTool<{ model: string; fields?: string[] }> = {
  name: "odoo_schema",
  label: "Describe an Odoo model",
  description: "Lists the fields of an Odoo model with their types. To find a model, read ir.model with odoo_read.",
  properties: { model: modelParameter, fields: namesParameter("Fields to describe. Default: all.") },
  required: ["model"],
  async run(odoo, { model, fields = [] }) {
    return { model, fields: await odoo.call(model, "fields_get", [fields], { attributes: FIELD_ATTRIBUTES }) };
  },
};

interface ReadParams {
  model: string;
  domain?: unknown[];
  fields?: string[];
  order?: string;
  limit?: number;
  offset?: number;
}

export const readTool: OdooTool<ReadParams> = {
  name: "odoo_read",
  label: "Read Odoo records",
  description:
    "Finds Odoo records and reads their fields. An empty field is false and a many2one is [id, name]. " +
    "Times are in UTC. " +
    "When more records match, the answer has nextOffset.",
  properties: {
    model: modelParameter,
    domain: domainParameter,
    fields: namesParameter("Fields to read besides id. Default: display_name."),
    order: { type: "string", description: 'Sort order, such as "city, name desc". Default: id, so the oldest first.' },
    limit: { type: "integer", minimum: 1, maximum: MAX_PAGE_SIZE, description: `Default: ${DEFAULT_PAGE_SIZE}.` },
    offset: { type: "integer", minimum: 0, description: "Records to pass over: the nextOffset of the last page." },
  },
  required: ["model"],
  async run(odoo, { model, domain = [], fields, order, limit = DEFAULT_PAGE_SIZE, offset = 0 }) {
    const found = await odoo.call<object[]>(model, "search_read", [domain], {
      // Asked for no fields, Odoo sends them all, images included.
      fields: fields?.length ? fields : ["display_name"],
      // Odoo adds no tie-breaker, not even to a model's own order, so pages would repeat and skip records.
      order: order?.trim() ? `${order}, id` : "id",
      offset,
      // One more than the page tells whether another page follows.
      limit: limit + 1,
    });
    return { records: found.slice(0, limit), ...(found.length > limit && { nextOffset: offset + limit }) };
  },
};

export const countTool: OdooTool<{ model: string; domain?: unknown[] }> = {
  name: "odoo_count",
  label: "Count Odoo records",
  description: "Counts the Odoo records that match a domain.",
  properties: { model: modelParameter, domain: domainParameter },
  required: ["model"],
  async run(odoo, { model, domain = [] }) {
    return { count: await odoo.call(model, "search_count", [domain]) };
  },
};
