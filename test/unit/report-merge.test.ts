import fc from "fast-check";
import { expect, test } from "vitest";
import { applyBaseline } from "../../src/report/baseline.ts";
import { buildReport } from "../../src/report/build.ts";
import { mergeReports } from "../../src/report/merge.ts";
import { reportSchema } from "../../src/report/schema.ts";
import { summaryLine } from "../../src/report/terminal.ts";
import {
  neverDispatched,
  brokenPlugin,
  FORM,
  found,
  OTHER_FORM,
  plugin,
  reference,
  reportOn,
  run,
  tool,
} from "./reports/samples.ts";
import { seeded } from "./seeded.ts";

const suite = {
  projects: [
    { name: "one", plugins: ["p"] },
    { name: "two", plugins: ["q"] },
  ],
  plugins: [
    { id: "p", tools: ["a"] },
    { id: "q", tools: ["b"] },
  ],
};
const hit = (name, form = FORM) => tool(name, "dispatched", { dispatchedIn: [form] });
const missed = (name, rest) => tool(name, "unprobed", { dispatchedIn: [], ...rest });
const part = (projects, plugins, { shard, version, forms = [FORM], whole = suite, ...rest } = {}) =>
  buildReport([run(plugins, version, { forms })], { commit: "abc", part: { projects, shard, suite: whole }, ...rest });
const shard = (current, p, q, rest) => part(["one", "two"], [p, q], { shard: { current, total: 2 }, ...rest });
const merge = (...reports) => mergeReports(reports.map((report, index) => ({ name: `r${index}.json`, report })));
const codesIn = (report) =>
  report.runs[0].plugins.flatMap(({ findings }) => findings.map((each) => `${each.tool} ${each.code}`));

const [p, q] = [plugin("p", [hit("a")]), plugin("q", [hit("b")])];
const [idleP, idleQ] = [plugin("p", [missed("a")]), plugin("q", [missed("b")])];
const [one, two] = [part(["one"], [p]), part(["two"], [q])];

test("all projects, or all shards, make a passing whole", () => {
  for (const merged of [merge(one, two), merge(shard(1, p, idleQ), shard(2, idleP, q))]) {
    expect(merged).toMatchObject({ ok: true, complete: true, commit: "abc" });
    expect(summaryLine(merged)).toBe("2 of 2 tools dispatched on OpenClaw 2026.9.6");
  }
});

test("a whole report of an earlier release merges to itself, and gains its facts", () => {
  const merged = merge(reference);
  expect(merged).toMatchObject(reference);
  expect(merge(merged)).toEqual(merged);
  expect(merged.runs[0].plugins[0].tools[0].facts.outcomes).toMatchObject([{ verdict: "dispatched" }]);
});

test("a missing project is named with its plugins, whose tools were never dispatched", () => {
  const merged = merge(one);
  expect(merged).toMatchObject({
    ok: false,
    complete: false,
    problems: ['The report of the project "two" is missing. It concerns q.'],
  });
  expect(codesIn(merged)).toEqual(["b never-dispatched"]);
});

test("a call by check does not stand in for a probe that a whole suite, a project or the shards lack", () => {
  const whole = (...plugins) => buildReport([run(plugins, undefined, { forms: [FORM] })], { commit: "abc" });
  const unprobed = plugin("q", [tool("b", "broken", { dispatchedIn: [] })], [neverDispatched("b")]);
  const suites = [[whole(p, unprobed)], [one, part(["two"], [unprobed])], [shard(1, p, idleQ), shard(2, idleP, idleQ)]];

  for (const reports of suites) {
    const merged = merge(...reports, whole(p, q));
    expect([merged.ok, codesIn(merged)]).toEqual([false, ["b never-dispatched"]]);
  }
  expect(merge(one, two, whole(p, q)).ok).toBe(true);
});

