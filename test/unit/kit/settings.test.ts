import { homedir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { reportFolder } from "../../../src/cli/output.ts";
import { loadSettings, SETTINGS_FILE } from "../../../src/settings/load.ts";
import { UsageError } from "../../../src/system/errors.ts";
import { scratchFolder } from "../scratch.ts";

/** The settings of a project with these files, for a user with only these variables. */
async function load(files, variables = {}) {
  const root = scratchFolder(files);
  const real = process.env;
  process.env = { ...variables };
  try {
    return await loadSettings(root);
  } finally {
    process.env = real;
  }
}

const config = (source) => ({ [SETTINGS_FILE]: `export default ${source};` });

async function complaintOf(loading) {
  const error = await loading.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  return error.message.split("\n");
}

test("a project with no settings gets the defaults, and blank variables count as unset", async () => {
  expect(
    await load(
      { ".env": "DISPATCH_PROBE_DATABASE_URL=\nDATABASE_URL=file:./dev.db\n" },
      { DISPATCH_PROBE_STABLE_SECONDS: " " },
    ),
  ).toMatchObject({
    agents: { smithers: {} },
    timeoutSeconds: 30,
    stability: { windowSeconds: 30, deadlineSeconds: 90 },
  });
});

test.each([
  ["{ plugin: [] }", '"plugin"'],
  ['{ plugins: "plugins/*" }', "plugins:"],
  ["{ services: { crm: {} } }", "services.crm.command:"],
  ['{ services: { crm: { command: "x", health: "health" } } }', "services.crm.health:"],
  ["{ agents: {} }", "agents:"],
  ["{ agents: { Smithers: {} } }", "agents.Smithers:"],
  ["{ pluginConfig: 1 }", "pluginConfig:"],
  ['{ tools: { crm_wipe: { skip: " " } } }', "tools.crm_wipe.skip:"],
  ['{ triggers: { find: { tool: "crm_find" } } }', "triggers.find:"],
  ['{ allowHosts: ["https://example.com"] }', "allowHosts.0:"],
  ["{ env: { PORT: 1 } }", "env.PORT:"],
  ['{ strictParameters: "yes" }', "strictParameters:"],
  ["{ app: {} }", "app.send:"],
  ['{ app: "http://localhost:3000" }', "app:"],
  ["{ app: { send() {}, audit: [] } }", "app.audit:"],
  ['{ model: { name: "llama 3" } }', "model.name:"],
  ['{ model: { capabilities: "tools" } }', "model.capabilities:"],
  ["{ timeoutSeconds: 0 }", "timeoutSeconds:"],
  ["{ stability: { windowSeconds: -1 } }", "stability.windowSeconds:"],
])("the setting %s gives one message that names it", async (source, name) => {
  expect(await complaintOf(load(config(source)))).toEqual([
    `Wrong settings in ${SETTINGS_FILE}:`,
    expect.stringContaining(name),
  ]);
});

test.each([
  ["DISPATCH_PROBE_DATABASE_URL", "mysql://me:hunter2@db/audit"],
  ["DISPATCH_PROBE_FORMS", "openai/telepathy"],
  ["DISPATCH_PROBE_STABLE_SECONDS", "30s"],
  ["DISPATCH_PROBE_STABLE_SECONDS", "-1"],
  ["DISPATCH_PROBE_DEADLINE_SECONDS", "0"],
])("%s=%s gives one message that names it", async (name, value) => {
  const lines = await complaintOf(load({}, { [name]: value }));
  expect(lines).toEqual(["Wrong settings in the environment:", expect.stringContaining(name)]);
  expect(lines.join()).not.toContain("hunter2");
});

test("a window that cannot fit its deadline names both", async () => {
  expect(await complaintOf(load({}, { DISPATCH_PROBE_STABLE_SECONDS: "90" }))).toEqual([
    expect.stringMatching(/DISPATCH_PROBE_STABLE_SECONDS.*DISPATCH_PROBE_DEADLINE_SECONDS/),
  ]);
});

test("a settings file that does not parse is named", async () => {
  expect((await complaintOf(load(config("{"))))[0]).toContain(`${SETTINGS_FILE} could not be loaded`);
});

test.each([
  ["({ services }) => ({ crm: { url: services.typo.url } })", /pluginConfig in .* threw/],
  ["() => ({ crm: 1 })", /pluginConfig of .*\n {2}crm:/],
  ["async () => ({})", /pluginConfig of/],
])("the pluginConfig %s is named when it is used", async (source, message) => {
  const settings = await load(config(`{ pluginConfig: ${source} }`));
  expect(() => settings.pluginConfig({ services: {}, workspace: "/" })).toThrow(message);
});

test.each([
  ["as they are", (text) => text],
  ["with a byte-order mark", (text) => `\uFEFF${text}`],
  ["with CRLF", (text) => text.replaceAll("\n", "\r\n")],
])("files saved %s give the same settings", async (_how, save) => {
  const settings = await load({
    ".env": save('DISPATCH_PROBE_DATABASE_URL=postgres://db/audit\n# pinned\nOPENCLAW_VERSION="2026.5.3"\n'),
    [SETTINGS_FILE]: save(
      'import { defineConfig } from "dispatch-probe";\nexport default defineConfig({\n  env: { NOTE: `a\nb` as string },\n});\n',
    ),
  });
  expect(settings).toMatchObject({
    env: { NOTE: "a\nb" },
    environment: { DISPATCH_PROBE_DATABASE_URL: "postgres://db/audit", OPENCLAW_VERSION: "2026.5.3" },
  });
});

test("real variables win over .env, which wins over the settings file", async () => {
  const { stability } = await load(
    {
      ...config("{ stability: { windowSeconds: 1, deadlineSeconds: 10 } }"),
      ".env": "DISPATCH_PROBE_STABLE_SECONDS=2\nDISPATCH_PROBE_DEADLINE_SECONDS=20\n",
    },
    { DISPATCH_PROBE_STABLE_SECONDS: "0" },
  );
  expect(stability).toEqual({ windowSeconds: 0, deadlineSeconds: 20 });
});

test.each([
  ["ts", 'import { defineConfig } from "dispatch-probe";\ndefineConfig({ timeoutSeconds: 5 });'],
  ["mjs", "const settings = { timeoutSeconds: 5 };"],
  ["cjs", "const settings = { timeoutSeconds: 5 };"],
  ["ts", "export const settings = { timeoutSeconds: 5 };"],
  ["js", "const settings = { timeoutSeconds: 5 };\n// export default settings;"],
])("a .%s settings file that exports no settings is refused: %s", async (ending, text) => {
  const [line] = await complaintOf(load({ [`dispatch-probe.config.${ending}`]: text }));
  expect(line).toMatch(/exports no settings.*export default/);
});

test.each([
  ["ts", "export default {};", 30],
  ["cjs", "module.exports = {};", 30],
  ["mjs", "export const timeoutSeconds = 5;", 5],
])("a .%s settings file may be %s", async (ending, text, timeoutSeconds) => {
  expect(await load({ [`dispatch-probe.config.${ending}`]: text })).toMatchObject({ timeoutSeconds });
});

test.each([
  "dispatch-probe.config.json",
  "dispatch-probe.config.yaml",
  "dispatch-probe.config.ts.txt",
  "dispatch_probe.config.ts",
  ".dispatch-proberc",
])("settings named %s are refused, with the name that is read", async (name) => {
  expect((await complaintOf(load({ [name]: "{}" })))[0]).toMatch(
    `${name} is not read. Put the settings into ${SETTINGS_FILE}`,
  );
});

test("of two settings files, the one that is not read is named, and a backup or a report is not", async () => {
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => stderr.mockRestore());
  const others = ["dispatch-probe.config.js", `${SETTINGS_FILE}.bak`, "dispatch-probe.json"];
  await load({ ...config("{}"), ...Object.fromEntries(others.map((name) => [name, ""])) });
  expect(stderr.mock.calls).toEqual([[expect.stringContaining("dispatch-probe.config.js is not read")]]);
});

