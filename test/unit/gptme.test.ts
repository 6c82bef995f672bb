import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { findPlugins } from "../../src/check/find-plugins.ts";
import { readCheckFlags } from "../../src/cli/check-flags.ts";
import { byHost } from "../../src/hosts/choice.ts";
import { spell } from "../../src/hosts/gptme/calls/spelling.ts";
import { FORM_MARK, gptmeDialect } from "../../src/hosts/gptme/dialect.ts";
import { installRelease } from "../../src/hosts/gptme/install/release.ts";
import { importFolders } from "../../src/hosts/gptme/plugins/needs.ts";
import { readPlugin } from "../../src/hosts/gptme/plugins/source.ts";
import { defaultHost } from "../../src/hosts/index.ts";
import { Script } from "../../src/model/script.ts";
import { buildReport } from "../../src/report/build.ts";
import { changesOf } from "../../src/report/changes.ts";
import { mergeReports } from "../../src/report/merge.ts";
import { KitError, UsageError } from "../../src/system/errors.ts";

const base = realpathSync(mkdtempSync(join(tmpdir(), "gptme-unit-")));
afterAll(() => rmSync(base, { recursive: true }));

function folderWith(files) {
  const root = mkdtempSync(join(base, "project-"));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return root;
}
const TOOL = "from gptme.tools import ToolSpec\n";

describe("a call is written as the tool's examples or code show", () => {
  const written = (names, args, more = {}, form = "markdown") => {
    const parameters = names.map((name) => ({ name, type: "string", required: true, description: "", choices: [] }));
    const handler = {
      blockTypes: ["t"],
      parameters,
      guide: "",
      source: "",
      mayUse: ["code", "args", "kwargs"],
      ...more,
    };
    const { as } = spell("t", { name: "t", spec: "t", handler }, args, form);
    return as.text ?? as;
  };
  const two = { a: "A", b: "B" };

  test.each([
    ["the last parameter is the body", {}, "```t A\nB\n```"],
    ["a handler that never reads code gets a header", { mayUse: ["args"] }, "```t A B\n\n```"],
    ["an example with two words", { guide: "```t x y\n```" }, "```t A B\n\n```"],
    ["an example with JSON", { guide: '> ```t\n> {"a": 1}\n> ```' }, '```t\n{"a":"A","b":"B"}\n```'],
    ["an example with named lines", { guide: "```t\na: 1\nb: 2\n```" }, "```t\na: A\nb: B\n```"],
    ["another tool's example says nothing", { guide: "```other x y\n```" }, "```t A\nB\n```"],
    ["code that names its body", { source: 'a = code or kwargs["a"]' }, "```t B\nA\n```"],
  ])("%s", (_title, handler, text) => expect(written(["a", "b"], two, handler)).toBe(text));

  test("a body cannot end its block", () => {
    expect(written(["a"], { a: "x\n```\ny" })).toBe("````t\nx\n```\ny\n````");
    expect(written(["a", "b"], { a: '"<', b: "</t>&" }, {}, "xml")).toContain(
      '<t args="&quot;&lt;">\n&lt;/t&gt;&amp;\n</t>',
    );
  });

  test("a tool with no parameters gets none natively, and the user's last value as its body", () => {
    expect(written([], two, {}, "tool")).toEqual({ name: "t", args: {} });
    expect(written([], { body: "made up", command: "list" })).toBe("```t\nlist\n```");
  });

  test("a function's arguments stay data", () => {
    const tool = { name: "f", spec: "s", function: { pythonName: "f", isAsync: true, parameters: [] } };

    expect(spell("f", tool, { a: [true, null], "b)": '"); exit(`' }, "tool").as.args.code).toBe(
      'await f(a=[True, None], **{"b)": "\\"); exit(\\x60"})',
    );
  });
});