test("a missing shard fails, even if the others dispatched everything", () => {
  expect(merge(shard(1, p, idleQ)).problems).toEqual(["The report of shard 2 of 2 is missing. It concerns q."]);
  expect(merge(shard(1, p, q)).ok).toBe(false);
});

test.each([
  ["r1.json is partial", part(["two"], [q], { complete: false })],
  ["different commits", part(["two"], [q], { commit: "def" })],
  ["different releases", part(["two"], [q], { version: "2026.5.3" })],
  ["The database went away", part(["two"], [q], { problems: ["The database went away."] })],
  [
    'No Playwright project names the plugin "r"',
    part(["two"], [q], { whole: { ...suite, plugins: [...suite.plugins, { id: "r", tools: [] }] } }),
  ],
])("it fails with: %s", (problem, second) => {
  expect(merge(one, second)).toMatchObject({ ok: false, problems: [expect.stringContaining(problem)], runs: [{}] });
});

test("no report at all fails, and so does one with no run", () => {
  expect(merge().ok).toBe(false);
  expect(merge(buildReport([])).ok).toBe(false);
});

test("reports need no commit as long as none has one", () => {
  const [first, second] = [one, two].map((report) => ({ ...report, commit: undefined }));
  expect(merge(first, second).ok).toBe(true);
  expect(merge(one, second).problems).toEqual([
    expect.stringMatching(/different commits: .*none recorded \(r1\.json\)/),
  ]);
});

test("in a matrix of forms, a project's run in one form does not stand in for its run in another", () => {
  const job = (form, name, id, toolName) => {
    const whole = { ...suite, projects: suite.projects.map((project) => ({ ...project, form })) };
    return part([name], [plugin(id, [hit(toolName, form)])], { whole, forms: [form] });
  };
  const jobs = [FORM, OTHER_FORM].flatMap((form) => [job(form, "one", "p", "a"), job(form, "two", "q", "b")]);
  expect(merge(...jobs).ok).toBe(true);
  expect(merge(...jobs.slice(0, 3)).problems).toEqual([
    `The report of the project "two" in ${OTHER_FORM} is missing. It concerns q.`,
  ]);
});

test("a report that failed does not pass by being merged", () => {
  const vanished = applyBaseline(reportOn(p), reportOn(p, q));
  expect(merge(vanished)).toMatchObject({ ok: false, problems: [expect.stringContaining("q has vanished")] });
  expect(merge({ ...reportOn(p), ok: false })).toMatchObject({ ok: false, problems: [expect.stringContaining("r0")] });
});

test("a release on which the kit could not run stays unchecked, and caveats stay", () => {
  const runs = [run([p], "2026.8.2", { caveats: ["KEY is not set."] }), run([], "2026.9.6", { checked: false })];
  expect(merge(buildReport(runs, { complete: false, problems: ["No start."] })).runs).toMatchObject(runs);
});

test("a job that never started does not stand in for its project", () => {
  const { problems } = merge(one, buildReport([], { complete: false }));
  expect(problems).toEqual([expect.stringContaining('"two" is missing'), expect.stringContaining("is partial")]);
});

test("a tool that no shard dispatched fails, unless it is skipped", () => {
  expect(codesIn(merge(shard(1, p, idleQ), shard(2, p, idleQ)))).toEqual(["b never-dispatched"]);
  const skipped = plugin("q", [missed("b", { skipped: true })]);
  expect(merge(shard(1, p, skipped), shard(2, p, skipped)).ok).toBe(true);
  expect(merge(shard(1, p, skipped), shard(2, p, idleQ)).ok).toBe(false);
});

test("a tool must be dispatched in each form that was run", () => {
  const forms = [FORM, OTHER_FORM];
  const merged = merge(shard(1, p, q, { forms }), shard(2, plugin("p", [hit("a", OTHER_FORM)]), q, { forms }));
  expect(merged.runs[0].plugins.flatMap(({ findings }) => findings)).toMatchObject([
    { tool: "b", forms: [OTHER_FORM] },
  ]);
});

