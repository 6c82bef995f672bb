import type { AgentLoss, Obstacle } from "../../evidence/cause.ts";
import { fixForProgrammingError } from "../../evidence/engine-errors.ts";
import { quoted } from "../../system/values.ts";
import { openclaw } from "./openclaw.ts";
import type { Explanation, HostWording, Phrases } from "./phrases.ts";

const LIST_ALWAYS = 'give its inputSchema "type": "object", and list it in every session and to every client';

export const agent: HostWording = {
  ...openclaw,
  process: "the agent",
  keepAlive: { tool: "return a smaller or plainer result", plugin: "list fewer tools, or plainer schemas" },
  fixFor: fixForProgrammingError,
  resultShape: 'the answer as text too: { content: [{ type: "text", text }] }',
  grantTool: () => LIST_ALWAYS,
};

export const agentLosses = {
  "later-page": ({ tool }, host) => [
    `The server lists ${quoted([tool])} after its first page, and ${host} offers no tool of those pages.`,
    "answer tools/list with all tools on one page",
  ],
  "name-merged": ({ tool, other }, host) => [
    `${host} respells ${quoted([tool])} and ${quoted([other])} as one name, and offers only the second.`,
    "give the tools names that differ in their letters or digits",
  ],
  "left-out": ({ tool }, host) => [`The server lists ${quoted([tool])}, but ${host} does not offer it.`, LIST_ALWAYS],
  "task-not-run": ({ tool }, host) => [
    `${quoted([tool])} must run as a task. ${host} offers it, but passes no call on to the server.`,
    'set its execution.taskSupport to "optional", and answer a plain call too',
  ],
} satisfies Phrases<AgentLoss, Explanation>;

export const agentObstacles = {
  "lost-by-agent": "serve it on stdio or streamable HTTP, and give every client the same tools, with plain schemas",
} satisfies Partial<Phrases<Obstacle, string>>;
