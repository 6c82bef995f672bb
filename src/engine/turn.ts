import type { CallEvidence } from "../evidence/call.ts";
import type { Form } from "../evidence/forms.ts";
import type { RecordedChat } from "../model/script.ts";
import { type ScriptedCall, turnTag } from "../model/triggers.ts";
import { runMark } from "../hosts/openclaw/call-ids.ts";
import { chat } from "../hosts/openclaw/client.ts";
import { isSecretName, secretsIn } from "../evidence/secrets.ts";
import { addSecrets } from "./resources.ts";
import type { Stack } from "./stack.ts";
import { KitError } from "../system/errors.ts";
import { gatherEvidence } from "../hosts/openclaw/observer.ts";
import { superviseTurn, type TurnEnd } from "./supervise.ts";

export interface TurnRequest {
  form: Form;
  /** Each tool at most once. With none given, the message must name a trigger. */
  calls?: ScriptedCall[];
  message?: string;
  /** Default: the first agent of the settings. */
  agent?: string;
  /** Letters and digits. Default: a new session. */
  session?: string;
  invented?: boolean;
  /** The caller looks at the form that was used, so another than the one asked for is no error. */
  anyForm?: boolean;
  /** Takes the message to the agent by some other way than the HTTP API, and gives the reply. */
  send?: (message: string, signal: AbortSignal) => Promise<string>;
}

export interface Turn {
  calls: CallEvidence[];
  requests: RecordedChat[];
  end: TurnEnd;
}

/** Drives one agent turn and gathers what each witness saw. A stack takes one turn at a time. */
export async function runTurn(stack: Stack, request: TurnRequest): Promise<Turn> {
  const { resources, gateway } = stack;
  const { form, calls, invented = false, agent = defaultAgent(stack) } = request;
  const turnId = `${runMark(resources.runId)}t${++resources.cursor.turn}`;
  const session = request.session ? `${runMark(resources.runId)}s${request.session}` : turnId;
  const message = `${request.message ?? "Call the scripted tools."}\n${turnTag(turnId)}`;

  // A password that is sent as an argument is one wherever the host or the tool repeats it.
  if (!invented) addSecrets(resources, secretsIn(calls, isSecretName));
  gateway.tap?.forgetRuns();
  await resources.model.register(turnId, calls);
  const send = (signal: AbortSignal): Promise<string> =>
    request.send?.(message, signal) ?? chat(gateway, { agent, session, form, message }, signal);
  const end = await superviseTurn(stack, send);
  const record = await resources.model.take(turnId);
  const used = record.requests[0]?.form ?? form;
  if (used !== form && !request.anyForm) throw new KitError(`The turn used the form ${used}, not ${form}.`);
  return { end, requests: record.requests, calls: await gatherEvidence(stack, record, { end, agent, form, invented }) };
}

function defaultAgent({ gateway }: Stack): string {
  return Object.keys(gateway.setup.agents)[0] ?? "main";
}
