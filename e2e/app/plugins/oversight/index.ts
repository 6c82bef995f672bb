interface ToolEvent {
  toolName: string;
  toolCallId: string;
  params: object;
  error?: string;
}

interface Api {
  pluginConfig: { appUrl: string; token: string; askBefore: string[]; timeoutMs: number };
  on(hook: string, handler: (event: ToolEvent, context: { agentId: string }) => unknown): void;
}

export default function register(api: Api): void {
  const { appUrl, token, askBefore, timeoutMs } = api.pluginConfig;

  api.on("before_tool_call", ({ toolName, params }) => {
    if (!askBefore.includes(toolName)) return undefined;
    const description = JSON.stringify(params).slice(0, 250);
    return { requireApproval: { title: `Allow ${toolName}?`, description, timeoutMs } };
  });

  // The gateway also reports calls that no tool ever got.
  api.on("after_tool_call", async ({ toolName: tool, toolCallId: callId, error }, { agentId }) => {
    await fetch(`${appUrl}/internal/audit`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify({ agentId, tool, callId, outcome: error === undefined ? "success" : "failure", error }),
    });
  });
}