test("a project's form is demanded only of its own plugins", () => {
  const whole = {
    ...suite,
    projects: [
      { ...suite.projects[0], form: FORM },
      { ...suite.projects[1], form: OTHER_FORM },
    ],
  };
  const rest = { forms: [FORM, OTHER_FORM], whole };
  expect(merge(shard(1, p, idleQ, rest), shard(2, idleP, plugin("q", [hit("b", OTHER_FORM)]), rest)).ok).toBe(true);
});

test("one project may dispatch what another left out", () => {
  const uncovered = plugin("p", [tool("a", "broken", { dispatchedIn: [] })], [neverDispatched("a")]);
  expect(merge(part(["one"], [uncovered]), part(["two"], [p, q])).ok).toBe(true);
});

test("errors carry over once, and explain a tool with no dispatch", () => {
  const unloaded = plugin("q", [tool("b", "broken")], [found("load-failed")]);
  const merged = merge(shard(1, brokenPlugin("p", "a"), unloaded), shard(2, p, unloaded));
  expect(codesIn(merged)).toEqual(["a tool-crashed", "undefined load-failed"]);
  expect(summaryLine(merged)).toContain("2 broken");
});

test("a parameter is unread only if every part that dispatched the tool says so", () => {
  const unread = plugin("p", [hit("a")], [found("parameter-unread", "a", { parameters: ["x"] })]);
  expect(codesIn(merge(shard(1, unread, q), shard(2, p, q)))).toEqual([]);
  expect(codesIn(merge(shard(1, unread, q), shard(2, idleP, q)))).toEqual(["a parameter-unread"]);
});

test("the merge names the parameters that no part read", () => {
  const leaving = (...parameters) => plugin("p", [hit("a")], [found("parameter-unread", "a", { parameters })]);
  const { plugins } = merge(shard(1, leaving("x", "y"), q), shard(2, leaving("y", "z"), q)).runs[0];
  expect(plugins[0].findings).toMatchObject([{ message: '"a" declares "y", which no call read.', parameters: ["y"] }]);
});

const anyP = fc.constantFrom(
  p,
  idleP,
  brokenPlugin("p", "a"),
  plugin("p", [hit("a", OTHER_FORM)], [found("parameter-unread", "a", { parameters: ["x"] })]),
);
const anyOptions = fc.record(
  {
    shard: fc.record({ current: fc.integer({ min: 1, max: 2 }), total: fc.constant(2) }),
    commit: fc.constant("def"),
    version: fc.constant("2026.5.3"),
    complete: fc.boolean(),
    forms: fc.subarray([FORM, OTHER_FORM], { minLength: 1 }),
  },
  { requiredKeys: [] },
);
const anyParts = fc
  .array(
    fc.tuple(fc.subarray(["one", "two"], { minLength: 1 }), fc.tuple(anyP, fc.constantFrom(q, idleQ)), anyOptions),
    { minLength: 1, maxLength: 5 },
  )
  .map((all) => all.map((args, index) => ({ name: `r${index}.json`, report: part(...args) })));

test("the order of the parts does not matter", () => {
  const shuffled = anyParts.chain((parts) =>
    fc.tuple(fc.constant(parts), fc.shuffledSubarray(parts, { minLength: parts.length })),
  );
  fc.assert(
    fc.property(shuffled, ([parts, others]) => {
      expect(mergeReports(others)).toEqual(mergeReports(parts));
    }),
    seeded(150),
  );
});

test("a part given twice changes nothing, and the outcome is a valid report", () => {
  fc.assert(
    fc.property(anyParts, fc.nat(), (parts, index) => {
      const again = structuredClone(parts[index % parts.length]);
      expect(reportSchema.parse(mergeReports([...parts, again]))).toEqual(mergeReports(parts));
    }),
    seeded(150),
  );
});
