import { getPath, getQueryParams } from "hono/utils/url";
import type { CallEvidence, SentRequest } from "../../evidence/call.ts";
import { isObject, unique } from "../../system/values.ts";

/** A request that the stand-in answered, as a mock will see it. */
export interface SeenRequest {
  /** Absent for one that the plugin sent outside any call. */
  tool: string | undefined;
  host: string;
  /** Its method and path. A step that the plugin makes anew for each request is `*`. */
  route: string;
  /** The same, with `*` for the call's arguments too. */
  anyRoute: string;
  /** The words of its query and body that come from neither the arguments nor chance. */
  words: string[];
  /** The texts among the arguments that are in its query or body. */
  carries: string[];
  isAboutArguments: boolean;
  answer: NonNullable<SentRequest["standInAnswer"]>;
}

/** A UUID, a time or a nonce. */
const BY_CHANCE = /\d{8}|\d{4}-\d\d-\d\d|^(?=(?:\D*\d){3})[\w-]{16,}$/;
const TELLING_LENGTH = 4;

export function seenRequests({
  tool,
  args,
  requests,
}: Pick<CallEvidence, "args" | "requests"> & { tool?: string }): SeenRequest[] {
  const values = leavesOf(args).map(String);
  // A short word may be an action, which tells one request from another.
  const invented = values.filter((value) => !/^[a-z_]+$/i.test(value));
  return requests.flatMap(({ method, url, body, standInAnswer: answer }) => {
    if (!answer) return [];
    const steps = getPath({ url } as Request).split("/");
    const isArgument = (step: string): boolean =>
      invented.some((value) =>
        [value, encodeURIComponent(value)].some(
          (spelling) => step === spelling || (value.length >= TELLING_LENGTH && step.includes(spelling)),
        ),
      );
    const routeWithout = (varies: (step: string) => boolean): string =>
      `${method} ${steps.map((step) => (step && varies(step) ? "*" : step)).join("/")}`;
    const text = `${JSON.stringify(getQueryParams(url))} ${body}`;
    const carries = unique(
      values.filter(
        (value) => value.length >= TELLING_LENGTH && !/^(?:true|false|null)$/.test(value) && text.includes(value),
      ),
    );
    const ownText = invented.reduce(
      (rest, value) => (value.length >= TELLING_LENGTH ? rest.replaceAll(value, " ") : rest),
      text,
    );
    return {
      tool,
      host: new URL(url).host,
      route: routeWithout((step) => BY_CHANCE.test(step) && !isArgument(step)),
      anyRoute: routeWithout((step) => BY_CHANCE.test(step) || isArgument(step)),
      words: unique(ownText.split(/[^\w-]+/).filter((word) => /^[a-z_][a-z_-]{1,60}\d?$/i.test(word))),
      carries,
      isAboutArguments: carries.length > 0 || steps.some(isArgument),
      answer,
    };
  });
}

export function leavesOf(value: unknown): unknown[] {
  return Array.isArray(value) || isObject(value) ? Object.values(value).flatMap(leavesOf) : [value];
}
