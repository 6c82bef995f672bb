import type { CopyAnswer } from "../evidence/handler.ts";
import { type SchemaFlaw, TYPES } from "../rules/schema-flaws.ts";
import type { parameterRules, schemaRules, toolRules } from "../rules/table/tool.ts";
import { quoted, unique } from "../system/values.ts";
import { explain, remedyFor } from "./hosts/index.ts";
import { describeHidings } from "./notes.ts";
import { type About, named, type Sentence, type Sentences, type Topic } from "./sentences.ts";
import { key } from "./settings-hint.ts";

const REJECTED = "A major provider rejects that, and the whole turn fails.";
const REPORTED = "A major provider is reported to reject that, which fails the whole turn.";
const WRAP = 'make the top level { "type": "object", "properties": { … } }';
const LOOSEN = "remove one of the constraints that contradict each other, or make the parameter optional";

type ToolRules = Omit<typeof toolRules, "host-crashed/call"> & typeof schemaRules & typeof parameterRules;

export const toolSentences: Sentences<ToolRules> = {
  "service-not-shared/late": ({ service }, { it, host }) => [
    `The service ${quoted([service])} registers ${it} only as it starts, and ${host.label} takes it only from register().`,
    "register it in register() itself, and have it set up what it needs on first use, or keep that on globalThis",
  ],
  "service-not-shared/copies": ({ starter, started, unstarted }, { it, host }) => [
    `${host.label} runs ${it} in a copy of the plugin whose ${starter ? `${named(starter)} never ${starter.kind === "service" ? "starts" : "runs"}` : 'api.registrationMode is not "full"'}. There it ${told(unstarted)}, and in the other copy it ${told(started)}.`,
    "set up what it needs on first use, or keep that on globalThis, which the copies share",
  ],
  "arguments-ignored/in-form": ({ names, usedIn, lostIn, answer, why }, about) => {
    const [how, fix] = explain({ why }, about);
    const what = usedIn ? `uses ${quoted(names)} in ${usedIn}, and loses it` : `never read ${quoted(names)}`;
    return [`${about.it} ${what} in ${lostIn}. ${how} It answered: ${answer}`, fix];
  },
  "not-offered/by-policy": ({ hidings, obstacles, isUnloaded }, { it }) => [
    `${it} is installed, but no agent can call it. ${describeHidings(hidings)}`,
    `${unique(obstacles.map(remedyFor)).join(", and ")}; if no agent is meant to have it, ${isUnloaded ? "disable its plugin" : "deny it"}`,
  ],

  "bad-schema/name": (_args, { it }) => [
    `${it} is not a valid tool name. ${REJECTED}`,
    "use at most 64 letters, digits, _ and -",
  ],
  "bad-schema/digit": (_args, { it }) => [`${it} starts with a digit. ${REPORTED}`, "start the name with a letter"],
  "bad-schema/too-many": ({ amount }, { it }) => [
    `${it} is one of ${amount} tools. Where all are offered directly, OpenAI rejects the turn, since it takes at most 128.`,
    "merge some tools, or let a setting choose among them",
  ],
  "bad-schema/unreadable": ({ problem }, { it }) => [
    `${it} has a schema that ${problem}. ${REJECTED}`,
    "pass a plain JSON Schema; use $ref for recursion",
  ],
  "bad-schema/rejected": (flaw, about) => flawed(flaw, about, REJECTED),
  "bad-schema/reported": (flaw, about) => flawed(flaw, about, REPORTED),
  "bad-schema/repaired": (flaw, about) =>
    flawed(flaw, about, `Major providers reject that, but ${about.host.label} repairs it.`),
  "bad-schema/cut": ({ length, limit }, { it, host }) => [
    `${host.label} cuts the description that it offers ${it} with, from ${length} to ${limit} characters.`,
    'shorten its desc or instructions, or give native calls a summary as  instructions_format={"tool": …}',
  ],
  "bad-schema/unsatisfiable": ({ why }, { it }) => [
    `${it} has a schema that no arguments can satisfy: ${why}.`,
    LOOSEN,
  ],
  "bad-schema/loosened": ({ why }, { it, host }) => [
    `${it} has a schema that no arguments can satisfy: ${why}. ${host.label} shows the model a looser one.`,
    LOOSEN,
  ],

  "parameter-undeclared/read": ({ names }, topic) => [
    `${topic.it} reads ${quoted(names)}, which its schema does not declare, so no model sends it.`,
    `declare the parameter or stop reading it, ${orExempt(topic, "parameter-undeclared")}`,
  ],
  "parameter-undeclared/none": (_args, topic) => [
    `${topic.it} declares no parameters, so no probe can show that arguments reach it.`,
    `declare its parameters, ${orExempt(topic, "no-parameters")}`,
  ],
};

export function orExempt({ name }: Topic, rule: string): string {
  return `or exempt it with  tools: { ${key(name)}: { exempt: { "${rule}": "<reason>" } } }`;
}

function flawed({ flaw, found, path }: SchemaFlaw, { it }: About, effect: string): Sentence {
  const flaws: Record<SchemaFlaw["flaw"], Sentence> = {
    "union-at-top": [`${found} at the top of its schema`, WRAP],
    "no-object-at-top": ['a schema whose top-level type is not "object"', WRAP],
    "no-properties": [
      'a schema with no "properties"',
      'add "properties" and list in it each parameter that the tool reads, since a model sees no others',
    ],
    "parameter-name": [`the parameter name ${found}`, "use at most 64 letters, digits, _, . and -"],
    "no-schema": [`${found} in place of a schema`, 'write a schema there, such as { "type": "string" }'],
    "unknown-type": [`the unknown type ${found}`, `use one of ${TYPES.join(", ")}`],
    "no-items": ['an array with no "items"', `add "items" to ${path}`],
    tuple: [
      'a list of schemas as "items" (a tuple)',
      'give "items" one schema, with "minItems" and "maxItems", or use an object with a property for each position',
    ],
    required: ['a "required" that is no list', 'list the names in the parent object: "required": ["name"]'],
    properties: ['"properties" that are no object', 'write "properties": { "name": { … } }'],
    enum: ['an "enum" that is no list', "list the values, as Object.values() does"],
    "keyword-at-top": [`"${found}" at the top of its schema`, "move it to a parameter, or check it in the tool"],
    "open-tuple": ['"prefixItems" with no "items"', 'add "items", or use an object with a property for each position'],
    lookaround: ['a "pattern" with a lookahead or lookbehind', "simplify the pattern, and check the rest in the tool"],
    "enum-type": ['a number in the "enum" of a string', 'put the values in quotes, or make the type "number"'],
  };
  const [what, fix] = flaws[flaw];
  return [`${it} has ${what}${path ? ` at ${path}` : ""}. ${effect}`, fix];
}

function told({ text, failed, requests, wroteFile }: CopyAnswer): string {
  const work = requests > 0 ? "sent a request and " : wroteFile ? "wrote a file and " : "";
  return `${work}${failed ? "failed with" : "answered"} ${text === "" ? "nothing" : `“${text}”`}`;
}
