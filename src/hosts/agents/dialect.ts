import type { DeliveredResult } from "../../evidence/call.ts";
import type { Form } from "../../evidence/forms.ts";
import { chatRequest, type OfferedTool, type ToolCall } from "../../model/conversation.ts";
import type { Dialect } from "../../model/dialect.ts";
import { replyAbout } from "../../model/round.ts";
import { requestJson } from "../../system/http.ts";

/** One turn of an agent's, with the tools under the kit's names. */
export interface Turn {
  form: Form;
  text: string;
  tools: OfferedTool[];
  /** Makes the model's calls, and gives what came back for each. */
  make: (calls: ToolCall[]) => Promise<(DeliveredResult | undefined)[]>;
}

/** The model's side of `playTurn`. */
export function agentDialect(forms: Form[]): Dialect {
  return {
    forms,
    formOf: ({ model }) => model as Form,
    roundOf: ({ messages: [prompt, ...followers] }) => ({ prompt: prompt?.text ?? "", followers }),
    play(calls, { tools }, { followers }) {
      const seen = calls.map(({ id, name }) => {
        const [tool, given] = [tools.find((each) => each.name === name), followers.find((each) => each.answers === id)];
        const result = given && (JSON.parse(given.text) as DeliveredResult);
        return { offered: tool !== undefined, offeredSchema: tool?.schema, result };
      });
      const due = followers.length > 0 ? [] : calls.filter(({ onlyLooks }, at) => !onlyLooks && seen[at]?.offered);
      const text = seen.map((each, at) => replyAbout(calls[at]?.name ?? "", each)).join("\n");
      return { answer: due.length > 0 ? { toolCalls: due } : { text }, seen };
    },
  };
}

/** Shows the scripted model what an agent has offered, and then what it has sent back. Gives the model's reply. */
export async function playTurn(modelUrl: string, { form, text, tools, make }: Turn): Promise<string> {
  const offered = tools.map(({ name, schema }) => ({ function: { name, parameters: schema } }));
  const messages: object[] = [{ role: "user", content: text }];
  for (;;) {
    const body = { model: form, stream: false, tools: offered, messages };
    const { message } = await requestJson<{ message: object }>(`${modelUrl}/api/chat`, { body });
    const [said] = chatRequest.parse({ model: form, messages: [message] }).messages;
    if (!said?.toolCalls.length) return said?.text ?? "";
    const calls = said.toolCalls.map(({ id = "", ...call }) => ({ id, ...call }));
    const results = (await make(calls)).flatMap((result, at) =>
      result ? { role: "tool", tool_call_id: calls[at]?.id, content: JSON.stringify(result) } : [],
    );
    messages.push(message, ...results);
  }
}
