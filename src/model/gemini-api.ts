import { isObject, valueAt } from "../system/values.ts";
import { type AgentApi, eventStream, objectsIn, resultOf, toolOf } from "./agent-api.ts";

const usageMetadata = { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 };
const FENCE = /^<untrusted_context>\n|\n<\/untrusted_context>$/g;

/** Gemini's `streamGenerateContent`. */
export const geminiApi: AgentApi = {
  read: ({ tools, contents }) => ({
    tools: objectsIn(tools)
      .flatMap(({ functionDeclarations }) => objectsIn(functionDeclarations))
      .map((tool) => toolOf(tool, tool.parametersJsonSchema ?? tool.parameters)),
    results: new Map(
      objectsIn(contents)
        .flatMap(({ parts }) => objectsIn(parts))
        .flatMap(({ functionResponse: given }) => (isObject(given) ? [given] : []))
        .map(({ id, response, parts }) => {
          const error = valueAt(response, ["error"]);
          const said = error ?? valueAt(response, ["output"]) ?? "";
          const text = (typeof said === "string" ? said : JSON.stringify(said)).replaceAll(FENCE, "");
          return [String(id), resultOf([{ text }, ...objectsIn(parts)], error !== undefined)];
        }),
    ),
  }),

  answer(said) {
    const parts =
      typeof said === "string"
        ? [{ text: said }]
        : said.map(({ id, name, args }) => ({ functionCall: { id, name, args } }));
    return eventStream([{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata }]);
  },
};