test.each([
  ["UTF-16", Buffer.from("\uFEFFOPENCLAW_VERSION=2026.5.3\r\n", "utf16le")],
  ["UTF-16 with no mark", Buffer.from("OPENCLAW_VERSION=2026.5.3\r\n", "utf16le")],
  ["Latin-1", Buffer.from("PASSWORD=café\n", "latin1")],
])("a .env saved as %s is refused", async (_encoding, bytes) => {
  expect((await complaintOf(load({ ".env": bytes })))[0]).toMatch(/\.env is not UTF-8 text/);
});

test("a folder named .env, as a Python environment may be, holds no variables", async () => {
  expect(await load({ ".env/pyvenv.cfg": "" })).toMatchObject({ timeoutSeconds: 30 });
});

test("~ is the home folder in every path that no shell has expanded", async () => {
  const names = ["CACHE", "NODE", "PYTHON"].map((name) => `DISPATCH_PROBE_${name}`);
  names.push("OPENCLAW_VERSION", "GPTME_VERSION");
  const settings = await load({
    ".env": [...names, "DISPATCH_PROBE_REPORT_DIR"].map((name) => `${name}=~/x\n`).join(""),
  });
  const { environment } = await load({ ".env": "XDG_CACHE_HOME=~/x" });

  const expanded = join(homedir(), "x");
  expect(settings.environment).toEqual(Object.fromEntries(names.map((name) => [name, expanded])));
  expect(environment.DISPATCH_PROBE_CACHE).toBe(join(expanded, "dispatch-probe"));
  expect([settings.reportFolder, reportFolder({ out: "~/x" }, settings)]).toEqual([expanded, expanded]);
});
