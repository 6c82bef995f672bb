import { redactQuery } from "../evidence/secrets.ts";
import { groupBy } from "../system/group-by.ts";
import { shorten, unique } from "../system/values.ts";
import type { Proof } from "../evidence/proof.ts";
import type { JudgedCall } from "../rules/facts.ts";

const MAX_REQUESTS = 20;
const MAX_URL_LENGTH = 500;

/** A call's requests as a report may show them. */
export function shownRequests({ requests }: JudgedCall): Proof["requests"] {
  return requests.map(({ method, url, carries }) => ({
    method,
    url: shorten(url, MAX_URL_LENGTH),
    carries,
  }));
}

/** The first few that differ in method or URL, a signature aside, each with all that it ever carried. */
export function distinctRequests(requests: Proof["requests"]): Proof["requests"] {
  return groupBy(requests, ({ method, url }) => [method, redactQuery(url)])
    .slice(0, MAX_REQUESTS)
    .map((same) => ({ ...same[0], carries: unique(same.flatMap(({ carries }) => carries)) }));
}
