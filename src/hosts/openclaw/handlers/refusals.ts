import type { Flaw, HandlerKind } from "../../../evidence/handler.ts";
import type { HandlerShape } from "../../../tap/node/events.ts";
import { quoted } from "../../../system/values.ts";
import { SUCCESSORS } from "./hooks.ts";

interface Refusal {
  kind: HandlerKind;
  /** Its first group, if it has one, is the handler's name. */
  line: RegExp;
  /** Which handlers a line with no name is about. */
  fits?: (shape: HandlerShape) => boolean;
  fix: string | ((name: string) => string);
}

const OTHER_NAME = "give it a name that neither the host nor another plugin has";
const COMMAND_SHAPE = "register it as  api.registerCommand({ name, description, handler })";

const REFUSALS: Refusal[] = [
  { kind: "hook", line: /unknown typed hook "(.*)" ignored/, fix: fixForUnknownHook },
  {
    kind: "hook",
    line: /hook event "(.*?)" is dispatched by the typed hook runner only/,
    fix: (name) => `register it with  api.on(${quoted([name])}, handler)`,
  },
  {
    kind: "hook",
    line: /typed hook "(.*?)" blocked by .*allowPromptInjection/,
    fix: "remove hooks.allowPromptInjection: false from the plugin's entry in the host's config",
  },
  {
    kind: "command",
    line: /command registration failed: Command (?:name )?"(.*?)" (?:is reserved|already)/,
    fix: OTHER_NAME,
  },
  {
    kind: "command",
    line: /command registration (?:missing name|failed: Command name (?:must|cannot))/,
    fits: ({ name }) => !/^[a-z][\w-]*$/i.test(name),
    fix: "give it a name that starts with a letter, with no slash, and has only letters, digits, - and _",
  },
  {
    kind: "command",
    line: /command registration failed: Command handler/,
    fits: ({ hasFunction }) => !hasFunction,
    fix: COMMAND_SHAPE,
  },
  {
    kind: "command",
    line: /command registration failed: Command description/,
    fits: ({ isDescribed }) => !isDescribed,
    fix: COMMAND_SHAPE,
  },
  {
    kind: "route",
    line: /http route registration missing or invalid auth: (\S+)/,
    fix: 'add  auth: "gateway"  to have the host check its token, or  auth: "plugin"  if the handler checks the caller',
  },
  {
    kind: "route",
    line: /http route (?:overlap rejected|replacement rejected|already registered): (\S+)/,
    fix: "give it a path that no other route covers",
  },
  {
    kind: "route",
    line: /http route registration missing path/,
    fits: ({ name, hasFunction }) => !name.startsWith("/") || !hasFunction,
    fix: "register it as  api.registerHttpRoute({ path, auth, handler })",
  },
  { kind: "method", line: /gateway method already registered: (\S+)/, fix: OTHER_NAME },
  { kind: "service", line: /\] service already registered: (.*?) \(/, fix: OTHER_NAME },
  {
    kind: "service",
    line: /\] service registration (?:id cannot be normalized|missing id)/,
    fits: ({ name, hasFunction }) => name === "(unnamed)" || !hasFunction,
    fix: "register it as one object:  api.registerService({ id, start, stop })",
  },
];

/** The line of the plugin's log in which the host refuses a handler, with the fix for that. */
export function refusalOf(
  shapes: HandlerShape[],
  log: string[],
): (Omit<Flaw, "isCertain"> & { line: string }) | undefined {
  for (const { kind, line: pattern, fits, fix } of REFUSALS) {
    for (const shape of shapes.filter((each) => each.kind === kind)) {
      const line = log.find((each) => {
        const match = pattern.exec(each);
        return match && (fits ? fits(shape) : match[1]?.toLowerCase() === shape.name.toLowerCase());
      });
      if (line)
        return {
          line,
          cause: `the log says: ${diagnosticIn(line)}`,
          fix: typeof fix === "string" ? fix : fix(shape.name),
        };
    }
  }
  return undefined;
}

/** The host's own words in a line of its log. */
export function diagnosticIn(line: string): string {
  return line.replace(/^(\[[\w/-]+\] )+/, "").replace(/ \(plugin=.*$/, "");
}

function fixForUnknownHook(name: string): string {
  if (name.includes(":")) return `register it with  api.registerHook(${quoted([name])}, handler, { name })`;
  const successors = SUCCESSORS[name];
  return successors
    ? `move its work to ${successors.join(" or ")}, which took its place`
    : "use the name of a hook that this release has (PluginHookName in openclaw/plugin-sdk lists them)";
}
