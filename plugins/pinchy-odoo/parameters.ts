export const modelParameter = {
  type: "string",
  minLength: 1,
  description: "Technical name of the model, such as res.partner or sale.order.",
};

/**
 * A value, or lists of values nested up to `depth` deep. The types are listed, since the host calls a schema with no type
 * a string for Ollama, and converts a value to the first branch of an `anyOf` that can take it, such as "007" to 7.
 */
function valueSchema(depth: number): object {
  // Where the host drops "null" it converts a null to the first type, and to Odoo false means the same.
  const type = ["boolean", "string", "number", "null"];
  return depth === 0 ? { type } : { type: [...type, "array"], items: valueSchema(depth - 1) };
}

/** A list of values takes one level, and each of two domains nested with the operator `any` takes two. */
const VALUE_DEPTH = 5;

export const domainParameter = {
  type: "array",
  items: {
    type: ["array", "string"],
    items: valueSchema(VALUE_DEPTH),
    description: 'A [field, operator, value] condition, or one of "&", "|" and "!".',
  },
  description:
    'Odoo domain in prefix notation, such as ["|", ["city", "=", "Wien"], ["name", "ilike", "acme"]]. ' +
    "Conditions side by side must all hold. Times are in UTC. Default: every record that is not archived.",
};

export const idsParameter = {
  type: "array",
  items: { type: "integer", minimum: 1 },
  minItems: 1,
  description: "Ids of the records, as odoo_read gives them.",
};

export const valuesParameter = {
  type: "object",
  additionalProperties: true,
  description:
    "Values by field name. A many2one takes an id, and false empties a field. Times are in UTC. " +
    "A one2many or many2many takes commands: [[0, 0, {values}]] adds a line, " +
    "[[1, id, {values}]] changes one, [[4, id]] links a record.",
};

export function namesParameter(description: string): object {
  return { type: "array", items: { type: "string" }, description };
}
