// The app's tables. A real app would keep them in a database.

export interface Agent {
  id: string;
  name: string;
  /** Its grants. */
  tools: string[];
  /** The helpdesk in which it opens tickets. */
  connectionId?: string;
}

export interface Connection {
  id: string;
  url: string;
  apiKey: string;
}

export interface AuditEntry {
  at: string;
  agentId: string;
  tool: string;
  callId: string;
  outcome: "success" | "failure";
  error?: string;
}

export interface Approval {
  id: string;
  description: string;
}

export const store = {
  agents: new Map<string, Agent>([["assistant", { id: "assistant", name: "Assistant", tools: [] }]]),
  connections: new Map<string, Connection>(),
  approvals: new Map<string, Approval>(),
  audit: [] as AuditEntry[],
  /** How the gateway offers tools to the model, and how long it waits for an approval. */
  settings: { toolSearch: false, codeMode: false, approvalSeconds: 120 },
};
