/** A plugin with a dependency and two modules, of which `npm pack` takes those that are `shipped`. */
export const packageFiles = (id, shipped) => ({
  [`${id}/package.json`]: JSON.stringify({
    name: id,
    version: "1.0.0",
    type: "module",
    files: shipped,
    dependencies: { semver: "^7" },
    openclaw: { extensions: ["./index.js"] },
  }),
  [`${id}/openclaw.plugin.json`]: JSON.stringify({
    id,
    configSchema: { type: "object" },
    contracts: { tools: [`${id}_major`] },
  }),
  [`${id}/major.js`]:
    'import semver from "semver";\nexport const major = (text) => semver.coerce(text)?.major ?? "none";',
  [`${id}/index.js`]: `import { major } from "./major.js";
      export default (api) => api.registerTool({
        name: "${id}_major",
        description: "A version's major",
        parameters: { type: "object", properties: { version: { type: "string" } }, required: ["version"] },
        execute: async (_id, { version }) => ({ content: [{ type: "text", text: "Major: " + major(version) }] }),
      });`,
});
