import { z } from "zod";

type Given<Value> = Value | Promise<Value>;

/** A team's own app on top of OpenClaw, as a suite needs it. */
export interface App {
  /** Sends `text` unchanged as a user's message. It may wait for the reply that the user sees, and return that. */
  send(message: { agent: string; conversation: string; text: string; signal: AbortSignal }): unknown;
  /** The rows of the app's own audit log for a call. More may be given, since the kit picks by `tool` and `callId`. */
  audit?(call: { since: Date; tool: string; callId: string }): Given<z.input<typeof appRows>>;
  /** `true`, or why the app cannot take a turn now. */
  ready?(): Given<boolean | string>;
  /** Finds or makes an agent that has these tools. `undo` takes back what this call has made. */
  ensureAgent?(name: string, tools: string[]): Given<z.input<typeof appAgent>>;
}

const anyFunction = z.custom<() => unknown>((value) => typeof value === "function", "expected a function");
const optional = anyFunction.optional();
const parts = z.object({ send: anyFunction, audit: optional, ready: optional, ensureAgent: optional });

/** The object is kept as it is, since its methods may use `this`. */
export const appSchema = z.custom<App>().superRefine((app, context) => {
  for (const { path, message } of parts.safeParse(app).error?.issues ?? [])
    context.addIssue({ code: "custom", path, message });
});

export const appRows = z.array(
  z.object({
    tool: z.string(),
    outcome: z.enum(["success", "failure"]),
    callId: z.string().nullish(),
    error: z.string().nullish(),
  }),
);

export const appAgent = z.object({ id: z.string().min(1), undo: optional });

/** How the scripted model presents itself to an app that discovers it. */
export const modelSchema = z.strictObject({
  name: z.string().regex(/^\S+$/, "expected a name with no space, such as llama3.2").optional(),
  capabilities: z.array(z.string().min(1)).optional(),
});

export type ModelLooks = z.output<typeof modelSchema>;
