import type { Dropping, LostAnswer, Objection } from "../../evidence/cause.ts";
import { quoted } from "../../system/values.ts";
import type { Explanation, Phrases } from "./phrases.ts";

const OBJECTIONS: Record<Objection, string> = {
  "name-taken": "give it a name that neither the host nor another plugin has",
  "hook-unknown": "use the name of a hook that this release has (PluginHookName in openclaw/plugin-sdk lists them)",
  "hook-is-event": 'register it with  api.registerHook("<name>", handler, { name })',
  "hook-is-typed": 'register it with  api.on("<name>", handler)',
  "hook-may-not-inject": "remove hooks.allowPromptInjection: false from the plugin's entry in the host's config",
  "command-name": "give it a name that starts with a letter, with no slash, and has only letters, digits, - and _",
  "command-shape": "register it as  api.registerCommand({ name, description, handler })",
  "command-field": "correct the field that the host names",
  "route-auth":
    'add  auth: "gateway"  to have the host check its token, or  auth: "plugin"  if the handler checks the caller',
  "route-overlap": "give it a path that no other route covers",
  "route-shape": "register it as  api.registerHttpRoute({ path, auth, handler })",
  "service-shape": "register it as one object:  api.registerService({ id, start, stop })",
  "engine-unfit":
    "give the engine what the host names; it needs info (with id, name and transcriptSemantics), ingest, assemble, compact and commitTurn",
  "skill-file":
    'ship the folder with a SKILL.md in it ("files" in package.json), or correct "skills" in openclaw.plugin.json',
  "skill-place": "move the skill into the plugin's folder",
  "skill-front-matter": "start <name> with a name and a description, between two lines of ---",
};
const IN_FULL_COPY: Explanation = [
  `It was registered where api.registrationMode is "full", as a channel's registerFull is, and not in the copy of the plugin that turns use`,
  "register it each time that register() runs, whatever api.registrationMode is",
];
const AS_CONTEXT = "return the text as  { prependContext: … }";
const AS_TEXT = "return  { text: … }  from its handler, with a string";

export const droppings: Phrases<Exclude<Dropping, { kind: "no-such-event" | "replaced" }>, Explanation> = {
  refused,
  "refused-once": refused,
  "not-granted": ({ setting }) => [
    "The config does not grant the plugin access to conversations",
    `set ${setting} to true`,
  ],
  "never-imported": [
    "It never imports the plugin, since nothing in openclaw.plugin.json asks for that, unless the installation's config has hook settings for it",
    'add  "activation": { "onStartup": true }  to openclaw.plugin.json',
  ],
  "no-function": ({ member }) => ["It has no function to run", `give it a function as its ${member}`],
  "registered-late": [
    "It was registered after register() had returned",
    "register it in register() itself, before any await",
  ],
  "only-in-full-copy": IN_FULL_COPY,
  "partly-in-full-copy": IN_FULL_COPY,
  "unknown-event": [
    "The host lists its event as unknown",
    'use an event that this release has, such as "command:new", or a hook of api.on',
  ],
  "taken-for-skill": [
    "The message went to the model as text",
    "give it a name that no skill has, since the host takes /name for a skill first",
  ],
  "takes-no-arguments": [
    "Its answer depends on its arguments, but a message that has any goes to the model as text",
    "register it with  acceptsArgs: true",
  ],
  "path-has-parameters": [
    "The host compares paths letter by letter, and knows no parameters",
    'register the fixed start of the path, with  match: "prefix"',
  ],
  "route-answered-by-host": ({ got }) => [neverReached(got), "give it a path that the host does not serve itself"],
  "answered-by-host": ({ got }) => [neverReached(got), "register it whatever api.registrationMode is"],
  "not-held": ({ said }) => [
    `It is not among what the host holds${said ? `, and the log says: ${said}` : ""}`,
    said ? "correct what the host names" : "compare the registration with its type in openclaw/plugin-sdk",
  ],
  "not-declared": ({ key, name }) => [
    "The host refuses a config that selects it, since openclaw.plugin.json does not declare it",
    `add ${quoted([name])} to contracts.${key} in openclaw.plugin.json`,
  ],
  "no-skill-file": ({ path }) => [`There is no SKILL.md in ${path}`, OBJECTIONS["skill-file"]],
  "skill-name-taken": ["Another skill has its name", "give it a name of its own"],
};

export const lostAnswers: Phrases<Exclude<LostAnswer, { kind: "not-a-message" }>, Explanation> = {
  "bare-for-prompt": (cause) => [notInPrompt(cause), AS_CONTEXT],
  "not-for-prompt": (cause) => [notInPrompt(cause), AS_CONTEXT],
  "other-hook's-field": (cause) => [notInPrompt(cause), `return ${cause.field} from the hook before_prompt_build`],
  "not-in-prompt": (cause) => [
    notInPrompt(cause),
    "add to the system prompt with appendSystemContext, which no other plugin replaces",
  ],
  "fields-unread": ({ fields, known }) => [
    `It returned ${fields.includes("") ? "false" : quoted(fields)}, which the host does not read`,
    `return nothing, or an object with some of ${known.join(", ")}`,
  ],
  "promise-not-awaited": [
    "It returned a promise, and the host takes this hook's answer only if it comes at once",
    "remove async from the handler, and return the answer itself",
  ],
  overran: ({ said }) => [`The host gave up on it: ${said}`, "answer sooner, or register it with a larger timeoutMs"],
  "other-shape": ({ wanted, got }) => [
    `It returned ${got || "no fields"}, which the host cannot use`,
    `return  ${wanted}`,
  ],
  "not-a-reply": ({ fields, got }) => [
    instead(`returned ${fields.includes("") ? "a bare value" : `${quoted(fields)}, with no string as "text"`}`, got),
    AS_TEXT,
  ],
  "empty-reply": ({ got }) => [instead("returned no text", got), AS_TEXT],
  "text-not-passed-on": ({ got }) => [instead("returned a text", got), AS_TEXT],
  "result-first": ({ got }) => [instead("gave respond its result first", got), "call  respond(true, result)"],
  "not-json": ({ got }) => [
    instead("answered with a result", got),
    "answer with plain JSON, which has no BigInt and no cycle",
  ],
};

function refused({ over, name, said, successors }: Dropping & { kind: "refused" | "refused-once" }): Explanation {
  const fix = successors ? `move its work to ${successors.join(" or ")}, which took its place` : OBJECTIONS[over];
  return [`The log says: ${said}`, fix.replace("<name>", () => name)];
}

function neverReached(got: string): string {
  return `A request for it never reached the plugin, and was answered: ${got}`;
}

function notInPrompt({ field, text }: { field: string; text: string }): string {
  return `It returned ${field === "" ? "a bare value" : quoted([field])}, and the model did not get that: ${text}`;
}

function instead(what: string, got: string): string {
  return `It ${what}, and its caller got: ${got || "nothing"}`;
}
