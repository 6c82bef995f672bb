import { existsSync } from "node:fs";
import type { Denial } from "../evidence/denial.ts";
import { readText } from "../system/files.ts";
import { isObject, jsonIn } from "../system/values.ts";

/** What the launcher and the guards have written to a file, in order. */
export function denialsIn(file: string): (Denial & { at: number })[] {
  const events = (existsSync(file) ? readText(file) : "").split("\n").map(jsonIn).filter(isObject);
  return events.filter(({ kind }) => kind === "denied") as unknown as (Denial & { at: number })[];
}
