import type { Row, Values } from "./database.ts";
import { compare } from "./domain.ts";
import { NotImplemented, valueError } from "./errors.ts";
import { fieldOf } from "./models.ts";

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);
const functions = new Map<string, (numbers: number[]) => number>([
  ["sum", sum],
  ["avg", (numbers) => sum(numbers) / numbers.length],
  ["min", (numbers) => Math.min(...numbers)],
  ["max", (numbers) => Math.max(...numbers)],
]);

const monthNames = new Intl.DateTimeFormat("en-US", { month: "long", year: "numeric", timeZone: "UTC" });

interface Grouping {
  /** A month's first day and its name, or else the field's value. */
  shown(row: Row): unknown;
  domainOf(row: Row): unknown[];
  isMonth: boolean;
}

/** What `read_group` answers when it is not lazy. It takes a bare date for its month, and gives only the month's name. */
export function readGroup(
  model: string,
  rows: Row[],
  domain: unknown[],
  fields: string[],
  groupBy: string[],
): Values[] {
  const groupings = groupBy.map((spec) => [spec, groupingOf(model, spec, "month")] as const);
  const totals = fields.filter((field) => field !== "__count").map((field) => compileTotal(model, field));
  return groupsOf(rows, groupings).map((members) => {
    const [first = { id: 0 }] = members;
    const valueOf = (grouping: Grouping): unknown =>
      grouping.isMonth ? [grouping.shown(first)].flat().at(-1) : grouping.shown(first);
    return {
      ...Object.fromEntries(groupings.map(([spec, grouping]) => [spec, valueOf(grouping)])),
      ...Object.fromEntries(totals.map((total) => total(members))),
      __count: members.length,
      __domain: [...groupings.flatMap(([, grouping]) => grouping.domainOf(first)), ...domain],
    };
  });
}

/** What Odoo 19's `formatted_read_group` answers. It refuses a date with no period. */
export function formattedReadGroup(model: string, rows: Row[], groupBy: string[], aggregates: string[]): Values[] {
  const groupings = groupBy.map((spec) => [spec, groupingOf(model, spec)] as const);
  const totals = aggregates.map((spec) => (members: Row[]): [string, unknown] => [
    spec,
    spec === "__count" ? members.length : compileTotal(model, spec)(members)[1],
  ]);
  return groupsOf(rows, groupings).map((members) => {
    const [first = { id: 0 }] = members;
    return {
      ...Object.fromEntries(groupings.map(([spec, grouping]) => [spec, grouping.shown(first)])),
      ...Object.fromEntries(totals.map((total) => total(members))),
      __extra_domain: groupings.flatMap(([, grouping]) => grouping.domainOf(first)),
    };
  });
}

/** In the order of the groups' values. */
function groupsOf(rows: Row[], groupings: (readonly [string, Grouping])[]): Row[][] {
  // As in SQL, a query without GROUP BY gives one group even of no rows.
  const groups = new Map<string, Row[]>(groupings.length === 0 ? [["[]", []]] : []);
  for (const row of rows) {
    const key = JSON.stringify(groupings.map(([, grouping]) => grouping.shown(row)));
    groups.set(key, [...(groups.get(key) ?? []), row]);
  }
  return [...groups].sort(([left], [right]) => compare(left, right)).map(([, members]) => members);
}

function groupingOf(model: string, spec: string, defaultPeriod?: string): Grouping {
  const [name = "", period] = spec.split(":");
  if (fieldOf(model, name).type !== "date") {
    if (period) throw valueError(`Granularity set on a no-datetime field or property: '${spec}'`);
    return { isMonth: false, shown: (row) => row[name], domainOf: (row) => [[name, "=", [row[name]].flat()[0]]] };
  }
  if (!period && !defaultPeriod) throw valueError(`Granularity not set on a date(time) field: '${spec}'`);
  if ((period ?? defaultPeriod) !== "month") throw new NotImplemented(`grouping by the period ${spec}`);
  const firstDay = (row: Row, monthsLater = 0): string => {
    const date = new Date(String(row[name]));
    return new Date(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + monthsLater)).toISOString().slice(0, 10);
  };
  return {
    isMonth: true,
    shown: (row) => row[name] !== false && [firstDay(row), monthNames.format(new Date(firstDay(row)))],
    domainOf: (row) =>
      row[name] === false ? [[name, "=", false]] : ["&", [name, ">=", firstDay(row)], [name, "<", firstDay(row, 1)]],
  };
}

function compileTotal(model: string, field: string): (members: Row[]) => [string, number | false] {
  const [, alias = "", functionName = "", source = alias] = /^(\w+):(\w+)(?:\((\w+)\))?$/.exec(field) ?? [];
  const total = functions.get(functionName);
  if (!total) throw new NotImplemented(`the aggregate ${field}`);
  fieldOf(model, source);
  return (members) => [alias, members.length > 0 && total(members.map((row) => Number(row[source])))];
}
