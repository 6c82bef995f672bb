import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { readIfThere, writeJson } from "../../system/files.ts";
import type { MutantOrder, Receipt } from "../../evidence/mutant.ts";

/** Each order has a receipt of its own, since a call that outlives its turn must not speak for a later one. */
export interface PostedOrder extends MutantOrder {
  receiptFile: string;
}

export function orderFileIn(scratch: string): string {
  return join(scratch, "mutant-order.json");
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