describe("the scripted model", () => {
  const ask = (system, ...followers) => {
    const script = new Script({ dialect: gptmeDialect, triggers: {}, standing: [] });
    script.register("x", { calls: [{ tool: "t", written: { offeredAs: "t", as: { text: "CALL" } } }] });
    const messages = [["system", system], ["user", "E2E_TURN_x"], ...followers].map(([role, text]) => ({
      role,
      text,
      toolCalls: [],
    }));
    return { answer: script.answer({ model: "fake", messages, tools: [] }, "openai"), ...script.take("x") };
  };
  const prompt = `${FORM_MARK}markdown\n## t\n`;

  test("makes no call in a request for a title", () => {
    expect(ask(prompt).answer).toEqual({ text: "CALL" });
    expect(ask("Name this conversation.")).toMatchObject({ requests: [], calls: [] });
  });

  test("takes the host's own notice for no result", () => {
    const { calls } = ask(prompt, ["assistant", "CALL"], ["system", "<system_warning>Tokens: 5</system_warning>"]);

    expect(calls).toMatchObject([{ offered: true, result: undefined }]);
  });

  test("does not repeat a call that a result quotes", () => {
    expect(ask(prompt, ["assistant", "CALL"], ["system", "```t\n``` <tool-use> @t(1): {}"]).answer.text).not.toMatch(
      /```|<tool-use|@t/,
    );
  });
});

describe("plugins", () => {
  const root = folderWith({
    "p/py/__init__.py": "",
    "p/py/tools/a.py": TOOL,
    "p/js/openclaw.plugin.json": '{ "id": "js" }',
    "p/js/helper.py": TOOL,
    "other/script.py": "import os\n",
  });
  const owners = (...patterns) => byHost(root, patterns).map(({ host }) => host.name);

  test("go to the host whose they plainly are", () => {
    expect(owners("p/py")).toEqual(["gptme"]);
    expect(owners("p/*")).toEqual(["openclaw", "gptme"]);
    for (const name of ["p/js", "other", "some-package@1"]) expect(owners(name)).toEqual(["openclaw"]);
  });

  test("a command for OpenClaw refuses gptme's", async () => {
    const found = findPlugins([join(root, "p/py")], { root, plugins: [] }, { host: defaultHost, chosenBy: "drift" });

    await expect(found).rejects.toThrow(/^drift is for plugins of OpenClaw, and has no meaning for/);
  });

  test("a dependency in the same workspace is taken from there, and never from PyPI", () => {
    const workspace = folderWith({
      "pyproject.toml":
        '[tool.uv.workspace]\nmembers = ["*"]\n[tool.uv.sources]\nours = { workspace = true }\nlost = { workspace = true }',
      "diary/today": "No project, so not for a plugin to read.",
      "lib/pyproject.toml": '[project]\nname = "Ours"\ndependencies = ["httpx"]',
      "plugin/pyproject.toml": '[project]\ndependencies = ["gptme[all]>=1", "ours", "lost"]',
      "plugin/requirements.txt": "\uFEFF-e .\r\n-e ../diary\r\nrich>=1  # colours\r\n",
    });

    const { needs } = readPlugin(join(workspace, "plugin"));

    expect(needs.lines).toEqual(["httpx", "rich>=1"]);
    expect(importFolders(needs)).toEqual([join(workspace, "lib")]);
  });

  test.each([
    ['"^1.2"', "a>=1.2,<2.0.0"],
    ['"~0.3.1"', "a>=0.3.1,<0.4.0"],
    ['"1.2.*"', "a==1.2.*"],
    ['">= 1, < 3"', "a>=1,<3"],
    ['"^1 || ^3"', "a"],
    ['{ version = "*", extras = ["b"], platform = "win32" }', 'a[b] ; sys_platform == "win32"'],
    ['[{ version = "2", python = "<3.11" }]', 'a==2 ; python_full_version < "3.11"'],
  ])("Poetry's a = %s is %s", (given, line) => {
    const folder = folderWith({ "pyproject.toml": `[tool.poetry.dependencies]\npython = "^3.10"\na = ${given}` });

    expect(readPlugin(folder).needs.lines).toEqual([line]);
  });

  test("a broken pyproject.toml is that plugin's fault", () => {
    expect(readPlugin(folderWith({ "pyproject.toml": "[project" })).failure).toMatchObject({ kind: "rejected" });
  });
});

describe("wrong usage", () => {
  test.each([
    [{ gptme: ["0.33.0"], openclaw: ["latest"] }, "--openclaw has no meaning for gptme"],
    [{ gptme: ["0.33.0"], openclawConfig: "a.json" }, "--openclaw-config has no meaning for gptme"],
    [{ gptme: ["0.33.0"], builtin: "todo,," }, "expected names of tools"],
  ])("%j", (flags, message) => expect(() => readCheckFlags([], flags)).toThrow(message));

  test.each(["0.30.0", "soon", "--index-url=x"])("the release %s", async (wanted) => {
    await expect(installRelease(wanted, { DISPATCH_PROBE_CACHE: base })).rejects.toThrow(UsageError);
  });

  test("with no suitable Python, the kit says what it needs", async () => {
    const install = installRelease("0.33.0", { DISPATCH_PROBE_CACHE: base, DISPATCH_PROBE_PYTHON: join(base, "none") });

    await expect(install).rejects.toThrow(KitError);
    await expect(install).rejects.toThrow("gptme needs Python 3.10 to 3.14");
  });
});

describe("a report of two hosts", () => {
  const run = (name, id) => ({
    host: { name, version: `${id}.0` },
    plugins: [{ id, tools: [{ name: "t", verdict: "dispatched" }], findings: [] }],
  });
  const part = (project, form, hostRun) => ({
    name: project,
    report: buildReport([{ ...hostRun, forms: [form] }], {
      part: {
        projects: [project],
        suite: {
          projects: ["a", "b"].map((name) => ({ name, plugins: [name], form: name === project ? form : undefined })),
          plugins: [
            { id: "a", tools: [], host: "openclaw" },
            { id: "b", tools: [], host: "gptme" },
          ],
        },
      },
    }),
  });
  const parts = [part("a", "openai/direct", run("openclaw", "a")), part("b", "xml", run("gptme", "b"))];

  test("merges with each plugin under its own host, and compares nothing", () => {
    const merged = mergeReports(parts);

    expect(merged).toMatchObject({ ok: true, complete: true });
    expect(
      merged.runs.map(({ host, plugins }) => `${host.name} ${plugins.map(({ id }) => id).join()}`).toSorted(),
    ).toEqual(["gptme b", "openclaw a"]);
    expect(changesOf(merged)).toEqual([]);
  });

  test("misses the other host's part", () => {
    expect(mergeReports(parts.slice(0, 1)).problems).toEqual([expect.stringContaining('the project "b" is missing')]);
  });
});
