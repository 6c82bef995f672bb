import { misfitsOfAnswer, misfitsOfRequest, type Surroundings } from "../api/requests.ts";
import type { CallEvidence, SentRequest } from "../evidence/call.ts";
import { givenIn, isGivenIn } from "../evidence/proof.ts";
import { leavesOf } from "../system/values.ts";
import { setupOf, type Stack } from "./stack.ts";

/** A call's requests, each with the ways in which it, and a mock's answer to it, depart from the API's description. */
export function heldToApis(stack: Stack, call: CallEvidence): SentRequest[] {
  const { operations, settings } = stack.resources;
  if (operations.length === 0 || call.requests.length === 0) return call.requests;
  const plugins = stack.session.plugins();
  const values = leavesOf([
    setupOf(stack).pluginConfig,
    settings.env,
    settings.hostConfig,
    plugins.map(({ madeUp }) => madeUp),
  ]);
  const around: Surroundings = {
    addresses: values.flatMap((value) =>
      /^https?:/.test(String(value)) && URL.canParse(String(value)) ? new URL(String(value)) : [],
    ),
    isOnlyPlugin: plugins.length === 1,
    isGiven: isGivenIn(call),
    paths: givenIn(call).filter((value) => /\w\/\w/.test(value)),
  };
  return call.requests.map((request) => ({
    ...request,
    misfits: misfitsOfRequest(operations, request, around),
    answer: request.answer?.isMock
      ? { ...request.answer, misfits: misfitsOfAnswer(operations, request, around) }
      : request.answer,
  }));
}
