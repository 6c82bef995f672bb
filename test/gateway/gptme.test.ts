import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { contentsOf, judgementOf, newProject, pluginIn, specimens } from "./project.ts";

const gptmeSpecimens = join(specimens, "gptme");
const inFolder = (kind) => readdirSync(join(gptmeSpecimens, kind)).map((name) => join(gptmeSpecimens, kind, name));
const toolIn = (plugin, name) => plugin.tools.find((tool) => tool.name === name);
const errorOf = (plugin, name) => plugin.findings.find(({ tool, severity }) => tool === name && severity === "error");
const TEXT = ["markdown", "xml"];

describe("check on gptme's specimens, with no flag for the host", () => {
  let run, report, project, before;
  beforeAll(async () => {
    project = newProject();
    before = contentsOf(gptmeSpecimens);
    run = await project.cli(["check", ...["healthy", "faulty", "keyed"].flatMap(inFolder)], {
      USERS_SECRET: "private",
    });
    report = project.report();
  });

  test("the run is on gptme in all three formats, fails, and leaves nothing behind", async () => {
    expect(run.exitCode, run.all).toBe(1);
    expect(report).toMatchObject({ complete: true, runs: [{ host: { name: "gptme" }, forms: [...TEXT, "tool"] }] });
    expect(report.problems).toBeUndefined();
    expect(contentsOf(gptmeSpecimens)).toEqual(before);
    expect(await project.leftovers()).toEqual([]);
  });

  test("healthy tools that look odd are not accused", () => {
    const odd = pluginIn(report, "odd");
    const others = {
      declines: "refused",
      reports_failure: "refused",
      elsewhere: "unprobed",
      needs_an_object: "unprobed",
      "command specimen": "dispatched",
    };
    const dispatched = odd.tools.filter(({ name }) => !(name in others));

    expect(judgementOf(odd)).toEqual({
      ...Object.fromEntries(dispatched.map(({ name }) => [name, "dispatched"])),
      ...others,
    });
    expect(dispatched).toHaveLength(16);
    for (const { dispatchedIn } of dispatched) expect(dispatchedIn).toEqual([...TEXT, "tool"]);
  });

  test.each([
    ["inputs", "fourth_argument", "tool-crashed", [...TEXT, "tool"], "remove the fourth parameter"],
    ["inputs", "only_code", "arguments-ignored", ["tool"], "read kwargs"],
    ["inputs", "false_success", "arguments-ignored", ["tool"], "read kwargs"],
    ["inputs", "through_helper", "arguments-ignored", ["tool"], "read kwargs"],
    ["inputs", "loses_the_body", "arguments-ignored", ["tool"], "read kwargs"],
    ["inputs", "no_parameters", "arguments-ignored", ["tool"], "declare its input"],
    ["inputs", "undocumented", "arguments-ignored", ["tool"], "declare its input"],
    ["inputs", "other_names", "arguments-ignored", ["tool"], "the same names"],
    ["inputs", "only_kwargs", "tool-crashed", TEXT, "kwargs is None"],
    ["inputs", "only_kwargs_quietly", "arguments-ignored", TEXT, "read code and args"],
    ["inputs", "two_words", "arguments-ignored", ["xml"], "one argument"],
    ["inputs", "only_logs_it", "arguments-ignored", ["tool"], "read kwargs"],
    ["inputs", "unpacks_words", "tool-crashed", ["xml"], "one argument"],
    ["effects", "stores_no_body", "arguments-ignored", ["tool"], "read kwargs"],
    ["effects", "sends_no_body", "arguments-ignored", ["tool"], "read kwargs"],
    ["results", "crashes", "tool-crashed", [...TEXT, "tool"], "define that name"],
    ["results", "hides_a_crash", "tool-crashed", [...TEXT, "tool"], "correct"],
    ["results", "broken_function", "tool-crashed", [...TEXT, "tool"], "correct"],
    ["results", "yields_nothing", "bad-result", [...TEXT, "tool"], "Message"],
    ["results", "returns_none", "bad-result", [...TEXT, "tool"], "Message"],
    ["shapes", "no_block_type", "malformed-tool", ["markdown"], "block_types"],
    ["shapes", "python_type", "bad-schema", ["tool"], "string"],
    ["shapes", "no_handler", "malformed-tool", [...TEXT, "tool"], "execute"],
    ["shapes", "late_function", "malformed-tool", [...TEXT, "tool"], "load_priority"],
    ["taken", "shell", "name-conflict", [...TEXT, "tool"], "of its own"],
    ["taken", "takes_either", "name-conflict", [...TEXT, "tool"], "of its own"],
    ["taken", "a_thief", "name-conflict", [...TEXT, "tool"], "of its own"],
    ["only_init", "in_init", "unregistered-tool", [...TEXT, "tool"], "tools/in_init.py"],
    ["missing_module", "needy", "load-failed", [...TEXT, "tool"], "dependencies"],
    ["weather", "breaks_after_the_answer", "tool-crashed", [...TEXT, "tool"], "define that name"],
  ])("%s › %s is %s in %j", (id, name, code, forms, fix) => {
    const plugin = pluginIn(report, id);

    expect(judgementOf(plugin)[name]).toBe(`broken ${code}`);
    expect(errorOf(plugin, name)).toMatchObject({ forms, fix: expect.stringContaining(fix) });
  });

  test("a tool that loses its input in one format counts as dispatched only in the others", () => {
    expect(toolIn(pluginIn(report, "inputs"), "only_code").dispatchedIn).toEqual(TEXT);
    expect(toolIn(pluginIn(report, "inputs"), "loses_the_body").dispatchedIn).toEqual(TEXT);
  });

  test("a value that is read, and missing only from a file, is in doubt", () => {
    expect(judgementOf(pluginIn(report, "effects")).appends_no_body).toBe("dispatched (arguments-ignored)");
  });

  test("healthy hooks and commands are dispatched, and what did not run is listed", () => {
    const events = ["session.start", "turn.pre", "step.pre", "tool.execute.pre", "tool.execute.post", "turn.post"];
    const hooks = [...events, "loop.continue", "session.end"].map((event) => `hook ${event}`);

    expect(judgementOf(pluginIn(report, "hooked"))).toEqual({
      ...Object.fromEntries([...hooks, "command prints", "command leaves"].map((label) => [label, "dispatched"])),
      "hook file.save.post": "unprobed",
    });
    expect(judgementOf(pluginIn(report, "installed"))).toEqual({
      "hook generation.post": "dispatched",
      "provider homemade": "unprobed",
    });
  });

  test("what gptme drops, cuts or fails to run is named", () => {
    const plugin = pluginIn(report, "handlers");
    const said = plugin.findings.map(({ severity, message, fix }) => `${severity} ${message} ${fix}`).join("\n");

    expect(judgementOf(plugin)).toEqual({
      "*": "load-failed load-failed (load-failed)",
      wordy: "dispatched (bad-schema)",
      "hook generation_pre": "broken handler-dropped",
      "hook tool.execute.post": "broken handler-failed",
      "hook step.pre": "broken handler-failed",
      "hook turn.pre": "broken handler-dropped",
      "hook generation.post": "broken handler-failed",
      "command crashes": "broken handler-failed",
      "command returns_none": "broken handler-failed",
      "command exits": "refused (handler-failed)",
      "command prints": "broken handler-dropped",
    });
    expect(said).toMatch(/^error .*the entry point "dead"/m);
    expect(said).toMatch(/^error .*TOOL_POST_EXECUTE/m);
    expect(said).toMatch(/^warning .*Log in first/m);
    expect(said).toContain('name the event "generation.pre"');
    expect(said).toContain("from 1400 to 1024 characters");
  });

  test("a crash points at its own line, and a missing module costs only its own file's tools", () => {
    expect(errorOf(pluginIn(report, "results"), "crashes").location).toMatchObject({
      file: expect.stringMatching(/results\/tools\/tool\.py$/),
      line: 18,
    });
    expect(judgementOf(pluginIn(report, "missing_module")).sibling_function).toBe("dispatched");
  });

  test.each([
    ["by_requests", "GET", "/v1/forecast?city=probe-city&key=[redacted]", "STAND-IN-NAME 1.0"],
    ["by_urllib", "POST", "/v1/alerts", "stand-in-title"],
    ["by_async_httpx", "GET", "/v1/wind/probe-city", "stand-in-summary"],
  ])("the stand-in gets %s through on a made-up key", (name, method, path, answer) => {
    expect(toolIn(pluginIn(report, "weather"), name)).toMatchObject({
      verdict: "dispatched",
      standIn: true,
      requests: [{ method, url: `https://api.weather.example${path}`, carries: ["city"] }],
      calls: expect.arrayContaining([expect.objectContaining({ result: expect.stringContaining(answer) })]),
    });
  });

  test("nothing of the user's is in reach: no other protocol, variable or home", () => {
    const tool = (name) => toolIn(pluginIn(report, "weather"), name);

    expect(tool("by_another_protocol")).toMatchObject({
      verdict: "refused",
      note: expect.stringContaining("db.weather.example"),
    });
    expect(tool("by_a_program").verdict).toBe("dispatched");
    expect(tool("by_a_python_child").calls[0].result).toContain("refused a connection to child.weather.example");
    expect(tool("surroundings").calls[0].result).toContain(project.temp);
    expect(tool("surroundings").calls[0].result).not.toContain("USERS_SECRET");
  });
});

