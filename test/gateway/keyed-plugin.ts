/** A plugin that needs a key, an address and a hard-coded host, and that keeps some state of its own. */
export const keyedPlugin = {
  "package.json": JSON.stringify({ name: "crm", version: "1.0.0", openclaw: { extensions: ["./index.js"] } }),
  "openclaw.plugin.json": JSON.stringify({
    id: "crm",
    activation: { onStartup: true },
    configSchema: {
      type: "object",
      properties: { apiKey: { type: "string" }, baseUrl: { type: "string", format: "uri" } },
      required: ["apiKey", "baseUrl"],
    },
    contracts: { tools: ["crm_contact", "crm_search", "crm_count", "crm_upload", "crm_draft_create", "crm_draft_get"] },
  }),
  "index.js": `const { mkdirSync, readFileSync, writeFileSync } = require("node:fs");
const json = async (url, body) => (await fetch(url, body && { method: "POST", body: JSON.stringify(body) })).json();
let token;
module.exports = (api) => {
  const { apiKey, baseUrl } = api.pluginConfig;
  const ask = async (path, body) => {
    token ??= (await json("https://auth.crm.example/token", { apiKey })).access_token.trim();
    return json(baseUrl + path, body);
  };
  const tool = (name, parameter, run) =>
    api.registerTool({
      name,
      description: name,
      parameters: { type: "object", properties: { [parameter]: { type: "string" } }, required: [parameter] },
      execute: async (_id, params) => ({ content: [{ type: "text", text: await run(params[parameter]) }] }),
    });
  api.registerService({ id: "greeting", start: () => json(baseUrl + "/hello") });
  tool("crm_contact", "id", async (id) => (await ask("/contacts/" + id)).contact.name.toUpperCase());
  tool("crm_search", "text", async (text) => (await ask("/graphql", { query: "{ search }", text })).data.map((hit) => hit.name.trim()).join());
  tool("crm_count", "text", async (text) => (await ask("/graphql", { query: "{ count }", text })).data.total.toFixed(0));
  tool("crm_upload", "path", async (path) => "Stored " + (await ask("/files", { path, content: readFileSync(path, "utf8") })).url.trim());
  tool("crm_draft_create", "body", (body) => {
    const id = crypto.randomUUID();
    mkdirSync("drafts", { recursive: true });
    writeFileSync("drafts/" + id, body);
    return "Created draft " + id;
  });
  tool("crm_draft_get", "draftId", (id) => readFileSync("drafts/" + id, "utf8"));
};
`,
};
