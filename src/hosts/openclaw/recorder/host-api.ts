import type { IncomingMessage, ServerResponse } from "node:http";
import type { RecorderConfig } from "./protocol.ts";

// The part of OpenClaw's plugin API that the recorder uses.

export interface HostConfig {
  agents?: {
    list?: { id: string; name?: string }[];
    entries?: Record<string, { name?: string }>;
    defaults?: { models?: Record<string, { codeMode?: unknown }> };
  };
  models?: { providers?: Record<string, { api?: string; models?: { id: string }[] }> };
  plugins?: { entries?: Record<string, { config?: RecorderConfig }> };
  tools?: { toolSearch?: boolean | { enabled?: boolean } };
}

export interface ToolEvent {
  toolName: string;
  toolCallId?: string;
  runId?: string;
  params?: Record<string, unknown>;
  result?: unknown;
  error?: string;
  durationMs?: number;
}

export interface TurnContext {
  agentId?: string;
  sessionKey?: string;
  config?: HostConfig;
}

export interface HostApi {
  config: HostConfig;
  pluginConfig?: RecorderConfig;
  runtime: { version: string; config: { current?(): HostConfig } };
  logger: { error(message: string): void };
  on(hook: string, handler: (event: ToolEvent, context: TurnContext) => void, options?: { priority: number }): void;
  registerTool(factory: (context: TurnContext) => object | null, options: { name: string }): void;
  registerHttpRoute(route: {
    path: string;
    auth: "gateway";
    handler(request: IncomingMessage, response: ServerResponse): Promise<boolean>;
  }): void;
}

export function agentsIn({ agents }: HostConfig = {}): string[] {
  const named = [...(agents?.list?.map(({ id }) => id) ?? []), ...Object.keys(agents?.entries ?? {})];
  return named.length > 0 ? named : ["main"];
}

export function agentNameIn({ config, agentId = "" }: TurnContext): string | undefined {
  return (config?.agents?.entries?.[agentId] ?? config?.agents?.list?.find(({ id }) => id === agentId))?.name;
}
