import type { Odoo } from "./client.ts";
import { domainParameter, modelParameter, namesParameter } from "./parameters.ts";
import type { OdooTool } from "./tool.ts";

interface Query {
  model: string;
  domain: unknown[];
  groupBy: string[];
  aggregates: string[];
}

type Group = Record<string, unknown>;

const MAX_GROUPS = 200;
const AGGREGATE = /^(\w+):(\w+)$/;

export const aggregateTool: OdooTool<Partial<Query> & { model: string }> = {
  name: "odoo_aggregate",
  label: "Aggregate Odoo records",
  description:
    "Groups Odoo records and gives each group's size (__count) and totals. Periods begin in the Odoo user's time zone. " +
    `Past ${MAX_GROUPS} groups the answer is marked truncated: narrow the domain.`,
  properties: {
    model: modelParameter,
    domain: domainParameter,
    groupBy: namesParameter('Fields to group by, such as "partner_id" or "date_order:month". Default: one group.'),
    aggregates: namesParameter('Such as "amount_total:sum". Functions: sum, avg, min, max, count, count_distinct.'),
  },
  required: ["model"],
  async run(odoo, { model, domain = [], groupBy = [], aggregates = [] }) {
    const malformed = aggregates.find((aggregate) => !AGGREGATE.test(aggregate));
    if (malformed !== undefined) {
      throw new Error(`An aggregate is field:function, such as "amount_total:sum", but got "${malformed}".`);
    }
    // Odoo 19 deprecates read_group, and later releases drop it or give it other arguments.
    const fetchGroups = (await odoo.majorVersion()) >= 19 ? formattedReadGroup : readGroup;
    const found = await fetchGroups(odoo, { model, domain, groupBy, aggregates });

    const columns = [...groupBy, ...aggregates, "__count"];
    const groups = found
      .slice(0, MAX_GROUPS)
      .map((group) => Object.fromEntries(columns.map((key) => [key, group[key]])));
    return { groups, ...(found.length > MAX_GROUPS && { truncated: true }) };
  },
};

async function formattedReadGroup(odoo: Odoo, { model, domain, groupBy, aggregates }: Query): Promise<Group[]> {
  const specs = await withPeriods(odoo, model, groupBy);
  const groups = await odoo.call<Group[]>(model, "formatted_read_group", [domain, specs, [...aggregates, "__count"]], {
    limit: MAX_GROUPS + 1,
  });
  return groups.map((group) => ({
    ...group,
    ...Object.fromEntries(groupBy.map((name, index) => [name, group[specs[index] ?? name]])),
  }));
}

/** read_group takes a date with no period for its month, and formatted_read_group refuses one. */
async function withPeriods(odoo: Odoo, model: string, groupBy: string[]): Promise<string[]> {
  const bare = groupBy.filter((name) => !name.includes(":"));
  if (bare.length === 0) return groupBy;
  const fields = await odoo.call<Record<string, { type: string }>>(model, "fields_get", [bare], {
    attributes: ["type"],
  });
  return groupBy.map((name) => (["date", "datetime"].includes(fields[name]?.type ?? "") ? `${name}:month` : name));
}

async function readGroup(odoo: Odoo, { model, domain, groupBy, aggregates }: Query): Promise<Group[]> {
  // read_group names a total after its field, so two totals of one field need an alias each.
  const aliased = aggregates.map((aggregate, index) => aggregate.replace(AGGREGATE, `total_${index}:$2($1)`));
  const groups = await odoo.call<Group[]>(model, "read_group", [domain, [...aliased, "__count"], groupBy], {
    // A lazy call groups by the first field only.
    lazy: false,
    limit: MAX_GROUPS + 1,
  });
  return groups.map((group) => ({
    ...group,
    ...Object.fromEntries(aggregates.map((aggregate, index) => [aggregate, group[`total_${index}`]])),
  }));
}
