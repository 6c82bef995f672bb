import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { codes } from "../../src/diagnosis/codes.ts";
import { contentsOf, judgementOf, newProject, pluginIn, specimens } from "./project.ts";

// A warning stands in brackets.
const faulty = {
  "arguments-ignored": { takes_first: "broken arguments-ignored", complains: "broken arguments-ignored" },
  "async-register": { "*": "load-failed", async_register: "broken" },
  "bad-results": {
    returns_nothing: "broken bad-result",
    returns_string: "broken bad-result",
    empty_content: "broken bad-result",
    details_say_nothing: "dispatched",
  },
  "bad-schemas": {
    "dotted.name": "broken bad-schema",
    unknown_type: "broken bad-schema",
    tuple_items: "broken bad-schema",
    no_value_fits: "broken bad-schema",
    no_items: "dispatched (bad-schema)",
  },
  "broken-manifest": { "*": "config-rejected" },
  "circular-result": { circular_result: "broken bad-result" },
  crashes: {
    not_a_function: "broken tool-crashed",
    reads_undefined: "broken tool-crashed",
    late_import: "broken tool-crashed",
    caught_crash: "broken tool-crashed",
  },
  "deep-schema": { deep_schema: "broken bad-schema" },
  "dropped-together": { dropped_sibling: "broken not-offered", dropped_cause: "broken undeclared-tool" },
  "empty-factory": { empty_factory: "broken unregistered-tool" },
  "flags-quietly": { flags_quietly: "refused (failure-audited-as-success)", works_beside: "dispatched" },
  hangs: { never_settles: "broken tool-hung", beside_the_hang: "dispatched" },
  "hidden-factory": { "*": "undeclared-tool" },
  "import-error": { "*": "load-failed", import_error: "broken" },
  malformed: { "*": "malformed-tool", no_execute: "broken malformed-tool", no_parameters: "broken malformed-tool" },
  "missing-dependency": { "*": "load-failed", missing_dependency: "broken" },
  "name-conflicts": { session_status: "broken name-conflict", twice: "broken name-conflict" },
  "no-config-schema": { "*": "config-rejected", no_config_schema: "broken" },
  "no-contracts": { no_contracts: "broken undeclared-tool", no_contracts_factory: "broken undeclared-tool" },
  "no-register": { "*": "load-failed", no_register: "broken" },
  "not-offered": {
    factory_throws: "broken not-offered",
    factory_async: "broken not-offered",
    first_session_only: "broken not-offered",
  },
  "one-undeclared": { declared: "dispatched", undeclared: "broken undeclared-tool" },
  "oversized-result": { oversized_result: "broken bad-result" },
  parameters: { leaves_unread: "dispatched (parameter-unread)", reads_undeclared: "dispatched (parameter-undeclared)" },
  "register-throws": { "*": "load-failed", register_throws: "broken" },
  "removed-sdk-path": { "*": "load-failed", removed_sdk_path: "broken" },
  "schema-getter": { schema_getter: "broken not-offered" },
  unregistered: { registered: "dispatched", unregistered: "broken unregistered-tool" },
  "wrong-settings": { "*": "config-rejected", wrong_settings: "broken" },
};

const dispatched = (...tools) => Object.fromEntries(tools.map((tool) => [tool, "dispatched"]));
const unproven = (tools) => ({ "*": "(nothing-proven)", ...tools });
const healthy = {
  "as-saved": dispatched("as_saved"),
  "awkward-results": dispatched(
    "huge_result",
    "binary_result",
    "image_result",
    "floods_log",
    "recursive_schema",
    "speaks_markup",
  ),
  "by-action": dispatched("notes"),
  "common-js": dispatched("common_js"),
  "defined-tool": dispatched("defined_tool"),
  factories: dispatched("named_factory", "first_of_two", "second_of_two"),
  "factory-once-configured": unproven({ factory_once_configured: "unprobed" }),
  "hook-only": {},
  "needs-key": unproven({ throws_for_key: "refused", asks_for_key: "refused" }),
  "needs-network": { fetches_allowed: "dispatched", fetches_other: "refused" },
  "once-configured": unproven({ once_configured: "unprobed" }),
  "once-variable-set": unproven({ once_variable_set: "unprobed" }),
  optional: dispatched("optional_tool"),
  parameterless: dispatched("no_arguments"),
  "private-fields": dispatched("class_instance", "frozen_tool"),
  "requires-setting": unproven({ requires_setting: "unprobed" }),
  surroundings: { ...dispatched("tells_surroundings", "overridden"), skipped: "unprobed" },
  "whole-input": dispatched("spreads", "clones", "serialises", "echoes", "checks_plainness"),
};

async function countingServer() {
  const server = createServer((_request, response) => response.end("Sunny")).listen(0, "127.0.0.1");
  await once(server, "listening");
  const seen = { server, host: `127.0.0.1:${server.address().port}`, connections: 0 };
  server.on("connection", () => seen.connections++);
  return seen;
}

