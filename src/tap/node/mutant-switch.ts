import { randomUUID } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readText, writeJson } from "../../system/files.ts";

/** What the tap does to a tool's call. `recorded` changes nothing, and keeps the result for a later replay. */
export type CallChange =
  | { kind: "recorded" | "arguments-emptied" | "arguments-shifted" | "result-lost" | "exception-thrown" }
  | { kind: "parameter-dropped"; parameter: string }
  | { kind: "plausible-success"; result: unknown };

export interface MutantOrder {
  tool: string;
  change: CallChange;
}

/** The tap's word that it made the change. */
export interface Receipt {
  result?: unknown;
}

/** Each order has a receipt of its own, since a call that outlives its turn must not speak for a later one. */
export interface PostedOrder extends MutantOrder {
  receiptFile: string;
}

export function orderFileIn(scratch: string): string {
  return join(scratch, "mutant-order.json");
}

export function readIfThere<Content>(file: string): Content | undefined {
  return existsSync(file) ? (JSON.parse(readText(file)) as Content) : undefined;
}

/** Has the tap follow an order for the length of one turn. With no receipt, the turn ran unchanged. */
export async function underOrder<Result>(
  scratch: string,
  order: MutantOrder | undefined,
  turn: () => Promise<Result>,
): Promise<[Result, Receipt | undefined]> {
  const orderFile = orderFileIn(scratch);
  const receiptFile = join(scratch, `mutant-receipt-${randomUUID()}.json`);
  if (order) writeJson(orderFile, { ...order, receiptFile } satisfies PostedOrder);
  try {
    return [await turn(), readIfThere<Receipt>(receiptFile)];
  } finally {
    for (const file of [orderFile, receiptFile]) rmSync(file, { force: true });
  }
}
