import { describe, expect, test } from "vitest";
import { judgementOf, pluginIn } from "../project.ts";
import { addSettings, failuresIn } from "../shared-run.ts";
import { weatherPlugin } from "../weather-plugin.ts";

/** A plugin that needs a key, an address and a hard-coded host, and that keeps some state of its own. */
const keyedPlugin = {
  "package.json": JSON.stringify({ name: "crm", version: "1.0.0", openclaw: { extensions: ["./index.js"] } }),
  "openclaw.plugin.json": JSON.stringify({
    id: "crm",
    activation: { onStartup: true },
    configSchema: {
      type: "object",
      properties: { apiKey: { type: "string" }, baseUrl: { type: "string", format: "uri" } },
      required: ["apiKey", "baseUrl"],
    },
    contracts: {
      tools: [
        "crm_contact",
        "crm_search",
        "crm_filter",
        "crm_count",
        "crm_upload",
        "crm_draft_create",
        "crm_draft_get",
      ],
    },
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
  tool("crm_filter", "text", async (text) => (await ask("/filter", { limit: 5, text })).total.toFixed(0));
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

/** One tool of each plugin is broken after `init`, so that one run shows both what passes and what fails. */
export function describeToolProbes(init, suite) {
  const { project } = init;
  const plugins = { crm: keyedPlugin, weather: weatherPlugin(["forecast", "outlook", "alerts"]) };
  const judged = (id) => judgementOf(pluginIn(suite.report, id));
  init.prepare(() => {
    for (const [id, files] of Object.entries(plugins))
      for (const [path, text] of Object.entries(files)) project.write(`${id}/${path}`, text);
    addSettings(project, "tools", { plugins: Object.keys(plugins) });
  });
  suite.prepare(() => {
    project.edit("crm/index.js", (text) => text.replace("limit: 5, text", "limit: 5"));
    project.edit("weather/index.js", (text) => text.replace("toLowerCase", "toLower"));
  });

  describe("the probes that init writes for tools", () => {
    test("pass for a healthy tool and for one that refuses, and fail for one that is broken since", () => {
      expect(judged("weather")).toEqual({ forecast: "dispatched", alerts: "refused", outlook: "broken tool-crashed" });
      expect(failuresIn(project, "weather"), suite.run.all).toEqual([expect.stringContaining("outlook")]);
    });

    test("dispatch each tool of a plugin that needs a key and a service, against a mock", () => {
      const { "service greeting": service, crm_filter: _broken, ...tools } = judged("crm");

      expect(Object.values(tools), suite.run.all).toEqual(Array(6).fill("dispatched"));
      expect(service).toBe("dispatched");
      expect(init.run.stdout).toContain("The suite passes");
    });

    test("fail for a tool that leaves an argument out of its request", () => {
      expect(judged("crm").crm_filter).toBe("broken probe-failed");
      expect(failuresIn(project, "crm"), suite.run.all).toEqual([expect.stringContaining("crm_filter")]);
    });
  });
}
