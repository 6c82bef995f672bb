import { expect } from "dispatch-probe/playwright";
import { api } from "../client.ts";
import type { Approval } from "../server/store.ts";

export { expect, test } from "../../shared/fixtures.ts";

export async function noteOn(path: string): Promise<string | null> {
  return (await api<{ text: string | null }>("GET", `/api/notes/${path}`)).text;
}

/** Answers, as the user would, the approval that has this word in it. */
export async function decide(word: string, approve: boolean): Promise<void> {
  const find = async (): Promise<Approval | undefined> =>
    (await api<Approval[]>("GET", "/api/approvals")).find(({ description }) => description.includes(word));
  // The run's first probe also waits for the stability window.
  await expect.poll(find, { timeout: 120_000, intervals: [100] }).toBeDefined();
  await api("POST", `/api/approvals/${(await find())?.id}`, { approve });
}
