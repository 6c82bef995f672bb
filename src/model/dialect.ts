import type { ModelEvidence } from "../evidence/call.ts";
import type { Surface } from "../evidence/forms.ts";
import type { OfferedTool, ToolCall } from "./conversation.ts";

/** A scripted call, with what the host has answered to it so far. */
export interface CallExchange {
  call: ToolCall;
  offered: OfferedTool[];
  /** A result is absent where the host went on without giving one. */
  exchanges: { name: string; result: string | undefined }[];
}

/** How a model reaches tools on one kind of host. */
export interface Dialect {
  /** Whether a user message is the host's own, and so starts no round. */
  isHostNote(text: string): boolean;
  /** Whether a tool message is what the host puts in place of a result that it has lost. */
  isPlaceholder(text: string): boolean;
  surfaceOf(offered: OfferedTool[]): Surface;
  /** What the model sends next for this call; nothing once it has the result. */
  next(attempt: CallExchange): ToolCall[];
  read(attempt: CallExchange): ModelEvidence;
}
