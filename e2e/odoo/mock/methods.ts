import { z } from "zod";
import { type Database, type Row, SOURCE_LANGUAGE, type Values, valuesShape } from "./database.ts";
import { compare, compileDomain } from "./domain.ts";
import { NotImplemented } from "./errors.ts";
import { formattedReadGroup, readGroup } from "./groups.ts";
import { fieldOf, fieldsOf } from "./models.ts";

export interface ModelCall {
  release: number;
  model: string;
  method: string;
  args: unknown[];
  kwargs: Values;
}

/** A call knows only the context that it was sent, and nothing of its user's preferences. */
const contextShape = z.strictObject({
  lang: z.string().default(SOURCE_LANGUAGE),
  tz: z.union([z.string(), z.literal(false)]).default(false),
  uid: z.number().optional(),
  active_test: z.boolean().default(true),
});
type Context = z.output<typeof contextShape>;

const names = z.array(z.string());
const ids = z.array(z.number());
const domainShape = z.array(z.unknown());
const noOptions = z.strictObject({});
const describeOptions = z.strictObject({ attributes: names.optional() });
const groupOptions = z.strictObject({ lazy: z.literal(false), limit: z.number().optional() });
const readOptions = z.strictObject({
  fields: names.default([]),
  order: z.string().optional(),
  offset: z.number().default(0),
  limit: z.number().optional(),
});

const methods: Record<string, (database: Database, call: ModelCall, context: Context) => unknown> = {
  fields_get(_database, { model, args, kwargs }) {
    const [wanted = []] = z.tuple([names.optional()]).parse(args);
    const { attributes } = describeOptions.parse(kwargs);
    const described = Object.entries(pick(fieldsOf(model), wanted));
    return Object.fromEntries(
      described.map(([name, field]) => [name, pick({ required: false, readonly: false, ...field }, attributes)]),
    );
  },

  search_read(database, { model, args, kwargs }, context) {
    const [domain] = z.tuple([domainShape]).parse(args);
    const { fields, order, offset, limit } = readOptions.parse(kwargs);
    for (const name of fields) fieldOf(model, name);
    const found = search(database, model, domain, context);
    // Odoo adds no tie-breaker, and Postgres may put equal rows in another order for each page.
    return [...found.slice(offset), ...found.slice(0, offset)]
      .sort(byOrder(model, order || "name"))
      .slice(offset, limit ? offset + limit : undefined)
      .map((row) => pick(row, fields.length > 0 ? ["id", ...fields] : []));
  },

  search_count(database, { model, args, kwargs }, context) {
    const [domain] = z.tuple([domainShape]).parse(args);
    noOptions.parse(kwargs);
    return search(database, model, domain, context).length;
  },

  read_group(database, { model, args, kwargs }, context) {
    const [domain, fields, groupBy] = z.tuple([domainShape, names, names]).parse(args);
    const { limit } = groupOptions.parse(kwargs);
    return readGroup(model, search(database, model, domain, context), domain, fields, groupBy, context).slice(0, limit);
  },

  formatted_read_group(database, { release, model, args, kwargs }, context) {
    if (release < 19) throw new NotImplemented("formatted_read_group, which came with Odoo 19");
    const [domain, groupBy, aggregates] = z.tuple([domainShape, names, names]).parse(args);
    const { limit } = groupOptions.omit({ lazy: true }).parse(kwargs);
    return formattedReadGroup(model, search(database, model, domain, context), groupBy, aggregates, context).slice(
      0,
      limit,
    );
  },

  create(database, { model, args, kwargs }, context) {
    const [values] = z.tuple([valuesShape]).parse(args);
    noOptions.parse(kwargs);
    return database.transaction(() => database.create(model, values, context.lang));
  },

  write(database, { model, args, kwargs }, context) {
    const [targets, values] = z.tuple([ids, valuesShape]).parse(args);
    noOptions.parse(kwargs);
    database.transaction(() => database.write(model, targets, values, context.lang));
    return true;
  },

  unlink(database, { model, args, kwargs }) {
    const [targets] = z.tuple([ids]).parse(args);
    noOptions.parse(kwargs);
    database.unlink(model, targets);
    return true;
  },
};

export function callMethod(database: Database, call: ModelCall): unknown {
  // Odoo refuses an unknown model before it looks at the method.
  fieldsOf(call.model);
  const method = Object.hasOwn(methods, call.method) ? methods[call.method] : undefined;
  if (!method) throw new NotImplemented(`the method ${call.method}`);
  const { context = {}, ...kwargs } = call.kwargs;
  return method(database, { ...call, kwargs }, contextShape.parse(context));
}

/** Archived records are left out, unless the context or the domain asks about them. */
function search(database: Database, model: string, domain: unknown[], context: Context): Row[] {
  const hidesArchived = context.active_test && !domain.some((term) => Array.isArray(term) && term[0] === "active");
  return database
    .rows(model)
    .filter((row) => row.active || !hidesArchived)
    .map((row) => database.read(model, row, context.lang))
    .filter(compileDomain(model, domain));
}

function byOrder(model: string, order: string): (left: Row, right: Row) => number {
  const keys = order.split(",").map((term) => {
    const [, name, direction] = /^\s*(\w+)(?:\s+(asc|desc))?\s*$/i.exec(term) ?? [];
    if (!name) throw new NotImplemented(`the order "${order}"`);
    fieldOf(model, name);
    return { name, sign: direction?.toLowerCase() === "desc" ? -1 : 1 };
  });
  return (left, right) => keys.reduce((found, { name, sign }) => found || sign * compare(left[name], right[name]), 0);
}

/** As everywhere in Odoo, naming nothing selects everything. */
function pick<Value>(source: Record<string, Value>, keys: string[] = []): Record<string, Value> {
  return Object.fromEntries(Object.entries(source).filter(([key]) => keys.length === 0 || keys.includes(key)));
}
