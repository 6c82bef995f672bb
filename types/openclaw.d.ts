// OpenClaw does not install on Node 20, so the part of its SDK types that the reference plugins use is declared here.
declare module "openclaw/plugin-sdk/core" {
  export interface AnyAgentTool {
    name: string;
    label: string;
    description: string;
    /** A JSON Schema. The host validates the arguments against it before `execute` runs. */
    parameters: object;
    execute(
      callId: string,
      params: unknown,
      signal?: AbortSignal,
    ): Promise<{ content: { type: "text"; text: string }[]; details: unknown }>;
  }

  export interface OpenClawPluginToolContext {
    agentId?: string;
    workspaceDir?: string;
    /** The host takes these three from the incoming message, so the model cannot choose them. */
    messageChannel?: string;
    requesterSenderId?: string;
    senderIsOwner?: boolean;
  }

  export interface OpenClawPluginApi {
    /** Already validated against the manifest's `configSchema`. */
    pluginConfig?: unknown;
    registerTool(
      tool: AnyAgentTool | ((context: OpenClawPluginToolContext) => AnyAgentTool | AnyAgentTool[] | null),
      options?: { name?: string; names?: string[]; optional?: boolean },
    ): void;
  }
}
