import type { Misfit } from "../evidence/call.ts";
import type { requestRules } from "../rules/table/request.ts";
import type { Sentences } from "./sentences.ts";

const OR_DESCRIPTION = "or the description if that is what is wrong";

export const requestSentences: Sentences<typeof requestRules> = {
  "bad-request/misprint": ({ request, line }, { it }) => [
    `${it} sent ${request} with a printed object in place of a value: ${line}`,
    "await a promise, and send a field of an object; if the value is a secret reference, list its setting under configContracts.secretInputs in the manifest, so that the host resolves it",
  ],
  "bad-request/misfit": ({ request, sent, ...misfit }, { it }) => [
    `${it} sent ${request}, and by the API's description ${describeMisfit(misfit, sent)}.`,
    `correct the request, ${OR_DESCRIPTION}`,
  ],
  "bad-request/unknown-field": ({ request, names }, { it }) => [
    `${it} sent ${request} with ${names.join(", ")}, which the API's description does not mention.`,
    `correct the name, ${OR_DESCRIPTION}`,
  ],
  "bad-request/unsent": ({ request, names }, { it }) => [
    `${it} reads ${names.join(", ")} of the answer to ${request}, which by its description the API never sends.`,
    `correct the name, ${OR_DESCRIPTION}`,
  ],
};

export function describeMisfit({ kind, at, expected }: Misfit, sent = ""): string {
  return {
    route: `there is no such path; the nearest is ${expected}`,
    method: `that path takes only ${expected}`,
    credentials: `it lacks its credentials: ${expected}`,
    media: `its body must be ${expected}, and is ${sent}`,
    missing: `${at} is required`,
    type: `${at} must be of the type ${expected}, and is ${sent}`,
    value: `${at} must fit ${expected}, and is ${sent}`,
    unknown: `there is no ${at}`,
  }[kind];
}
