import type { Omitting, LostResult, Obstacle } from "../../evidence/cause.ts";
import { quoted } from "../../system/values.ts";
import type { Explanation, Phrases } from "./phrases.ts";

const ONLY_PROTOCOL = "write nothing but protocol messages to standard output; log to standard error";
const INTO_CONTENT = 'put the answer, or that there is none, into content: [{ type: "text", text }]';

export const serverObstacles = {
  "not-fetched": "correct the server's command, or install the server yourself and name its program",
  "code-missing": "correct the server's command, or install what it lacks; it has a scratch home",
  "no-list":
    "correct the server's command, its variables or the error above; it has a scratch home, and only the variables in its env",
  "not-reached": "start the server, or correct its url",
  "noise-on-output": ONLY_PROTOCOL,
  "bad-framing": 'write each message as one line of JSON with "jsonrpc": "2.0", with no header before it',
  "not-connected": "correct what is named above; for a slow start, raise connectionTimeoutMs in the server's entry",
  "variables-withheld": ({ names }) => `make the server start without ${names.join(", ")}`,
  "other-transport": ({ transport }) => `set  "transport": "${transport}"  in its entry`,
  "slow-list": "answer tools/list at once, or set requestTimeoutMs in the server's entry",
  "null-cursor": "leave nextCursor out of the last page",
  "invalid-list": "answer tools/list with { tools: [ … ] }",
  "dangling-reference": "define that $ref in the schema, or write it out",
  "invalid-tool": ({ tool, field }) => {
    const schema = /^\w+Schema/.exec(field)?.[0];
    const example = '{ "type": "object", "properties": {} }';
    return schema ? `give ${quoted([tool])} an ${schema} such as ${example}` : `correct ${field} of ${quoted([tool])}`;
  },
} satisfies Partial<Phrases<Obstacle, string>>;

export const serverAbsences = {
  "listed-twice": ({ tool }, host) => [
    listed(tool, ` more than once, and ${host} drops such a name in silence`),
    "list each name once",
  ],
  "needs-task": ({ tool }, host) => [
    listed(tool, ` as one that must run as a task, which ${host} cannot do`),
    'set its execution.taskSupport to "optional", and answer a plain call too',
  ],
  "listed-in-vain": ({ tool }, host) => [
    listed(tool, `, but ${host} does not offer it`),
    "check that the server lists it in every session, and that no tools.deny or tools.allow hides it",
  ],
} satisfies Partial<Phrases<Omitting, Explanation>>;

/** Each follows "The tool returned". */
export const lostResults: Phrases<LostResult, Explanation> = {
  "invalid-result": ({ issue }) => [
    `a result that the protocol does not allow (${issue}), so the model gets an error`,
    'return { content: [{ type: "text", text }] }',
  ],
  "against-output-schema": ({ issue }) => [
    `a result against its outputSchema (${issue}), so the model gets an error`,
    "return structuredContent that fits the tool's outputSchema, or remove that schema",
  ],
  "noise-on-line": ({ text }) => [
    `its answer on one line with ${JSON.stringify(text)}, so the host drops it and the call times out`,
    ONLY_PROTOCOL,
  ],
  "no-content": ({ text }) => [`${text}, with no content, so the model is told only that it completed`, INTO_CONTENT],
  "empty-content": ["empty content, so the model is told only that it completed", INTO_CONTENT],
  "only-binary": [
    "only audio or binary data, of which the model gets just the type or address",
    "add a text part that says what it holds",
  ],
};

function listed(tool: string, why: string): string {
  return `The server lists ${quoted([tool])}${why}, so no agent gets it.`;
}