describe("check --no-stand-in on the specimens that need no service, in one gateway", () => {
  const project = newProject();
  let run, report, allowed, other, before;
  const resultOf = (plugin, tool) => pluginIn(report, plugin).tools.find(({ name }) => name === tool).calls[0].result;

  beforeAll(async () => {
    [allowed, other] = [await countingServer(), await countingServer()];
    const settings = {
      plugins: ["specimens/faulty/*", "specimens/healthy/*"],
      pluginConfig: {
        "wrong-settings": { retries: "many" },
        "needs-network": { allowedUrl: `http://${allowed.host}`, otherUrl: `http://${other.host}` },
      },
      allowHosts: [allowed.host],
      env: { GIVEN_VARIABLE: "given" },
      tools: { skipped: { skip: "ends the process" }, overridden: { args: { city: "Oslo" } } },
    };
    project.copy(specimens, "specimens");
    project.write("package.json", '{ "type": "module" }');
    project.write("dispatch-probe.config.ts", `export default ${JSON.stringify(settings)};`);
    before = contentsOf(`${project.root}/specimens`);

    run = await project.cli(["check", "--no-stand-in", "--json", "--timeout", "10"], { USERS_OWN_VARIABLE: "private" });
    report = project.report();
  });
  afterAll(() => [allowed, other].forEach(({ server }) => server.close()));

  test("exits 1, with the report alone on standard output", () => {
    expect(run.exitCode, run.stderr + JSON.stringify(report.problems)).toBe(1);
    expect(JSON.parse(run.stdout)).toEqual(report);
    expect(report.runs[0].caveats).toBeUndefined();
    expect(report.runs[0].plugins.map(({ id }) => id).toSorted()).toEqual(
      Object.keys({ ...faulty, ...healthy }).toSorted(),
    );
  });

  test.each(Object.entries(faulty))("finds the fault of %s", (id, expected) => {
    expect(judgementOf(pluginIn(report, id))).toEqual(expected);
  });

  test.each(Object.entries(healthy))("accuses %s of nothing", (id, expected) => {
    expect(judgementOf(pluginIn(report, id))).toEqual(expected);
  });

  test.each([
    ["import-error", /the module body threw/, /./],
    ["missing-dependency", /Cannot find package 'a-package-that-is-not-installed'/, /"dependencies"/],
    ["removed-sdk-path", /plugin-sdk\/no-longer-here/, /SDK paths/],
    ["async-register", /must be synchronous/, /synchronous/],
    ["no-register", /missing register/, /export default/],
    ["schema-getter", /not JSON-serializable/, /./],
    ["oversized-result", /returned more than 128 MB/, /a page or a summary/],
    ["deep-schema", /nested more than 200 deep/, /\$ref/],
    ["wrong-settings", /retries must be number/, /pluginConfig/],
    ["once-configured", /Nothing was proven/, /pluginConfig: \{ "once-configured": \{ account/],
    ["once-variable-set", /Nothing was proven/, /env: \{ SPECIMEN_ACCOUNT/],
  ])("gives the cause and the fix for %s", (id, message, fix) => {
    const [finding] = pluginIn(report, id).findings;
    expect(finding).toMatchObject({ message: expect.stringMatching(message), fix: expect.stringMatching(fix) });
    expect(finding.message).not.toContain(project.temp);
  });

  test("the specimens cover every code but those of the suites and of a crash", () => {
    const seen = new Set(report.runs[0].plugins.flatMap(({ findings }) => findings.map(({ code }) => code)));
    expect(Object.keys(codes).filter((code) => !seen.has(code))).toEqual([
      "host-crashed",
      "dispatched-twice",
      "probe-failed",
      "never-dispatched",
    ]);
  });

  test("only the allowed host is reached", () => {
    expect(allowed.connections).toBeGreaterThan(0);
    expect(other.connections).toBe(0);
    expect(pluginIn(report, "needs-network").tools[1].note).toContain(`the network guard refused ${other.host}`);
  });

  test("tools get a scratch home and folder, and only the variables of the settings", () => {
    const inScratch = expect.stringContaining(project.temp);
    expect(JSON.parse(resultOf("surroundings", "tells_surroundings"))).toEqual({
      city: "probe-city",
      home: inScratch,
      cwd: inScratch,
      inherited: null,
      given: "given",
    });
  });

  test("the settings override arguments, and a skipped tool stays visible", () => {
    expect(resultOf("surroundings", "overridden")).toBe("Sunny in Oslo");
    expect(pluginIn(report, "surroundings").tools[2]).toMatchObject({
      skipped: true,
      note: "Skipped: ends the process",
    });
  });

  test("a result of 50 MB and a flooded log leave the report and the output small", () => {
    expect(run.all.length).toBeLessThan(1_000_000);
  });

  test("the user's folders are unchanged, and nothing is left behind", async () => {
    expect(contentsOf(`${project.root}/specimens`)).toEqual(before);
    expect(await project.leftovers()).toEqual([]);
  });
});
