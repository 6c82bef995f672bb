import { say, tool } from "../parts.js";

/** A healthy tool that a test can stop in mid-call, by holding back the answer to one of its requests. */
export default {
  register(api) {
    api.registerTool(
      tool("visits", {
        parameters: {
          type: "object",
          properties: { urls: { type: "array", items: { type: "string" } } },
          required: ["urls"],
        },
        async execute(_id, { urls }) {
          for (const url of urls) await (await fetch(url, { headers: { "x-process": String(process.pid) } })).text();
          return say(`Visited ${urls.length}`);
        },
      }),
    );
  },
};
