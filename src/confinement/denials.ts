import { existsSync } from "node:fs";
import type { Denial } from "../evidence/denial.ts";
import { readText } from "../system/files.ts";
import { isObject, jsonIn } from "../system/values.ts";
import { HABITUAL } from "./policy.ts";

/** What the launcher and the guards have written to a file, in order. */
export function denialsIn(file: string, withHabitual = false): (Denial & { at: number })[] {
  const events = (existsSync(file) ? readText(file) : "").split("\n").map(jsonIn).filter(isObject);
  const kinds: unknown[] = withHabitual ? ["denied", HABITUAL] : ["denied"];
  return events.filter(({ kind }) => kinds.includes(kind)) as unknown as (Denial & { at: number })[];
}
