import { getPath, getQueryParams } from "hono/utils/url";
import type { CallEvidence, SentRequest } from "../../evidence/call.ts";
import { argumentsIn } from "../../evidence/proof.ts";
import { REDACTED, redactArguments, redactText, type Secrets } from "../../evidence/secrets.ts";
import { ID_START } from "../../evidence/stand-in.ts";
import { jsonIn, leavesOf, unique } from "../../system/values.ts";

/** A request that the stand-in answered, as a mock will see it. */
export interface SeenRequest {
  /** Absent for one that the plugin sent outside any call. */
  tool: string | undefined;
  host: string;
  /** Its method and path. A step that is an argument, that holds a secret, or that is new each time, is `*`. */
  route: string;
  /** The words of its query and body that come from neither the arguments nor chance. */
  words: string[];
  isAboutArguments: boolean;
  answer: NonNullable<SentRequest["standInAnswer"]>;
}

/** A UUID, a time or a nonce. */
const BY_CHANCE = /\d{8}|\d{4}-\d\d-\d\d|^(?=(?:\D*\d){3})[\w-]{16,}$/;
const TELLING_LENGTH = 4;
const ANY_ID = new RegExp(`${ID_START}-[\\da-f-]{27}`, "g");
/** The id of each thing that the mock answers with. */
export const MOCK_ID = `${ID_START}-0000-4000-8000-000000000001`;

export function seenRequests(
  { tool, args, requests }: Pick<CallEvidence, "args" | "requests"> & { tool?: string },
  secrets: Secrets,
): SeenRequest[] {
  const values = leavesOf(args).map(String);
  // A short word may be an action, which tells one request from another.
  const invented = values.filter((value) => !/^[a-z_]+$/i.test(value));
  return requests.flatMap(({ method, url, body, standInAnswer: answer }) => {
    if (!answer || answer.status >= 400) return [];
    const path = getPath({ url } as Request);
    const steps = path.split("/");
    const secretSteps = secrets.spansIn(path).flatMap(([start, end]) => stepsBetween(path, start, end));
    const isArgument = (step: string): boolean =>
      invented.some((value) =>
        [value, encodeURIComponent(value)].some(
          (spelling) => step === spelling || (value.length >= TELLING_LENGTH && step.includes(spelling)),
        ),
      );
    const varies = (step: string, index: number): boolean =>
      secretSteps.includes(index) || BY_CHANCE.test(step) || isArgument(step);
    const text = `${JSON.stringify(getQueryParams(url))} ${body}`;
    const ownText = invented.reduce(
      (rest, value) => (value.length >= TELLING_LENGTH ? rest.replaceAll(value, " ") : rest),
      redactText(text, secrets, false).replaceAll(REDACTED, " "),
    );
    return {
      tool,
      host: withoutSecretLabels(new URL(url).host, secrets),
      route: `${method} ${steps.map((step, index) => (step && varies(step, index) ? "*" : step)).join("/")}`,
      words: unique(ownText.split(/[^\w-]+/).filter((word) => /^[a-z_][a-z_-]{1,60}\d?$/i.test(word))),
      isAboutArguments: argumentsIn(`${url} ${body}`, args).length > 0,
      answer: { ...answer, body: redactBody(answer.body, secrets).replaceAll(ANY_ID, MOCK_ID) },
    };
  });
}

/** The numbers of the steps of a path that a span touches. */
function stepsBetween(path: string, start: number, end: number): number[] {
  const stepAt = (position: number): number => path.slice(0, position + 1).split("/").length - 1;
  return Array.from({ length: stepAt(end - 1) - stepAt(start) + 1 }, (_, offset) => stepAt(start) + offset);
}

function withoutSecretLabels(host: string, secrets: Secrets): string {
  const domain = /^(?:\*\.)?[^.]+\.(.+)/.exec(host)?.[1];
  return domain && secrets.spansIn(host).length > 0 ? withoutSecretLabels(`*.${domain}`, secrets) : host;
}

/** The stand-in copies values from a request into its answer. */
function redactBody(body: string, secrets: Secrets): string {
  const json = jsonIn(body);
  return json === undefined ? redactText(body, secrets) : JSON.stringify(redactArguments(json, secrets));
}
