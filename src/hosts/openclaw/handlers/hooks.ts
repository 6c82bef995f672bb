// What the kit knows of the host's hooks. None of it accuses a plugin: the tap says whether a hook ran.

/** The host refuses these to a plugin that the installation has not granted access to conversations. */
export const CONVERSATION_HOOKS = [
  "before_model_resolve",
  "agent_turn_prepare",
  "before_prompt_build",
  "before_agent_reply",
  "before_agent_run",
  "llm_input",
  "llm_output",
  "before_agent_finalize",
  "agent_end",
];

/** Any turn with a tool call fires these. */
export const TURN_HOOKS = [
  ...CONVERSATION_HOOKS,
  "before_message_write",
  "model_call_started",
  "model_call_ended",
  "before_tool_call",
  "after_tool_call",
  "tool_result_persist",
];

/** The host may fire these after it has sent its reply. */
export const LATE_HOOKS = ["agent_end", "llm_output", "after_tool_call", "model_call_ended"];

export const CHAT_HOOKS = [
  "message_received",
  "before_dispatch",
  "reply_dispatch",
  "session_start",
  "reply_payload_sending",
  "message_sending",
  "message",
  "message:received",
  "message:preprocessed",
];

/** The host's own commands, with the hooks that each fires in a conversation that has begun. */
export const COMMAND_HOOKS: Record<string, string[]> = {
  "/reset": ["command:reset"],
  "/new": ["session_end", "before_reset", "command", "command:new"],
};

export const START_HOOKS = ["gateway_start", "gateway:startup"];
export const STOP_HOOKS = ["gateway_stop", "gateway:shutdown"];

/** The host does not wait for the promise of these, so what it resolves to is lost. */
export const SYNCHRONOUS_HOOKS = ["tool_result_persist", "before_message_write"];

/** What these return is meant for the model's prompt, in the fields below. */
export const PROMPT_HOOKS = ["before_prompt_build", "agent_turn_prepare"];
export const PROMPT_FIELDS = [
  "prependContext",
  "appendContext",
  "systemPrompt",
  "prependSystemContext",
  "appendSystemContext",
];

/** The fields that the host reads of these hooks' answers. */
export const ANSWER_FIELDS: Record<string, string[]> = {
  before_tool_call: ["block", "blockReason", "params", "requireApproval"],
  before_model_resolve: ["modelOverride", "providerOverride"],
  before_agent_reply: ["handled", "reply", "reason"],
  before_message_write: ["block", "message"],
  tool_result_persist: ["message"],
  message_sending: ["content", "cancel", "cancelReason", "metadata"],
};

/** Hooks that the host has removed, with those that took their place. */
export const SUCCESSORS: Record<string, string[]> = {
  before_agent_start: ["before_prompt_build", "before_model_resolve"],
};

export function canBeFired(name: string): boolean {
  return whatFires(name) !== undefined || START_HOOKS.includes(name);
}

/** "chat", or one of the host's commands. */
export function whatFires(name: string): string | undefined {
  if ([...TURN_HOOKS, ...CHAT_HOOKS].includes(name)) return "chat";
  return Object.keys(COMMAND_HOOKS).find((command) => COMMAND_HOOKS[command]?.includes(name));
}

export function grantSetting(id: string): string {
  return `plugins.entries.${id}.hooks.allowConversationAccess`;
}
