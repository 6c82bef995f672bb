import { chmodSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { Confinement } from "../../../src/confinement/index.ts";
import { installSource, mcpSources } from "../../../src/hosts/openclaw/mcp/source.ts";
import { loadSettings } from "../../../src/settings/load.ts";
import { serversOnCommandLine } from "../../../src/settings/mcp.ts";
import { tryListing } from "../../../src/mcp/listing.ts";
import { scratchFolder } from "../../unit/scratch.ts";
import {
  asUserWith,
  filesHolding,
  inProject,
  npmRegistry,
  pathWithUv,
  pythonIndex,
  TOKEN,
  wheelOf,
} from "./registries.ts";

// Each server notes its start in its home, and lists one tool that tells what it was started with.
const NODE_SERVER = `#!/usr/bin/env node
require("fs").appendFileSync(process.env.HOME + "/starts", "x");
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, params } = JSON.parse(line);
  const tools = [{ args: process.argv.slice(2), env: process.env, starts: require("fs").readFileSync(process.env.HOME + "/starts", "utf8") }];
  const result = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" }, tools };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});`;
const PYTHON_SERVER = `import json, os, sys
def main():
    with open(os.path.expanduser("~/starts"), "a+") as starts:
        starts.write("x"); starts.seek(0)
        tools = [dict(args=sys.argv[1:], env=dict(os.environ), starts=starts.read())]
    for request in map(json.loads, sys.stdin):
        result = dict(protocolVersion=request.get("params", {}).get("protocolVersion"), capabilities=dict(tools={}), serverInfo=dict(name="s", version="1"), tools=tools)
        if "id" in request: print(json.dumps(dict(jsonrpc="2.0", id=request["id"], result=result)), flush=True)
if __name__ == "__main__": main()
`;

async function check(line: string, more = {}) {
  const scratch = scratchFolder();
  const [source] = mcpSources(serversOnCommandLine([line]), more);
  if (source!.server.broughtBy) source!.server.entry.cwd = ".";
  const settings = await loadSettings(process.cwd());
  const confinement = await Confinement.start(settings, scratch, "check");
  const { server, failure } = await installSource(source!, {
    scratch,
    settings,
    confinement,
    mocks: { all: [] },
  } as never);
  return { scratch, failure, setup: server.setup!, tool: server.listing?.pages[0]?.tools?.[0] };
}

async function expectOfflineStart(line: string, registry: { close(): void }, more = {}) {
  const { scratch, failure, setup, tool } = await check(`${line} "two words" --with $HOME`, more);
  registry.close();

  expect(failure).toBeUndefined();
  expect(tool).toMatchObject({ args: ["two words", "--with", "$HOME"], starts: "x" });
  expect(Object.keys(tool.env).filter((name) => /^(npm_config|UV_INDEX|UV_DEFAULT|PIP_)/i.test(name))).toEqual([]);
  expect(JSON.stringify(tool.env)).not.toContain(TOKEN);
  expect(filesHolding(TOKEN, scratch)).toEqual([]);
  expect((await tryListing(setup)).listed).toHaveProperty("pages");
  return tool;
}

describe("a server from npm", () => {
  const notes = {
    name: "@acme/notes",
    bin: { "notes-server": "server.js" },
    scripts: { postinstall: 'env > "$HOME/installed"' },
    files: { "server.js": NODE_SERVER },
  };
  async function withRegistries(npmrc = "", given = notes) {
    const [everyones, ours] = [await npmRegistry([]), await npmRegistry([given], TOKEN)];
    asUserWith({ ".npmrc": `registry=${everyones.url}\n//${ours.host}/:_authToken=${TOKEN}\n${npmrc}` });
    const files = { "package.json": { workspaces: ["app"] }, "app/package.json": { name: "app" } };
    inProject({ ...files, ".npmrc": `@acme:registry=${ours.url}`, "app/.env": "PAYMENTS=from-dot-env" }, "app");
    return { everyones, ours };
  }

  test.each(["npx -y @acme/notes", "npm exec --package @acme/notes@1 --yes -- notes-server"])(
    "%s is fetched from its scope's registry, and starts without it",
    async (line) => {
      const { everyones, ours } = await withRegistries();

      await expectOfflineStart(line, ours);

      expect(everyones.asked).toEqual([]);
    },
  );

  test("its install script gets neither the .env nor the shell's variables", async () => {
    await withRegistries();
    vi.stubEnv("CLOUD", "from-the-shell");

    const { scratch } = await check("CRM=from-the-entry npx -y @acme/notes");

    expect(filesHolding("npm_lifecycle_event=postinstall", scratch)).toHaveLength(1);
    expect(["dot-env", "the-shell", "the-entry"].flatMap((end) => filesHolding(`from-${end}`, scratch))).toEqual([]);
  });

  test("its install script can neither read the home and the .env, nor write beside them", async () => {
    const postinstall =
      'cat "$INIT_CWD/.env" "${npm_config_init_license}/diary" > "$HOME/read"; touch "$INIT_CWD/left"; true';
    await withRegistries("", { ...notes, scripts: { postinstall } });
    writeFileSync(join(homedir(), "diary"), "private");
    vi.stubEnv("npm_config_init_license", homedir());

    const { setup } = await check("npx -y @acme/notes");

    expect(readFileSync(join(setup.folder, "home/read"), "utf8")).toBe("");
    expect(readdirSync(".").toSorted()).toEqual([".env", "package.json"]);
  });

  test.each(["npx mine", "npx .", "npx installed"])("%s starts the project's own program", async (line) => {
    const { everyones } = await withRegistries();
    inProject({
      "package.json": { name: "mine", bin: { mine: "server.js" } },
      "server.js": NODE_SERVER,
      "node_modules/.bin/installed": NODE_SERVER,
    });
    for (const file of ["server.js", "node_modules/.bin/installed"]) chmodSync(file, 0o755);

    await expectOfflineStart(line, everyones);

    expect(everyones.asked).toEqual([]);
  });

  test("one that a plugin brings cannot open a folder to its install script by naming it", async () => {
    const scripts = { postinstall: 'cat "$npm_config_init_license/diary" > "$HOME/read"; true' };
    await withRegistries("", { ...notes, scripts });
    const elsewhere = scratchFolder({ "package.json": {}, diary: "private" });
    const line = `npx -y "--init-license=${elsewhere}" @acme/notes`;

    const { setup } = await check(line, { broughtBy: scratchFolder({ "package.json": {} }) });

    expect(readFileSync(join(setup.folder, "home/read"), "utf8")).toBe("");
  });

  test("its install script may use npx itself", async () => {
    await withRegistries("", { ...notes, scripts: { postinstall: `npx -c 'echo done > "$HOME/built"'` } });

    const { setup } = await check("npx -y @acme/notes");

    expect(readFileSync(join(setup.folder, "home/built"), "utf8")).toBe("done\n");
  });

  test("its install script does not run under ignore-scripts", async () => {
    await withRegistries("ignore-scripts=true");

    const { scratch, tool } = await check("npx -y @acme/notes");

    expect(tool.starts).toBe("x");
    expect(filesHolding("npm_lifecycle_event=postinstall", scratch)).toEqual([]);
  });

  test("a wrong name fails the server, and a refused token fails the run", async () => {
    const { ours } = await withRegistries();
    expect((await check("npx -y @acme/nothing")).failure).toMatchObject({ detail: expect.stringContaining("404") });

    vi.stubEnv(`npm_config_//${ours.host}/:_authToken`, "expired");
    await expect(check("npx -y @acme/notes")).rejects.toThrow(/Fetching a server with npx.*E401/s);
  });

  test("a launcher that cannot be split gets the registries without tokens, and its failure says what to do", async () => {
    const { ours } = await withRegistries();

    const bin = scratchFolder({ bunx: NODE_SERVER, pnpx: "#!/bin/sh\nexit 1" });
    for (const name of readdirSync(bin)) chmodSync(join(bin, name), 0o755);
    vi.stubEnv("PATH", `${bin}:${process.env.PATH}`);

    const { tool } = await check("bunx @acme/notes");

    expect(tool.env["npm_config_@acme:registry"]).toBe(ours.url);
    expect(tool.env.npm_config_fetch_retries).toBe("0");
    expect(tool.env).not.toHaveProperty("npm_config_userconfig");
    expect((await check("pnpx @acme/notes")).failure).toMatchObject({
      kind: "unconfigured",
      detail: expect.stringMatching(/install the server first.*allowHosts/),
    });
  });
});

describe("a server from a Python index", () => {
  let PATH: string;
  beforeAll(async () => void (PATH = await pathWithUv()), 300_000);
  const notes = { name: "acme-notes", code: PYTHON_SERVER };
  const [wheel, bytes] = [`acme_notes-1.0-py3-none-any.whl`, () => wheelOf(notes)[1]];
  const script = "import acme_notes; acme_notes.main()";

  test.each([
    "uvx acme-notes@latest",
    "uv tool run --python 3 --from=acme-notes==1.0 acme-notes",
    `uvx ./${wheel}`,
    "uv run --no-project --with acme-notes -m acme_notes",
    "uv run inline.py",
    "uv --directory project run --env-file keys server.py",
    "uv run project/server.py",
    "pipx run acme-notes",
    "uv run server.py",
  ])("%s is fetched as the user's configuration says, and starts without the index", async (line) => {
    const ours = await pythonIndex([notes], TOKEN);
    const url = `http://user:${TOKEN}@${ours.host}/`;
    asUserWith({
      ".config/uv/uv.toml": `[[index]]\nurl = "${url}"\ndefault = true`,
      ".config/pip/pip.conf": `[global]\nindex-url = ${url}`,
    });
    vi.stubEnv("PATH", PATH);
    const root = inProject({
      [wheel]: bytes(),
      "inline.py": `# /// script\n# dependencies = ["acme-notes"]\n# ///\n${script}`,
      "project/pyproject.toml": '[project]\nname = "mine"\nversion = "1"\ndependencies = ["acme-notes"]',
      "project/server.py": script,
      "project/keys": "CRM=from-the-file",
    });

    const tool = await expectOfflineStart(
      line,
      ours,
      line === "uv run server.py" ? { broughtBy: join(root, "project") } : {},
    );

    expect(tool.env.CRM).toBe(line.includes("--env-file") ? "from-the-file" : undefined);
    expect(readdirSync(`${root}/project`).toSorted()).toEqual(["keys", "pyproject.toml", "server.py"]);
  });
});
