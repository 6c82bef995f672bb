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

/** The language that names a month, and the time zone in which it begins. */
export interface Preferences {
  lang: string;
  tz: string | false;
}

interface Grouping {
  /** A month's start and its name, or else the field's value. */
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
  preferences: Preferences,
): Values[] {
  const groupings = groupBy.map((spec) => [spec, groupingOf(model, spec, preferences, "month")] as const);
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
export function formattedReadGroup(
  model: string,
  rows: Row[],
  groupBy: string[],
  aggregates: string[],
  preferences: Preferences,
): Values[] {
  const groupings = groupBy.map((spec) => [spec, groupingOf(model, spec, preferences)] as const);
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

function groupingOf(model: string, spec: string, { lang, tz }: Preferences, defaultPeriod?: string): Grouping {
  const [name = "", period] = spec.split(":");
  const { type } = fieldOf(model, name);
  if (type !== "date" && type !== "datetime") {
    if (period) throw valueError(`Granularity set on a no-datetime field or property: '${spec}'`);
    return { isMonth: false, shown: (row) => row[name], domainOf: (row) => [[name, "=", [row[name]].flat()[0]]] };
  }
  if (!period && !defaultPeriod) throw valueError(`Granularity not set on a date(time) field: '${spec}'`);
  if ((period ?? defaultPeriod) !== "month") throw new NotImplemented(`grouping by the period ${spec}`);
  const timeZone = (type === "datetime" && tz) || "UTC";
  const monthNames = new Intl.DateTimeFormat(lang.replace("_", "-"), { month: "long", year: "numeric", timeZone });
  const start = (row: Row, monthsLater = 0): string => {
    const local = wallClock(momentOf(row[name]), timeZone);
    const midnight = new Date(Date.UTC(local.getUTCFullYear(), local.getUTCMonth() + monthsLater));
    const offsetMs = wallClock(midnight, timeZone).getTime() - midnight.getTime();
    const text = new Date(midnight.getTime() - offsetMs).toISOString().replace("T", " ");
    return text.slice(0, type === "date" ? 10 : 19);
  };
  return {
    isMonth: true,
    shown: (row) => row[name] !== false && [start(row), monthNames.format(momentOf(row[name]))],
    domainOf: (row) =>
      row[name] === false ? [[name, "=", false]] : ["&", [name, ">=", start(row)], [name, "<", start(row, 1)]],
  };
}

/** Odoo writes dates and times in UTC, and does not say so. */
function momentOf(value: unknown): Date {
  return new Date(`${String(value)}Z`);
}

/** The moment at which a clock in UTC shows what one in the time zone shows at `moment`. */
function wallClock(moment: Date, timeZone: string): Date {
  // Swedish writes dates as Odoo does.
  return momentOf(moment.toLocaleString("sv", { timeZone }));
}

function compileTotal(model: string, field: string): (members: Row[]) => [string, number | false] {
  const [, alias = "", functionName = "", source = alias] = /^(\w+):(\w+)(?:\((\w+)\))?$/.exec(field) ?? [];
  const total = functions.get(functionName);
  if (!total) throw new NotImplemented(`the aggregate ${field}`);
  fieldOf(model, source);
  return (members) => [alias, members.length > 0 && total(members.map((row) => Number(row[source])))];
}
