import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { checkPlugins } from "../../src/check/request.ts";
import { readCheckFlags } from "../../src/cli/check-flags.ts";
import { check } from "../../src/cli/check.ts";
import { defaultHost } from "../../src/hosts/index.ts";
import { hostFacts } from "../../src/hosts/openclaw/facts.ts";
import { formsOnOffer } from "../../src/hosts/openclaw/forms.ts";
import { readReport } from "../../src/report/read.ts";
import { exitStatusOf, KitError } from "../../src/system/errors.ts";
import { judgementOf } from "../gateway/project.ts";
import { readRecording, replay } from "../recorded/replay.ts";
import { scratchFolder } from "./scratch.ts";

// Test files share their modules, and these must neither miss the mock nor keep it.
vi.hoisted(() => vi.resetModules());
afterAll(() => vi.resetModules());
vi.mock("../../src/check/request.ts", { spy: true });

const manifest = (id, more) => ({ id, configSchema: { type: "object" }, contracts: { tools: [] }, ...more });
const recorded = ["specimens", "stand-in"].flatMap(readRecording);
const facts = hostFacts(recorded[0].version);
const report = () => readReport("dispatch-report/report.json");

/** Makes a project the current folder, with a release that cannot be started. */
function enter(files = {}) {
  const before = process.cwd();
  process.chdir(scratchFolder({ "a/openclaw.plugin.json": manifest("a", { kind: "memory" }), ...files }));
  vi.spyOn(defaultHost, "open").mockImplementation(async (wanted) => ({
    facts: { ...facts, ...formsOnOffer(facts.version), location: wanted === "latest" ? facts.version : wanted },
  }));
  vi.spyOn(process, "once").mockReturnThis();
  const printed = vi.spyOn(console, "log").mockReturnValue();
  onTestFinished(() => (process.chdir(before), void vi.restoreAllMocks()));
  return printed;
}

const run = async (names = ["a"], flags = {}) => check(names, readCheckFlags(names, { standIn: true, ...flags }));

/** The exit status of a check that observes what a real one did of these specimens. */
function statusFor(ids = [], flags = {}) {
  const plugins = ids.map((id) => replay(recorded.find(({ plugin }) => plugin.id === id)));
  vi.mocked(checkPlugins).mockResolvedValueOnce({ host: { name: facts.name, version: facts.version }, plugins });
  return run(["a"], flags);
}

describe("the exit status", () => {
  test.each([
    ["a dispatch", "by-action", 0, 0],
    ["a warning", "parameters", 0, 0],
    ["a dispatch that only the stand-in has answered", "from-variables", 0, 1],
    ["a refusal beside a dispatch", "needs-network", 0, 1],
    ["a skipped tool", "surroundings", 0, 1],
    ["an error", "one-undeclared", 1, 1],
    ["an error on a plugin with no tools", "broken-manifest", 1, 1],
  ])("for %s (%s) is %i, and %i under --strict", async (_name, id, plain, strict) => {
    enter();
    expect([await statusFor([id]), await statusFor([id], { strict: true })]).toEqual([plain, strict]);
    expect(report()).toMatchObject({ ok: strict === 0, complete: true });
  });

  test.each([
    ["nothing changed", ["by-action", "crashes"], {}, 0],
    ["a new plugin runs on a made-up key", ["by-action", "crashes", "from-variables"], {}, 0],
    ["the same, under --strict", ["by-action", "crashes", "from-variables"], { strict: true }, 1],
    ["a new plugin has a fault", ["by-action", "crashes", "one-undeclared"], {}, 1],
    ["a plugin has vanished", ["crashes"], {}, 1],
  ])("against a baseline with a known fault, where %s", async (_name, ids, flags, status) => {
    enter();
    expect(await statusFor(["by-action", "crashes"], { out: "known" })).toBe(1);
    expect(await statusFor(ids, { baseline: "known/report.json", ...flags })).toBe(status);
    expect(report().baseline.runs[0].regressions.length > 0).toBe(status === 1);
  });

  test("is 3 if one release could not run, whatever the others and a baseline say", async () => {
    enter();
    await statusFor(["by-action"], { out: "known" });
    vi.mocked(checkPlugins).mockRejectedValueOnce(new KitError("The disk is full."));
    expect(await statusFor(["by-action"], { openclaw: ["one", "two"], baseline: "known/report.json" })).toBe(3);
    expect(report()).toMatchObject({ ok: false, complete: false, problems: ["The disk is full."] });
  });

  test("is 1 for a plugin that is rejected from its files, for which no host is started", async () => {
    enter({ "openclaw.plugin.json": "{" });
    expect(await run([])).toBe(1);
    expect(report().runs[0].plugins.map(judgementOf)).toEqual([{ "*": "config-rejected" }]);
  });
});

test("a release that is named twice runs once", async () => {
  enter();
  expect(await statusFor(["by-action"], { openclaw: [facts.version, "latest"] })).toBe(0);
  expect(report().runs).toHaveLength(1);
});

test("settings in a named plugin's folder, which are not read, are pointed out", async () => {
  enter({ "a/dispatch-probe.config.ts": "export default {};" });
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  await statusFor(["by-action"]);
  expect(stderr).toHaveBeenCalledWith(expect.stringMatching(/a\/dispatch-probe.config.ts is not read/));
});

test.each([
  [["./nowhere"], {}, /There is no plugin at .*nowhere/],
  [[], {}, /There is no plugin at .*unit test/],
  [["notes.txt"], {}, /notes.txt is neither a plugin's folder nor a tarball/],
  [["a"], { timeout: "soon" }, /--timeout: expected a number/],
  [["a"], { forms: "telepathy" }, /--forms: expected "all"/],
  [["a"], { baseline: "notes.txt" }, /notes.txt/],
  [[], { watch: true, openclaw: ["2026.8.2", "2026.9.6"] }, "give one --openclaw"],
  [[], { watch: true, openclawConfig: "openclaw.json" }, "leave out --openclaw-config"],
  [["a.tgz"], { watch: true }, "a.tgz is not a folder"],
  [["@acme/crm"], { watch: true }, "@acme/crm is not a folder"],
  [["a", "b"], { watch: true }, "Watch b on its own"],
  [["a"], { watch: true, out: "a" }, "a folder of its own"],
])("check %j with %j is wrong usage, with a message that names it", async (names, flags, message) => {
  const printed = enter({
    "notes.txt": "no plugin",
    "a.tgz": "",
    "b/openclaw.plugin.json": manifest("b", { kind: "memory" }),
  });

  const error = await run(names, flags).catch((thrown) => thrown);

  expect(error.message).toMatch(message);
  expect(exitStatusOf(error)).toBe(2);
  expect(printed).not.toHaveBeenCalled();
});
