const tool = (name, run) =>
  `api.registerTool({ name: "${name}", description: "${name}", parameters, execute: ${run} });`;

/** A CommonJS plugin with two healthy tools and one that refuses. Its manifest has a comment, and Windows line ends. */
export const weatherPlugin = (declared) => ({
  "package.json": JSON.stringify({ name: "weather", version: "1.0.0", openclaw: { extensions: ["./index.js"] } }),
  "openclaw.plugin.json": `{\r\n  // Kept as it is.\r\n  "id": "weather",\r\n  "configSchema": { "type": "object" },\r\n  "contracts": { "tools": ${JSON.stringify(declared)} }\r\n}\r\n`,
  "index.js": `const say = (text) => ({ content: [{ type: "text", text }] });
const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
module.exports = (api) => {
  ${tool("forecast", "async (_id, { city }) => say(city.toUpperCase())")}
  ${tool("outlook", "async (_id, { city }) => say(city.toLowerCase())")}
  ${tool("alerts", 'async () => { throw new Error("No API key is set"); }')}
};
`,
});
