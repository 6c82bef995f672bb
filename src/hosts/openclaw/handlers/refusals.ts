import type { Objection } from "../../../evidence/cause.ts";
import type { HandlerKind } from "../../../evidence/handler.ts";
import type { HandlerShape } from "../../../tap/node/handler-events.ts";

/** The first group of `line` is the handler's name. Where it has none, `fits` tells which handlers it is about. */
type Refusal = [kind: HandlerKind, over: Objection, line: RegExp, fits?: (shape: HandlerShape) => boolean];

const REFUSALS: Refusal[] = [
  ["hook", "hook-is-event", /unknown typed hook "(.*:.*)" ignored/],
  ["hook", "hook-unknown", /unknown typed hook "(.*)" ignored/],
  ["hook", "hook-is-typed", /hook event "(.*?)" is dispatched by the typed hook runner only/],
  ["hook", "hook-may-not-inject", /typed hook "(.*?)" blocked by .*allowPromptInjection/],
  ["command", "name-taken", /command registration failed: Command (?:name )?"(.*?)" (?:is reserved|already)/],
  [
    "command",
    "command-name",
    /command registration (?:missing name|failed: Command name (?:must|cannot))/,
    ({ name }) => !/^[a-z][\w-]*$/i.test(name),
  ],
  ["command", "command-shape", /command registration failed: Command handler/, ({ hasFunction }) => !hasFunction],
  ["command", "command-shape", /command registration failed: Command description/, ({ isDescribed }) => !isDescribed],
  ["route", "route-auth", /http route registration missing or invalid auth: (\S+)/],
  ["route", "route-overlap", /http route (?:overlap rejected|replacement rejected|already registered): (\S+)/],
  [
    "route",
    "route-shape",
    /http route registration missing path/,
    (one) => !one.name.startsWith("/") || !one.hasFunction,
  ],
  ["method", "name-taken", /gateway method already registered: (\S+)/],
  ["service", "name-taken", /\] service already registered: (.*?) \(/],
  [
    "service",
    "service-shape",
    /\] service registration (?:id cannot be normalized|missing id)/,
    ({ name, hasFunction }) => name === "(unnamed)" || !hasFunction,
  ],
];

/** The host names neither the command in such a line, nor the event of the hook. */
export const FIELD_REFUSAL =
  /command registration failed: (Command (requiredScopes|channel|native|client|expose|descriptionLoc)|Native|Agent|Description)/;
export const TAKEN_HOOK_NAME = /\] hook already registered: /;

/** The line of the plugin's log in which the host refuses a handler. */
export function refusalOf(shapes: HandlerShape[], log: string[]): { line: string; over: Objection } | undefined {
  for (const [kind, over, pattern, fits] of REFUSALS) {
    for (const shape of shapes.filter((each) => each.kind === kind)) {
      const line = log.find((each) => {
        const match = pattern.exec(each);
        return match && (fits ? fits(shape) : match[1]?.toLowerCase() === shape.name.toLowerCase());
      });
      if (line) return { line, over };
    }
  }
  return undefined;
}

/** The host's own words in a line of its log. */
export function diagnosticIn(line: string): string {
  return line.replace(/^(\[[\w/-]+\] )+/, "").replace(/ \(plugin=.*$/, "");
}
