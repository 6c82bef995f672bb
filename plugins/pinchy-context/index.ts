import type { AnyAgentTool, OpenClawPluginApi, OpenClawPluginToolContext } from "openclaw/plugin-sdk/core";
import { type Author, MAX_CONTENT_BYTES, saveNote } from "./notes.ts";

type Config = { folder?: string };
type ToolResult = Awaited<ReturnType<AnyAgentTool["execute"]>>;

export default {
  id: "pinchy-context",
  name: "Pinchy Context",
  register(api: OpenClawPluginApi): void {
    const config = (api.pluginConfig ?? {}) as Config;

    api.registerTool(
      (context) => [
        {
          name: "pinchy_save_user_context",
          label: "Save user context",
          description:
            "Save what is known about the user you are talking to. Replaces the note saved for that user before.",
          parameters: noteParameters("user"),
          async execute(_callId, params) {
            const { user, content } = params as { user: string; content: string };
            const note = { section: "users", subject: user, content } as const;
            return success({ saved: saveNote(configuredFolder(config), note, authorOf(context)) });
          },
        },
      ],
      { names: ["pinchy_save_user_context"] },
    );

    api.registerTool({
      name: "pinchy_save_org_context",
      label: "Save organization context",
      description: "Save what is known about an organization. Replaces the note saved for that organization before.",
      parameters: noteParameters("organization"),
      async execute(_callId, params) {
        const { organization, content } = params as { organization: string; content: string };
        const note = { section: "organizations", subject: organization, content } as const;
        return success({ saved: saveNote(configuredFolder(config), note) });
      },
    });
  },
};

function noteParameters(subject: "user" | "organization"): object {
  return {
    type: "object",
    properties: {
      [subject]: { type: "string", minLength: 1, description: `The name or id of the ${subject}.` },
      content: { type: "string", description: `The whole note, as Markdown of up to ${MAX_CONTENT_BYTES} bytes.` },
    },
    required: [subject, "content"],
    additionalProperties: false,
  };
}

function configuredFolder({ folder }: Config): string {
  if (!folder) throw new Error("pinchy-context is not configured: set plugins.entries.pinchy-context.config.folder.");
  return folder;
}

/** Turns with no sender, such as scheduled ones, count as one person. */
function authorOf({ messageChannel = "", requesterSenderId, senderIsOwner }: OpenClawPluginToolContext): Author {
  return { id: requesterSenderId ? `${messageChannel}:${requesterSenderId}` : "", isOwner: senderIsOwner === true };
}

function success(value: object): ToolResult {
  return { content: [{ type: "text", text: JSON.stringify(value) }], details: value };
}