test("a tool that hangs or ends gptme, and a plugin that stops it from starting, is blamed alone", async () => {
  const project = newProject();
  const run = await project.cli(["check", "--forms", "markdown", "--timeout", "3", ...inFolder("disruptive")]);

  expect(run.exitCode, run.all).toBe(1);
  expect(
    Object.fromEntries(project.report().runs[0].plugins.map((plugin) => [plugin.id, judgementOf(plugin)])),
  ).toEqual({
    available_raises: { "*": "load-failed", unsure: "broken" },
    exits_at_import: { "*": "host-crashed" },
    import_error: { "*": "load-failed", never_imported: "broken" },
    init_gives_none: { "*": "load-failed", uninitialised: "broken" },
    in_commands: {
      "command dies": "broken host-crashed",
      "command waits": "broken handler-failed",
      "command works": "dispatched",
    },
    in_calls: {
      bystander: "dispatched",
      exits: "broken host-crashed",
      hangs: "broken tool-hung",
      is_async: "broken bad-result",
      returns_a_list: "broken bad-result",
      returns_a_string: "broken bad-result",
    },
  });
  expect(await project.leftovers()).toEqual([]);
});

test("an upgrade loses a handler that needs a fourth argument", async () => {
  const project = newProject();
  const plugin = join(gptmeSpecimens, "upgrade/confirming");
  const run = await project.cli(["check", "--gptme", "0.31.0", "--gptme", "0.33.0", plugin]);

  expect(run.stdout).toContain("1 tool is lost in the upgrade from gptme 0.31.0 to 0.33.0");
  expect(run.stdout).toContain("missing 1 required positional argument: 'confirm'");
  expect(toolIn(pluginIn(project.report(), "confirming"), "confirming").dispatchedIn).toEqual([...TEXT, "tool"]);
  expect(run.exitCode).toBe(1);
});

