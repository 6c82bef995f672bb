import { join, resolve } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { installAll } from "../../src/engine/boot.ts";
import { startResources } from "../../src/engine/resources.ts";
import { redactText } from "../../src/evidence/secrets.ts";
import { defaultHost as host } from "../../src/hosts/index.ts";
import { loadSettings, SETTINGS_FILE } from "../../src/settings/load.ts";
import { scratchFolder } from "../unit/scratch.ts";

const facts = { label: "OpenClaw 2026.9.6" };
const uninstalling = { kind: { ...host.kind, install: async (plugin) => plugin } };

async function project(settings, manifest = {}, files = {}) {
  const root = scratchFolder({
    [SETTINGS_FILE]: `export default ${JSON.stringify(settings)};`,
    "crm/index.js": "",
    "crm/package.json": { name: "crm", openclaw: { extensions: ["./index.js"] } },
    "crm/openclaw.plugin.json": { id: "crm", configSchema: { type: "object" }, ...manifest },
    ...files,
  });
  const loaded = await loadSettings(root);
  return {
    settings: loaded,
    plugins: [host.kind.read(join(root, "crm")), ...host.kind.serverPlugins(loaded.mcpServers)],
  };
}

/** How a run shows a text by the time its host starts, whichever command makes it. */
async function redactorOf(...given) {
  const { settings, plugins } = await project(...given);
  const resources = await startResources(host, settings, []);
  onTestFinished(async () => {
    await resources.database.ready;
    await resources.stop();
  });
  await installAll({ facts }, plugins, Object.assign(resources, { host: uninstalling }));
  return (text) => redactText(text, resources.secrets).replaceAll("redacted: ", "");
}

test("a run knows each value of its settings by its source", async () => {
  const shown = await redactorOf({
    pluginConfig: { crm: { room: "in-plugin" } },
    hostConfig: { channels: { chat: { room: "in-host" } } },
    env: { ROOM: "in-env" },
    services: { api: { command: "node mock.js --token=in-command", env: { SEED: "in-service" } } },
    tools: { crm_find: { args: { key: "in-args" } }, get_token: { skip: "It costs money" } },
    handlers: { "command log": { args: "in-handler" } },
    triggers: { LOG_IN: { tool: "crm_login", args: { login: { as: "in-trigger" } } } },
  });
  expect(
    shown("in-plugin in-host in-env in-service in-command in-args in-handler in-trigger").split(/(?<=\]) /),
  ).toEqual([
    "[pluginConfig.crm.room]",
    "[hostConfig.channels.chat.room]",
    "[env.ROOM]",
    "[services.api.env.SEED]",
    "[services.api.command]",
    "[tools.crm_find.args.key]",
    "[handlers.command log.args]",
    "[triggers.LOG_IN.args.login.as]",
  ]);
  expect(shown("It costs money; node mock.js; crm_login")).toBe("It costs money; node mock.js; crm_login");
});

test("a run knows a server's entry, apart from what it runs", async () => {
  const shown = await redactorOf({
    mcpServers: {
      a: {
        command: "docker",
        args: ["run", "--read-only", "-e", "ROOM=in-flag", "acme/server", "in-args"],
        env: { ROOM: "in-env" },
      },
      b: { url: "https://mcp.example/s/in-url", headers: { "X-Room": "in-header" } },
    },
  });
  expect(shown("--read-only acme/server in-flag in-args in-env mcp.example /s/in-url in-header")).toBe(
    "--read-only acme/server [mcpServers.a.args.3] [mcpServers.a.args.5] [mcpServers.a.env.ROOM] mcp.example [mcpServers.b.url] [mcpServers.b.headers.X-Room]",
  );
});

test("a run knows the .env files of the project and of a plugin, and the shell's variables", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const [name, value] of Object.entries({ ROOM: "in-shell-7", WHO: "runner" })) vi.stubEnv(name, value);
  const files = {
    ".env.local": "A=in-project\n",
    "crm/.env": "# OLD=in-comment\nB=cut#in-plugin\n",
    "crm/config/prod.env": 'C="first-line\nsecond-line"\n',
    "crm/.env.example": "D=your-key-here\n",
  };
  const shown = await redactorOf({}, {}, files);
  expect(shown("in-project in-comment cut#in-plugin second-line your-key-here in-shell-7 runner")).toBe(
    "[A in .env.local] [OLD in crm/.env] [B in crm/.env] [C in crm/config/prod.env] your-key-here [$ROOM] runner",
  );
});

test("a run knows the .env beside a server's script", async () => {
  const mcpServers = { a: { command: "node", args: ["server/main.js"] } };
  const shown = await redactorOf({ mcpServers }, {}, { "server/main.js": "", "server/.env": "ROOM=in-server\n" });
  expect(shown("server/main.js in-server")).toBe("server/main.js [ROOM in server/.env]");
});

test("what a plugin's manifest publishes is no secret", async () => {
  const properties = {
    a: { default: "by-default" },
    b: { items: { enum: ["in-enum"] } },
    c: { const: "constant" },
    d: { examples: [{ e: "example" }] },
    default: { description: "described" },
  };
  const crm = {
    a: "by-default",
    b: ["in-enum"],
    c: "constant",
    d: { e: "example" },
    f: "crm_find",
    default: "described",
  };
  const manifest = { configSchema: { properties }, contracts: { tools: ["crm_find"] } };
  const shown = await redactorOf({ pluginConfig: { crm } }, manifest);
  expect(shown("by-default in-enum constant example crm_find described")).toBe(
    "by-default in-enum constant example crm_find [pluginConfig.crm.default]",
  );
});

test("a value that is a word of a denial leaves the sentence whole", async () => {
  const shown = await redactorOf({ env: { DB_HOST: "db.staging.example", MODE: "connect" } });
  expect(shown("did not let it connect to db.staging.example:5432")).toBe(
    "did not let it connect to [env.DB_HOST]:5432",
  );
});

test("an error that ends a command has no secret", async () => {
  const cwd = scratchFolder({
    ".env": "ROOM=hunter22\n",
    [SETTINGS_FILE]: 'throw new Error("No room " + process.env.ROOM);',
  });
  const { stderr } = await execa(process.execPath, [resolve("dist/cli/main.js"), "check"], { cwd, reject: false });
  expect(stderr).toContain("No room [redacted: ROOM in .env]");
});
