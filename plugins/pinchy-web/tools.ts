import type { AnyAgentTool } from "openclaw/plugin-sdk/core";
import { DEFAULT_COUNT, FRESHNESS_CODES, LAST_PAGE, searchWeb } from "./brave.ts";
import type { Settings } from "./config.ts";
import { CHARACTERS_PER_CALL, fetchPage } from "./page.ts";

interface WebTool<Parameters> extends Omit<AnyAgentTool, "execute" | "parameters"> {
  parameters: { type: string; properties: object; required?: string[] };
  run: (settings: Settings, parameters: Parameters, signal: AbortSignal) => Promise<object>;
}

export function webTools(settings: Settings): AnyAgentTool[] {
  return [
    bind(settings, {
      name: "pinchy_web_search",
      label: "Search the web",
      description: "Searches the web with Brave. Gives the title, URL and description of each result.",
      parameters: {
        type: "object",
        properties: {
          query: { type: "string", minLength: 1, maxLength: 400, description: "What to look for, in up to 50 words." },
          count: {
            type: "integer",
            minimum: 1,
            maximum: 20,
            description: `Results in a page. Default: ${DEFAULT_COUNT}.`,
          },
          page: { type: "integer", minimum: 1, maximum: LAST_PAGE, description: "The page of results. Default: 1." },
          freshness: {
            type: "string",
            enum: Object.keys(FRESHNESS_CODES),
            description: "Only results from the last day, week, month or year.",
          },
        },
        required: ["query"],
      },
      run: searchWeb,
    }),
    bind(settings, {
      name: "pinchy_web_fetch",
      label: "Fetch a web page",
      description: `Fetches a public web page or other text as it is served, ${CHARACTERS_PER_CALL} characters at a time.`,
      parameters: {
        type: "object",
        properties: {
          url: { type: "string", description: "An http or https URL." },
          offset: { type: "integer", minimum: 0, description: "Characters to skip: the previous call's nextOffset." },
        },
        required: ["url"],
      },
      run: fetchPage,
    }),
  ];
}

function bind<Parameters>(settings: Settings, { run, ...tool }: WebTool<Parameters>): AnyAgentTool {
  return {
    ...tool,
    parameters: { ...tool.parameters, additionalProperties: false },
    async execute(_callId, params, signal) {
      // For Gemini the host drops `additionalProperties`, and would let any parameter through.
      const unknown = Object.keys(params as object).find((key) => !Object.hasOwn(tool.parameters.properties, key));
      if (unknown !== undefined) throw new Error(`${tool.name} has no parameter "${unknown}". Nothing was done.`);
      // dispatch-probe takes reads in the same tick as a listing for a copy, and would then miss an unread parameter.
      await Promise.resolve();
      const deadline = AbortSignal.timeout(settings.timeoutMs);
      const stop = AbortSignal.any(signal ? [signal, deadline] : [deadline]);
      try {
        const value = await run(settings, params as Parameters, stop);
        // A body that ends with its connection looks complete when the abort closes that connection.
        stop.throwIfAborted();
        // Code Mode sees only `details`, and the model otherwise only `content`.
        return { content: [{ type: "text", text: JSON.stringify(value) }], details: value };
      } catch (error) {
        signal?.throwIfAborted();
        if (deadline.aborted) throw new Error(`${tool.name} timed out after ${settings.timeoutMs} ms.`);
        // When every address of a name fails, Node throws one error, with no message, that holds the others.
        throw error instanceof AggregateError ? error.errors[0] : error;
      }
    },
  };
}
