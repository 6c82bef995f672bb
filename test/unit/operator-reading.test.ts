import { existsSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { readInstallation } from "../../src/hosts/openclaw/operator/installation.ts";
import { withPlaceholders } from "../../src/hosts/openclaw/operator/placeholders.ts";
import { escapeReferences, substitute } from "../../src/hosts/openclaw/operator/variables.ts";
import { UsageError } from "../../src/system/errors.ts";
import { writeWhole } from "../../src/system/files.ts";

const root = mkdtempSync(join(tmpdir(), "operator-reading-"));
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** The config file of an installation that has the plugin "crm". */
function install(config: string, files: Record<string, string> = {}) {
  const folder = mkdtempSync(join(root, "installation-"));
  const all = { "openclaw.json": config, "extensions/crm/openclaw.plugin.json": "{ id: 'crm' }", ...files };
  for (const [name, text] of Object.entries(all)) writeWhole(join(folder, name), text);
  return join(folder, "openclaw.json");
}

describe("reading a config", () => {
  test("includes nest, join their lists and yield to sibling keys, whatever the line ends", () => {
    const file = install(
      "\uFEFF// mine\r\n{ tools: { $include: ['a/one.json5', 'two.json5'], profile: 'coding' } }\r\n",
      {
        "a/one.json5": "\uFEFF{ $include: './inner.json5', profile: 'minimal' }",
        "a/inner.json5": "{ deny: ['a'] }",
        "two.json5": "{ deny: ['b'], }",
      },
    );
    expect(readInstallation(file, {}).tools).toEqual({ profile: "coding", deny: ["a", "b"] });
  });

  test.each([
    ["a cycle", "{ $include: 'a.json' }", { "a.json": "{ $include: 'openclaw.json' }" }, /cycle: .*a\.json → /],
    ["a missing include", "{ $include: 'a.json' }", {}, /a\.json, which .* includes, cannot be read/],
    ["an include outside", "{ $include: '../a.json' }", {}, /OPENCLAW_INCLUDE_ROOTS/],
    ["an include that is no path", "{ $include: [1] }", {}, /expected a path/],
    ["keys beside an included list", "{ $include: 'a.json', b: 1 }", { "a.json": "[]" }, /no object/],
    ["bad syntax", "{ tools: }", {}, /cannot be read: .* 1:10/],
    ["a list", "[]", {}, /holds no object/],
    ["a wrong type", "{ tools: { deny: 'a' } }", {}, /tools\.deny/],
    ["allow beside alsoAllow", "{ tools: { allow: ['a'], alsoAllow: ['b'] } }", {}, /side by side/],
    ["twin agents", "{ agents: { list: [{ id: 'a' }, { id: 'A' }] } }", {}, /two agents/],
  ])("%s is a usage error", (_name, config, files, message) => {
    const read = () => readInstallation(install(config, files), {});
    expect(read).toThrow(UsageError);
    expect(read).toThrow(message);
  });

  test("a link may lead out of the folder only into an include root", () => {
    const file = install("{ $include: 'link.json' }");
    writeWhole(join(root, "shared", "tools.json"), "{ tools: { deny: ['a'] } }");
    symlinkSync(join(root, "shared", "tools.json"), join(file, "..", "link.json"));
    expect(() => readInstallation(file, {})).toThrow(/outside/);
    expect(readInstallation(file, { OPENCLAW_INCLUDE_ROOTS: join(root, "shared") }).tools.deny).toEqual(["a"]);
  });

  test("variables come from the process, then .env, then the config; an unset one stays", () => {
    const file = install(
      "{ env: { vars: { B: 'config', C: 'config' } }, tools: { deny: ['${A}', '${B}', '${C}', '${D}', '$${A}', '${a}'] } }",
      { ".env": "A=file\nB=file" },
    );
    const { tools, caveats } = readInstallation(file, { A: "process" });
    expect(tools.deny).toEqual(["process", "file", "config", "${D}", "${A}", "${a}"]);
    expect(caveats).toEqual([expect.stringContaining("D is not set")]);
  });

  test("escaped text survives a second substitution", () => {
    const texts = ["${A}", "$${A}", "a $ ${a}"];
    expect(substitute(escapeReferences(texts), { A: "value" }).data).toEqual(texts);
  });

  test.each([
    ["{ list: [{ id: 'Sales Team', tools: { deny: ['a'] } }] }", "sales-team"],
    ["{ entries: { sales: { tools: { deny: ['a'] } } } }", "sales"],
    ["{ defaults: { tools: { deny: ['a'] } } }", "main"],
  ])("agents: %s", (agents, id) => {
    expect(readInstallation(install(`{ agents: ${agents} }`), {}).agents).toMatchObject([
      { id, tools: { deny: ["a"] } },
    ]);
  });

  test("rules that cannot be tried are owned up to", () => {
    const file = install(`{ agents: { defaults: { sandbox: { mode: 'all' } },
      entries: { a: {}, b: { sandbox: { mode: 'off' } }, c: { sandbox: { mode: 'off' }, model: 'big', tools: { byProvider: { x: {} } } } } } }`);
    expect(readInstallation(file, {}).agents.map(({ untried }) => untried)).toEqual([
      ["the sandbox's tool policy"],
      [],
      ["tools.byProvider (it has no provider/model)"],
    ]);
  });

  test.each([
    ["{}", "ollama", { model: undefined, untried: [] }],
    ["{}", "openai", { model: "openai/default", untried: [] }],
    ["{}", "openai/big", { untried: [expect.stringContaining("byProvider")] }],
    ["{ ollama: { models: [{ id: 'small' }] } }", "ollama", { model: "ollama/small", untried: [] }],
  ])("an agent with no model, the providers %s and a rule for %s", (providers, key, expected) => {
    const file = install(
      `{ models: { providers: ${providers} }, tools: { byProvider: { '${key}': { deny: ['a'] } } } }`,
    );
    expect(readInstallation(file, {}).agents).toMatchObject([expected]);
  });

  test("a rule for a fallback model, and a server that cannot be read, are listed as unchecked", () => {
    const file = install(`{ agents: { defaults: { model: { primary: 'a/big', fallbacks: ['a/small', 'b/small'] } } },
      tools: { byProvider: { b: { deny: ['x'] } } }, mcp: { servers: { odd: { args: [] }, off: { enabled: false } } } }`);
    expect(readInstallation(file, {}).unchecked).toEqual([
      expect.stringContaining("mcp.servers.odd"),
      expect.stringMatching(/fallback model: tools\.byProvider for b\/small\.$/),
    ]);
  });

  test("a server gets no secret in its arguments, and does not run in the operator's folder", () => {
    const args = ["own/server.js", "--api-key", "real-1", "--token=real-2", "${DB_PASSWORD}", "--port", "80", "own"];
    const file = install(JSON.stringify({ mcp: { servers: { sky: { command: "node", args } } } }), {
      "own/server.js": "",
    });
    const { server } = readInstallation(file, { DB_PASSWORD: "real-3" }).servers[0]!;
    expect(server.hasPlaceholders).toBe(true);
    expect(server.entry.cwd).toBeUndefined();
    expect(server.entry.args).toEqual([
      join(file, "../own/server.js"),
      ..."--api-key aaaa-0 --token=aaaa-0 aaaa-0 --port 80 own".split(" "),
    ]);
  });

  test("a missing load path is listed as unchecked, and the rest is read", () => {
    const { plugins, unchecked } = readInstallation(install("{ plugins: { load: { paths: ['gone'] } } }"), {});
    expect(plugins).toMatchObject([{ id: "crm" }]);
    expect(unchecked).toEqual([expect.stringMatching(/gone, which does not exist/)]);
  });

  test("git installs and workspaces have plugins too, and the copy that an upgrade retained is passed over", () => {
    const file = install("{ agents: { defaults: { workspace: 'work' } } }", {
      "git/git-1a2b/repo/openclaw.plugin.json": "{ id: 'cloned' }",
      "work/.openclaw/extensions/local/openclaw.plugin.json": "{ id: 'local' }",
      "npm/projects/a-old/.openclaw-retained-npm-installs/mail.json": "{}",
      "npm/projects/a-old/node_modules/mail/openclaw.plugin.json": "{ id: 'mail' }",
      "npm/projects/b-new/node_modules/mail/openclaw.plugin.json": "{ id: 'mail' }",
    });
    expect(readInstallation(file, {}).plugins).toMatchObject([
      { id: "mail", folder: expect.stringContaining("/b-new/") },
      { id: "cloned" },
      { id: "crm" },
      { id: "local" },
    ]);
  });

  test.each([
    ["{}", ["own"]],
    ["{ plugins: { entries: { crm: { enabled: false } } } }", []],
    ["{ mcp: { servers: { own: { enabled: false } } } }", []],
  ])("under %s, the servers of a plugin that may start are %j", (config, names) => {
    const manifest = "{ id: 'crm', configSchema: {}, mcpServers: { own: { command: 'node' } } }";
    const { servers } = readInstallation(install(config, { "extensions/crm/openclaw.plugin.json": manifest }), {});
    expect(servers.map(({ server }) => server.name)).toEqual(names);
  });

  test("a server that a plugin brings gets no secret either", () => {
    const manifest = "{ id: 'crm', mcpServers: { own: { command: 'node', env: { API_KEY: 'real-1' } } } }";
    const { servers } = readInstallation(install("{}", { "extensions/crm/openclaw.plugin.json": manifest }), {});
    expect(servers[0].server.entry.env).toEqual({ API_KEY: "aaaa-0" });
  });

  test("plugins come from load paths first, then extensions and npm", () => {
    const file = install("{ plugins: { load: { paths: ['own'] } } }", {
      "own/crm/openclaw.plugin.json": "{ id: 'crm' }",
      "extensions/old.bak/openclaw.plugin.json": "{ id: 'old' }",
      "npm/projects/mail/node_modules/@acme/mail/openclaw.plugin.json": "{ id: 'mail' }",
    });
    expect(readInstallation(file, {}).plugins).toMatchObject([
      { id: "crm", folder: expect.stringContaining("/own/") },
      { id: "mail" },
    ]);
  });
});

describe("stand-ins", () => {
  const scratch = join(root, "scratch");
  function standIns(settings: Record<string, unknown>, fields = {}) {
    const file = install("{}", { "extensions/crm/openclaw.plugin.json": JSON.stringify({ id: "crm", ...fields }) });
    const { manifest } = readInstallation(file, {}).plugins[0]!;
    return withPlaceholders(settings, { manifest, keys: ["from-a-variable"], scratch });
  }

  test("no kind of secret is left", () => {
    const { settings, replaced } = standIns(
      {
        apiKey: "sk-hunter2Hunter2hunter2",
        accounts: [{ pin: "hunter2" }],
        hinted: "hunter2",
        reference: { source: "exec", provider: "vault", id: "hunter2" },
        url: "postgres://me:hunter2@db/x",
        header: "Key from-a-variable",
        hook: "https://chat.example/hooks/hunter2Xk29fLq0Zr7",
      },
      {
        uiHints: { hinted: { sensitive: true } },
        configContracts: { secretInputs: { paths: [{ path: "accounts.*.pin" }] } },
      },
    );
    expect(JSON.stringify(settings)).not.toMatch(/hunter2|from-a-variable/);
    expect(settings.apiKey).toBe("sk-aaaaaa0Aaaaaa0aaaaaa0");
    expect(replaced).toEqual(["apiKey", "accounts.0.pin", "hinted", "reference", "url", "header", "hook"]);
  });

  test("a key that is named within a text, or is a number, is replaced too", () => {
    expect(standIns({ dsn: "Server=db;Password=Sommer!", password: 48151623 }).settings).toEqual({
      dsn: "Server=db;Password=Aaaaaa!",
      password: 11111111,
    });
  });

  test("ordinary settings stay", () => {
    const settings = { sortKey: "name", maxTokens: 5, route: "/api/v1", program: process.execPath, on: true };
    const configSchema = { properties: { sortKey: { enum: ["name"] } } };
    expect(standIns(settings, { configSchema })).toEqual({ settings, replaced: [] });
  });

  test("a folder of this machine becomes an empty one", () => {
    expect(standIns({ folder: root }).settings).toEqual({ folder: join(scratch, root) });
    expect(existsSync(join(scratch, root))).toBe(true);
  });
});
