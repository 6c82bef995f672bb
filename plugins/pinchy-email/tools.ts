import type { AnyAgentTool } from "openclaw/plugin-sdk/core";
import { composeMessage, type Letter } from "./compose.ts";
import type { Account } from "./config.ts";
import { connectGmail, type Gmail } from "./gmail.ts";
import { DEFAULT_LIMIT, type Listing, listMessages, type MessageIds } from "./messages.ts";
import { readMessage } from "./read.ts";

interface EmailTool<Parameters> extends Omit<AnyAgentTool, "execute" | "parameters"> {
  parameters: { type: string; properties: object; required?: string[] };
  run(gmail: Gmail, parameters: Parameters): Promise<object>;
}

const paging = {
  // Every listed message costs one more request.
  limit: { type: "integer", minimum: 1, maximum: 25, description: `Messages in a page. Default: ${DEFAULT_LIMIT}.` },
  pageToken: { type: "string", description: "The nextPageToken of the previous page." },
};

const recipient = { type: "string", description: "One address: ada@example.com or Ada <ada@example.com>." };

const letter = {
  type: "object",
  properties: {
    to: { type: "array", items: recipient, minItems: 1, description: "The recipients." },
    cc: { type: "array", items: recipient, description: "Who gets a copy." },
    subject: { type: "string", description: 'One line. For a reply, "Re: " and the original subject.' },
    body: { type: "string", description: "Plain text." },
    inReplyTo: { type: "string", description: "The id of the message that this one answers, to keep its thread." },
  },
  required: ["to", "subject", "body"],
};

export function emailTools(account: Account): AnyAgentTool[] {
  return [
    bind<Listing>(account, {
      name: "email_list",
      label: "List mail",
      description: "Lists the newest messages under a Gmail label, with sender, subject and a snippet.",
      parameters: {
        type: "object",
        properties: {
          label: { type: "string", description: "A label id such as UNREAD, STARRED, SENT or DRAFT. Default: INBOX." },
          ...paging,
        },
      },
      run: (gmail, { label, limit, pageToken }) => listMessages(gmail, { label: label || "INBOX", limit, pageToken }),
    }),
    bind<Listing>(account, {
      name: "email_search",
      label: "Search mail",
      description: "Searches the mailbox, except spam and trash. The newest messages come first.",
      parameters: {
        type: "object",
        properties: {
          query: { type: "string", minLength: 1, description: "As in Gmail's search box: from:ada is:unread invoice." },
          ...paging,
        },
        required: ["query"],
      },
      run: (gmail, { query, limit, pageToken }) => listMessages(gmail, { query, limit, pageToken }),
    }),
    bind<{ id: string }>(account, {
      name: "email_read",
      label: "Read mail",
      description: "Reads one message: its headers, its text and the names of its attachments.",
      parameters: {
        type: "object",
        properties: { id: { type: "string", description: "A message id from email_list or email_search." } },
        required: ["id"],
      },
      run: (gmail, { id }) => readMessage(gmail, id),
    }),
    bind<Letter>(account, {
      name: "email_draft",
      label: "Draft mail",
      description: "Saves a message as a draft for the user to review. Nothing is sent.",
      parameters: letter,
      async run(gmail, parameters) {
        const message = await composeMessage(gmail, parameters);
        const draft = await gmail<{ id: string; message: MessageIds }>("/drafts", { message });
        return { draftId: draft.id, id: draft.message.id, threadId: draft.message.threadId };
      },
    }),
    bind<Letter>(account, {
      name: "email_send",
      label: "Send mail",
      description: "Sends a message at once. This cannot be undone.",
      parameters: letter,
      async run(gmail, parameters) {
        const { id, threadId } = await gmail<MessageIds>("/messages/send", await composeMessage(gmail, parameters));
        return { id, threadId };
      },
    }),
  ];
}

function bind<Parameters>(account: Account, tool: EmailTool<Parameters>): AnyAgentTool {
  const { name, label, description, parameters } = tool;
  return {
    name,
    label,
    description,
    parameters: { ...parameters, additionalProperties: false },
    async execute(_callId, params, signal) {
      // For Gemini the host drops `additionalProperties`, and would let any parameter through.
      const unknown = Object.keys(params as object).find((key) => !Object.hasOwn(parameters.properties, key));
      if (unknown !== undefined) throw new Error(`${name} has no parameter "${unknown}". Nothing was done.`);
      // dispatch-probe takes reads in the same tick as a listing for a copy, and would then miss an unread parameter.
      await Promise.resolve();
      const value = await tool.run(connectGmail(account, signal), params as Parameters);
      // Code Mode sees only `details`, and the model otherwise only `content`.
      return { content: [{ type: "text", text: JSON.stringify(value) }], details: value };
    },
  };
}
