import { z } from "zod";

// The parts of an openclaw.json that decide which tools an agent gets. Everything else is dropped unread.

const names = z.array(z.string()).optional();
const object = z.record(z.string(), z.unknown());

const tools = z
  .object({
    profile: z.enum(["minimal", "coding", "messaging", "full"]).optional(),
    allow: names,
    alsoAllow: names,
    deny: names,
    byProvider: object.optional(),
  })
  .refine(
    ({ allow, alsoAllow }) => !allow?.length || !alsoAllow?.length,
    "OpenClaw refuses allow and alsoAllow side by side; merge them into allow",
  );

const agent = z.object({
  tools: tools.optional(),
  sandbox: z.object({ mode: z.string().optional() }).optional(),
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
      defaults: agent.default({}),
      list: z.array(agent.extend({ id: z.string().trim().min(1) })).default([]),
      entries: z.record(z.string(), agent).default({}),
    })
    .prefault({}),
  plugins: plugins.prefault({}),
});

export type OperatorConfig = z.output<typeof operatorSchema>;
export type PluginRules = OperatorConfig["plugins"];
export type ToolPolicy = Omit<z.output<typeof tools>, "byProvider">;

export interface Policy {
  global: ToolPolicy;
  agents: Record<string, ToolPolicy>;
}
