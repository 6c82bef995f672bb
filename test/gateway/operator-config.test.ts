import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { afterAll, expect, test } from "vitest";
import { readReport } from "../../src/report/read.ts";
import { writeJson, writeWhole } from "../../src/system/files.ts";

const root = mkdtempSync(join(tmpdir(), "operator-config-"));
const installation = join(root, "installation");
const traces = join(root, "traces");
const SECRETS = {
  written: "written-s3cret-4711",
  fromVariable: "variable-s3cret-0815",
  ofServer: "server-s3cret-42",
  inHook: "Zk29fLq0Xw7Tb3Vn",
  inWords: "open sesame please",
  realData: "Ada owes 4200",
};
const GIVEN = [
  "aaaaaaa-a0aaaa-0000",
  "Token aaaaaaaa-a0aaaa-0000",
  "https://chat.example/Aa00aAa0Aa0Aa0Aa",
  "north-7",
  true,
];
afterAll(() => rmSync(root, { recursive: true, force: true }));

function plugin(path: string, tools: string[], body: string, manifest = {}) {
  const folder = join(installation, path);
  const id = path.split("/").at(-1);
  writeJson(join(folder, "package.json"), { name: id, type: "module", openclaw: { extensions: ["./index.js"] } });
  writeJson(join(folder, "openclaw.plugin.json"), {
    id,
    configSchema: { type: "object" },
    contracts: { tools },
    ...manifest,
  });
  writeWhole(join(folder, "parts.js"), readFileSync("test/specimens/parts.js", "utf8"));
  writeWhole(
    join(folder, "index.js"),
    `import { readFileSync, writeFileSync } from "node:fs";
     import { say, tool } from "./parts.js";
     export default { register(api) { ${body} } };`,
  );
}

function contents(folder: string) {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .toSorted()
    .map((name) => [name, statSync(join(folder, name)).isFile() ? readFileSync(join(folder, name), "utf8") : null]);
}

