import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { openVariables } from "../../src/mcp/made-up.ts";
import { isUnknownTool, outcomeOf } from "../../src/mcp/results.ts";
import { serversInFile, serversOnCommandLine, withoutUnfilled } from "../../src/settings/mcp.ts";
import { writeWhole } from "../../src/system/files.ts";
import { loadSettings } from "../../src/settings/load.ts";
import { settingsOfTool } from "../../src/settings/schema.ts";

const root = realpathSync(mkdtempSync(join(tmpdir(), "client-")));
afterAll(() => rmSync(root, { recursive: true }));
writeWhole(join(root, "local.env"), "REGION=eu\nLEVEL=low\n");
writeWhole(join(root, "server.js"), "");

function entryIn(name: string, content: object | string) {
  writeWhole(join(root, name), typeof content === "string" ? content : JSON.stringify(content));
  return serversInFile(join(root, name)).notes!;
}

const node = { command: "node", args: ["server.js"] };
const placed = { args: [join(root, "server.js")] };
const url = "http://127.0.0.1:1/mcp";

test.each([
  [".mcp.json", { notes: { ...node, args: ["${CLAUDE_PLUGIN_ROOT}/server.js"] } }, placed],
  [
    ".codex/config.toml",
    'model = "x"\n[mcp_servers.notes]\ncommand = "node"\nargs = ["server.js"]',
    { ...node, cwd: root },
  ],
  [".gemini/settings.json", { mcpServers: { notes: { httpUrl: url } } }, { url, transport: "streamable-http" }],
  ["windsurf.json", { mcpServers: { notes: { serverUrl: url } } }, { url }],
  [
    "opencode.json",
    { mcp: { notes: { command: ["node", "server.js"], environment: { A: "b" } } } },
    { ...node, env: { A: "b" } },
  ],
  [
    ".vscode/settings.json",
    { mcp: { servers: { notes: { ...node, args: ["${workspaceFolder}/server.js"] } } } },
    placed,
  ],
  [
    ".vscode/mcp.json",
    { servers: { notes: { ...node, envFile: "local.env", env: { LEVEL: "high" } } } },
    { env: { REGION: "eu", LEVEL: "high" } },
  ],
  ["tilde.json", { mcpServers: { notes: { ...node, cwd: "~/notes" } } }, { cwd: join(homedir(), "notes") }],
])("%s is read as its client reads it", (name, content, expected) => {
  expect(entryIn(name, content)).toMatchObject(expected);
});

test("what an entry leaves open, and what server.json asks for, is to be made up", () => {
  const env = { GONE: null, REGION: "${input:region}", ZONE: "${env:NOT_SET_ANYWHERE}", GIVEN_KEY: "mine" };
  const environmentVariables = [
    { name: "SITE", isRequired: true },
    { name: "GIVEN_KEY", isSecret: true },
    { name: "THEME" },
  ];
  writeWhole(join(root, "server.json"), JSON.stringify({ packages: [{ environmentVariables }] }));
  const { entry, unfilled, unusable } = withoutUnfilled(entryIn("open.json", { servers: { notes: { ...node, env } } }));

  expect([entry.env, unusable]).toEqual([{ GIVEN_KEY: "mine" }, undefined]);
  expect(openVariables(entry, unfilled, root).map(({ path, need }) => `${path[0]} ${need}`)).toEqual([
    "SITE required",
    "REGION required",
    "ZONE optional",
  ]);
  expect(withoutUnfilled({ ...entry, args: ["--site=${input:site}"] }).unusable).toBe("${input:site}");
});

test.each([
  ["Unknown tool: $", "Unknown tool: $", true],
  ["Log in before you call $.", "Log in before you call $.", false],
  ["Unknown tool: hammer", "Unknown tool: $", false],
])("%s, beside %s for an unlisted name, shows an unknown tool: %s", (own, unlisted, expected) => {
  const refusal = (text: string, name: string) => ({ error: { code: -32603, message: text.replace("$", name) } });
  const listing = { toUnlisted: refusal(unlisted, "dispatch_probe_unlisted") } as never;

  expect(isUnknownTool("lend", outcomeOf(refusal(own, "lend"), undefined), listing)).toBe(expected);
});

test.each([
  ["opencode.json", "{env:PATH}"],
  [".gemini/settings.json", "$PATH"],
])("%s takes %s from the environment", (name, reference) => {
  expect(entryIn(name, { mcpServers: { notes: { ...node, env: { A: reference } } } }).env.A).toBe(process.env.PATH);
});

test("the settings fill a reference in as a client's file does", async () => {
  const mcpServers = { notes: { ...node, env: { A: "${PATH}" } } };
  writeWhole(join(root, "own/dispatch-probe.config.ts"), `export default ${JSON.stringify({ mcpServers })};`);
  expect((await loadSettings(join(root, "own"))).mcpServers.notes.env.A).toBe(process.env.PATH);
});

test.each([
  [["${NOT_SET_ANYWHERE}/server.js"], "${NOT_SET_ANYWHERE}"],
  [["--header", "Authorization:${OWN}"], undefined],
  [["-c", "exec ${NOT_SET_ANYWHERE}"], undefined],
])("of the arguments %j, %j keeps a server from starting", (args, expected) => {
  expect(withoutUnfilled(entryIn("unset.json", { notes: { command: "sh", args, env: { OWN: "x" } } })).unusable).toBe(
    expected,
  );
});

test("an error in a TOML file names its line, and quotes none", () => {
  const read = () => entryIn("broken.toml", 'API_KEY = "Zk29fLq0Xw7"\nREGION = eu');
  expect(read).toThrow(/^[^\n]*\(line 2\)$/);
});

test.each([
  ["npx --registry https://ada:Sommer2024x@npm.example notes", "notes"],
  ["uvx --python 3.12 notes", "notes"],
  ["npx https://ada:Sommer2024x@npm.example", "npm.example"],
])("%s is named %s", (line, id) => {
  expect(Object.keys(serversOnCommandLine([line]))).toEqual([id]);
});

test.each(["item.delete", "notes__item-delete", "mcp__notes__item_delete"])("a skip of %s holds on any host", (key) => {
  const plugin = { server: { ownNames: { "notes__item.delete": "item.delete", notes__item: "item" } } };
  const skipOf = (name) => settingsOfTool({ [key]: { skip: "It deletes." } }, plugin, name).skip;
  expect(["notes__item.delete", "notes__item", "tes__item.delete"].map(skipOf)).toEqual([
    "It deletes.",
    undefined,
    undefined,
  ]);
});
