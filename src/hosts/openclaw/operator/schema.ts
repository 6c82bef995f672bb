import { z } from "zod";

// The parts of an openclaw.json that decide which tools an agent gets. Everything else is dropped unread.

const names = z.array(z.string()).optional();
const object = z.record(z.string(), z.unknown());

const lists = z.object({
  profile: z.enum(["minimal", "coding", "messaging", "full"]).optional(),
  allow: names,
  alsoAllow: names,
  deny: names,
});

const tools = lists
  .extend({
    byProvider: z.record(z.string(), lists).optional(),
    toolsBySender: object.optional(),
    subagents: object.optional(),
  })
  .refine(
    ({ allow, alsoAllow }) => !allow?.length || !alsoAllow?.length,
    "OpenClaw refuses allow and alsoAllow side by side; merge them into allow",
  );

/** A value of the wrong type here is for the host to refuse. */
const text = z.string().optional().catch(undefined);

const agent = z.object({
  tools: tools.optional(),
  sandbox: z.object({ mode: z.string().optional() }).optional(),
  workspace: text,
  default: z.unknown().optional(),
  model: z
    .union([z.string(), z.object({ primary: text, fallbacks: names.catch(undefined) })])
    .optional()
    .catch(undefined),
});

const plugins = z.object({
  enabled: z.boolean().optional(),
  allow: names,
  deny: names,
  load: z.object({ paths: names }).optional(),
  slots: z.record(z.string(), z.string()).default({}),
  entries: z
    .record(
      z.string(),
      z.object({ enabled: z.boolean().optional(), hooks: object.optional(), config: object.optional() }),
    )
    .default({}),
});

export const operatorSchema = z.object({
  tools: tools.default({}),
  agents: z
    .object({
      defaults: agent
        .extend({ models: z.record(z.string(), z.object({ alias: text })).catch({}) })
        .prefault({ models: {} }),
      list: z.array(agent.extend({ id: z.string().trim().min(1) })).default([]),
      entries: z.record(z.string(), agent).default({}),
    })
    .prefault({}),
  plugins: plugins.prefault({}),
  mcp: z.object({ servers: object.default({}) }).prefault({}),
  models: z
    .object({ providers: z.record(z.string(), z.object({ models: z.array(z.object({ id: text })).catch([]) })) })
    .catch({ providers: {} }),
  channels: object.catch({}),
  bindings: z.array(z.object({ agentId: text, match: object })).catch([]),
});

export type OperatorConfig = z.output<typeof operatorSchema>;
export type PluginRules = OperatorConfig["plugins"] & {
  /** The ids of the plugins that were found in a workspace. */
  inWorkspace?: string[];
};
export type ToolPolicy = z.output<typeof tools>;

export interface Policy {
  global: ToolPolicy;
  agents: Record<string, ToolPolicy>;
}