test("a tool that gptme refuses in any list of tools is not accused, and the others are still checked", async () => {
  const project = newProject();
  const run = await project.cli(["check", "--gptme", "0.35.1", "--forms", "xml", "--builtin", "hashline_edit,todo"]);

  expect(judgementOf(pluginIn(project.report(), "gptme")), run.all).toEqual({
    hashline_edit: "unprobed",
    todo: "dispatched",
  });
  expect(run.stdout).toContain("will not start with it in a list of tools");
});

test("the built-ins of 0.33.0 lose native input, and those that can do harm wait for arguments", async () => {
  const tools = {
    mcp: { args: { command: "list" } },
    hashline_edit: { args: { path: "a.txt", edit: "[a.txt#A1B2C3D4]\nPUT 1.=1:\n+x" } },
  };
  const project = newProject({ "dispatch-probe.config.ts": `export default ${JSON.stringify({ tools })};` });
  const losers = ["elicit", "form", "hashline_edit", "mcp", "progress", "todo", "vent"];
  project.copy(join(gptmeSpecimens, "faulty/shapes"), "shapes");
  await project.cli(["check", "--gptme", "0.33.0", "--builtin", [...losers, "shell"].join(), "shapes"]);
  const builtins = pluginIn(project.report(), "gptme");

  expect(judgementOf(builtins)).toEqual({
    ...Object.fromEntries(losers.map((name) => [name, "broken arguments-ignored"])),
    shell: "unprobed",
  });
  for (const name of losers) {
    expect(errorOf(builtins, name).forms).toEqual(["tool"]);
    expect(toolIn(builtins, name).dispatchedIn).toEqual(TEXT);
  }
  // Later releases take a hyphen.
  expect(errorOf(pluginIn(project.report(), "shapes"), "with-hyphen")).toMatchObject({
    code: "bad-schema",
    forms: ["tool"],
  });
});

test("with no stand-in, only an allowed server is reached, and a plugin gets its dependencies", async () => {
  const visits: string[] = [];
  const [allowed, other] = await Promise.all(
    ["allowed", "other"].map(async (name) => {
      const server = createServer((_request, response) => (visits.push(name), response.end(name))).listen(
        0,
        "127.0.0.1",
      );
      await once(server.unref(), "listening");
      return `127.0.0.1:${server.address().port}`;
    }),
  );
  const tools = { visit_allowed: { args: { host: allowed } }, visit_other: { args: { host: other } } };
  const project = newProject({
    "dispatch-probe.config.ts": `export default ${JSON.stringify({ allowHosts: [allowed], tools })};`,
    "pyproject.toml": '\uFEFF[project]\r\nname = "visitor"\r\ndependencies = ["gptme>=99", "inflection==0.5.1"]\r\n',
    "src/visitor/__init__.py": "",
    "src/visitor/tools/visit.py": `import inflection, requests
from gptme.tools import ToolSpec
def visit_allowed(host: str): return inflection.camelize(requests.get(f"http://{host}").text)
def visit_other(host: str): return visit_allowed(host)
tool = ToolSpec(name="visit", desc="Visits", functions=[visit_allowed, visit_other])
`,
  });
  const run = await project.cli(["check", "--no-stand-in", "--forms", "xml"]);

  expect(run.exitCode, run.all).toBe(0);
  const plugin = pluginIn(project.report(), "my project");
  expect(judgementOf(plugin)).toEqual({ visit_allowed: "dispatched", visit_other: "refused" });
  expect(toolIn(plugin, "visit_allowed").calls[0].result).toContain("Allowed");
  expect(visits).toEqual(["allowed"]);
});