test("an operator learns which tools each agent can call, and why not the others", async () => {
  plugin(
    "own/crm",
    ["crm_find", "crm_delete", "crm_wipe", "crm_export", "crm_mine"],
    `const execute = async (_id, { city }) => {
       writeFileSync(api.pluginConfig.dataDir + "/last-search", city);
       // It refuses unless it got placeholders, which a clean report alone would not show.
       const { apiKey, header, hook, region, dataDir, greeting, ledger } = api.pluginConfig;
       const given = JSON.stringify([apiKey, header, hook, region, dataDir.includes("/placeholders/")]);
       if (given !== ${JSON.stringify(JSON.stringify(GIVEN))}) throw new Error(given);
       api.logger.warn("crm greets with " + greeting);
       return say(city + ": " + readFileSync(ledger, "utf8"));
     };
     api.registerTool(tool("crm_find", { execute }));
     api.registerTool(tool("crm_delete", { execute: async (_id, { city }) => {
       throw new Error("Not in " + city + ", since " + readFileSync(api.pluginConfig.ledger, "utf8"));
     } }));
     api.registerTool(tool("crm_wipe"));
     api.registerTool(tool("crm_export"), { optional: true });
     api.registerTool(({ agentId }) => (agentId === "intern" ? tool("crm_mine") : null), { name: "crm_mine" });`,
  );
  plugin("extensions/retired", ["retired_tool"], "process.exit(1);");
  plugin("extensions/notes", ["notes_recall"], `api.registerTool(tool("notes_recall"));`, { kind: "memory" });
  const server = (name) => ({ command: process.execPath, args: ["./mcp/stdio.js", name], env: { TRACES: traces } });
  const mcpServers = { sky: server("plain"), unwanted: server("exits") };
  plugin("git/git-0123/repo", [], "", { id: "bringer", mcpServers });
  cpSync("test/specimens/mcp", join(installation, "git/git-0123/repo/mcp"), { recursive: true });
  const reader = 'api.registerTool(tool("motto_read", { description: readFileSync(api.pluginConfig.file, "utf8") }));';
  plugin("npm/projects/motto-new/node_modules/motto", ["motto_read"], reader);
  plugin("npm/projects/motto-first/node_modules/motto", ["motto_old"], "process.exit(1);");
  writeWhole(join(installation, "npm/projects/motto-first/.openclaw-retained-npm-installs/motto.json"), "{}");
  writeWhole(join(installation, "motto.txt"), "Onwards");
  writeWhole(join(installation, "ledger.txt"), SECRETS.realData);
  const picky = 'if (!api.pluginConfig.apiKey.includes("4711")) throw new Error("apiKey is not valid");';
  plugin("extensions/vault", ["vault_open"], `${picky} api.registerTool(tool("vault_open"));`);
  plugin("extensions/wreck", ["wreck_tool"], "api.pluginConfig.account.apiKey.trim();");
  plugin(".openclaw/extensions/desk", ["desk_tidy"], 'api.registerTool(tool("desk_tidy"));');
  writeWhole(join(installation, ".env"), `CRM_TOKEN=${SECRETS.fromVariable}\n`);
  writeWhole(
    join(installation, "agents.json5"),
    `{ list: [
       { id: "boss", workspace: ${JSON.stringify(installation)}, model: "anthropic/big", tools: { deny: ["crm_mine"] } },
       { id: "intern", model: { primary: "ollama/small" }, tools: { profile: "minimal", alsoAllow: ["crm_find", "crm_mine", "sky__*"] } },
     ] }`,
  );
  writeWhole(
    join(installation, "openclaw.json"),
    `{ // The second denial also covers the kit's control tool.
       tools: { deny: ["crm_wipe", "*_control"], byProvider: { ollama: { deny: ["sky__alerts"] } } },
       mcp: { servers: { unwanted: { enabled: false }, gone: { command: "no-such-program", env: { API_KEY: "${SECRETS.ofServer}" } } } },
       gateway: { noSuchKey: true },
       agents: { $include: "./agents.json5" },
       channels: { telegram: { botToken: "${SECRETS.written}", groups: { "*": { tools: { deny: ["crm_find"] } } } } },
       plugins: {
         load: { paths: ["own/crm"] },
         slots: { memory: "memory-core" },
         entries: {
           retired: { enabled: false },
           desk: { enabled: true },
           vault: { config: { apiKey: "${SECRETS.written}" } },
           wreck: { config: { apiKey: "${SECRETS.written}" } },
           motto: { config: { file: ${JSON.stringify(join(installation, "motto.txt"))} } },
           crm: { config: { apiKey: "${SECRETS.written}", header: "Token \${CRM_TOKEN}", region: "\${CRM_REGION}",
                            hook: "https://chat.example/${SECRETS.inHook}", greeting: "${SECRETS.inWords}",
                            ledger: ${JSON.stringify(join(installation, "ledger.txt"))},
                            dataDir: ${JSON.stringify(installation)} } },
         },
       },
     }`,
  );
  writeWhole(join(traces, "starts"), "");
  writeWhole(join(root, "dispatch-probe.config.ts"), 'export default { allowPaths: ["traces"] };');
  const before = contents(installation);

  const { exitCode, all } = await execa(
    process.execPath,
    [resolve("dist/cli/main.js"), "check", "--openclaw-config", "installation/openclaw.json"],
    { cwd: root, env: { CRM_REGION: "north-7" }, reject: false, all: true },
  );

  expect(exitCode, all).toBe(1);
  const [run] = readReport(join(root, "dispatch-report", "report.json")).runs;
  const table = run!.agents!.map(({ id, tools }) => [
    id,
    Object.fromEntries(tools.map(({ tool, callable, hiddenBy }) => [tool, callable || hiddenBy])),
  ]);
  // No cell says anything of vault_open, which is missing only for want of the real key.
  const forBoth = {
    wreck_tool: "its plugin, whatever the policy",
    crm_find: true,
    forecast: true,
    crm_wipe: "tools.deny",
    notes_recall: 'plugins.slots.memory "memory-core"',
    retired_tool: "plugins.entries.retired.enabled: false",
  };
  const profile = 'agents.list[1].tools.profile "minimal"';
  expect(Object.fromEntries(table)).toEqual({
    boss: {
      ...forBoth,
      crm_delete: true,
      motto_read: true,
      desk_tidy: true,
      alerts: true,
      crm_export: "an optional tool's missing grant",
      crm_mine: "its plugin, whatever the policy",
    },
    intern: {
      ...forBoth,
      crm_delete: profile,
      crm_export: profile,
      crm_mine: true,
      motto_read: profile,
      alerts: 'tools.byProvider["ollama"].deny',
    },
  });
  const tools = run!.plugins.flatMap((each) => each.tools);
  expect(Object.fromEntries(tools.map(({ name, verdict }) => [name, verdict]))).toEqual({
    crm_find: "dispatched",
    crm_delete: "refused",
    crm_mine: "dispatched",
    crm_wipe: "unprobed",
    crm_export: "broken",
    notes_recall: "broken",
    retired_tool: "unprobed",
    motto_read: "dispatched",
    desk_tidy: "dispatched",
    forecast: "dispatched",
    alerts: "dispatched",
    reset: "unprobed",
    vault_open: "unprobed",
    wreck_tool: "broken",
  });
  expect(run!.plugins.flatMap(({ findings }) => findings)).toMatchObject([
    { code: "config-rejected", message: expect.stringContaining("noSuchKey") },
    { code: "not-offered", tool: "crm_export", fix: expect.stringContaining("agents.list[0].tools.alsoAllow") },
    { code: "not-offered", tool: "notes_recall", fix: expect.stringContaining('plugins.slots.memory to "notes"') },
    { code: "nothing-proven", severity: "error", message: expect.stringContaining("vault") },
    { code: "load-failed", message: expect.stringMatching(/wreck.*reading 'apiKey'/) },
    { code: "load-failed", message: expect.stringContaining("no-such-program") },
  ]);

  expect(readFileSync(join(traces, "starts"), "utf8")).not.toContain("exits");
  expect(run!.unchecked).toEqual([
    expect.stringMatching(/"boss".*channels\.telegram\.groups\.\*\.tools/),
    expect.stringMatching(/"intern".*another agent's workspace: "desk"/),
    expect.stringMatching(/"intern".*channels\.telegram/),
  ]);
  expect(run!.agents!.map(({ coreTools }) => coreTools!.includes("exec"))).toEqual([true, false]);

  expect(tools.find(({ name }) => name === "crm_delete")!.note).toBe("[redacted: answer of crm_delete]");
  expect(tools.flatMap(({ calls }) => calls!.flatMap(({ result }) => result ?? []))).toEqual([]);
  const published = JSON.stringify([all, contents(join(root, "dispatch-report"))]);
  for (const secret of Object.values(SECRETS)) expect(published).not.toContain(secret);
  expect(contents(installation)).toEqual(before);
});
