import fc from "fast-check";
import { afterAll, expect, test, vi } from "vitest";
import { Secrets } from "../../src/evidence/secrets.ts";
import { judgeCall } from "../../src/diagnosis/judge-call.ts";
import { suiteReport } from "../../src/playwright/conclusion.ts";
import { Tallies } from "../../src/diagnosis/tally.ts";
import { mergeReports } from "../../src/report/merge.ts";
import { reportSchema } from "../../src/report/schema.ts";
import { call, crashing, says, schemaOf, subject, TEXT, throws } from "./diagnosis/evidence.ts";
import { seeded } from "./seeded.ts";

// Made-up calls are judged by the suite's own code, once as a whole and once in parts.

// Test files share their modules, and these must neither miss the mock nor keep it.
vi.hoisted(() => vi.resetModules());
afterAll(() => vi.resetModules());
vi.mock("../../src/report/commit.ts", () => ({ placeInGit: () => ({ commit: "abc", project: "." }) }));

const PLUGINS = ["p", "q"];
const CLAIMS = { one: ["p"], two: ["q"], both: PLUGINS };
const FORMS = ["openai/direct", "ollama/direct"];
const MAX_SHARDS = 3;

const sunny = says("Sunny in probe-city");
const behaviours = {
  works: { outcome: sunny, reads: ["city", "day"] },
  readsCity: { outcome: sunny, reads: ["city"] },
  readsDay: { outcome: sunny, reads: ["day"] },
  readsTooMuch: { outcome: sunny, reads: ["city", "day", "unit"] },
  refuses: { outcome: throws("No API key is set."), reads: [] },
  crashes: { ...crashing("run is not a function"), reads: ["city"] },
};
const anyBehaviour = fc.oneof(
  { weight: 5, arbitrary: fc.constantFrom("works", "readsCity", "readsDay") },
  { weight: 1, arbitrary: fc.constantFrom(...Object.keys(behaviours)) },
);
const anyProbes = (behaviour, minLength) =>
  fc.array(fc.record({ behaviour, place: fc.nat(5) }), { minLength, maxLength: 2 });

/** Projects with their probes, and the command lines, each with its number of shards, over which they are spread. */
function anySuite(probes, hasParameters) {
  const projectOf = (name, form) =>
    fc.record({
      name: fc.constant(`${name} ${form}`),
      form: fc.constant(form),
      plugins: fc.constant(CLAIMS[name]),
      probes: fc.tuple(...CLAIMS[name].map(() => probes)),
      command: fc.nat(2),
    });
  return fc.record({
    projects: fc
      .tuple(fc.constantFrom(["one", "two"], ["both"], Object.keys(CLAIMS)), fc.subarray(FORMS, { minLength: 1 }))
      .chain(([names, forms]) => fc.tuple(...forms.flatMap((form) => names.map((name) => projectOf(name, form))))),
    shards: fc.array(fc.integer({ min: 1, max: MAX_SHARDS }), { minLength: 3, maxLength: 3 }),
    strictParameters: fc.boolean(),
    skipped: fc.boolean(),
    hasParameters,
  });
}
const someSuite = anySuite(anyProbes(anyBehaviour, 0), fc.nat(4).map(Boolean));
const healthySuite = anySuite(anyProbes(fc.constant("works"), 1), fc.constant(true));

function reportOf({ projects, strictParameters, skipped, hasParameters }, chosen = projects, shard = null) {
  const subjectOf = (id) =>
    subject({
      id,
      fullyConfigured: true,
      manifest: { declaredTools: [`${id}_tool`] },
      tool: { name: `${id}_tool`, schema: schemaOf(hasParameters ? { city: TEXT, day: TEXT } : {}, []) },
    });
  const results = { tallies: new Tallies(), problems: [], cutShort: [] };
  for (const { form, plugins, probes } of chosen)
    for (const [index, id] of plugins.entries())
      for (const { behaviour, place } of probes[index]) {
        if (shard && (place % shard.total) + 1 !== shard.current) continue;
        const { outcome, reads, crashes = [] } = behaviours[behaviour];
        const executions = [
          {
            plugin: id,
            reads: hasParameters ? reads : [],
            readEverything: false,
            misplacedReads: [],
            crashes,
            outcome,
          },
        ];
        const evidence = call({ tool: `${id}_tool`, form, outcome, executions, invented: false });
        results.tallies.add(judgeCall(evidence, subjectOf(id)));
      }

  const started = PLUGINS.filter((id) => chosen.some(({ plugins }) => plugins.includes(id)));
  const tools = skipped ? { q_tool: { skip: "it sends mail" } } : {};
  const stack = {
    forms: FORMS,
    excluded: [],
    resources: {
      host: { name: "openclaw" },
      settings: { tools, strictParameters, root: "/project" },
      secrets: new Secrets(),
      confinement: { caveats: () => [] },
    },
    facts: { ...subject().host, isOwned: true },
    plugins: [],
    session: {
      plugins: () => started.map((id) => subjectOf(id).plugin),
    },
  };
  const selection = {
    all: projects,
    chosen,
    needed: chosen,
    whole: chosen.length === projects.length,
    filtered: false,
    shard,
  };
  const plugins = PLUGINS.map((id) => ({ id, declaredTools: [`${id}_tool`] }));
  const { host, settings } = stack.resources;
  const plan = { settings, selection, hosts: [{ host, plugins, selection }] };
  return JSON.parse(JSON.stringify(suiteReport(plan, [{ suite: { stack, selection, plugins }, results }], true)));
}

function partsOf(suite) {
  return suite.shards.flatMap((total, command) => {
    const chosen = suite.projects.filter((project) => project.command === command);
    return Array.from({ length: chosen.length > 0 ? total : 0 }, (_, index) => ({
      name: `${command}-${index}.json`,
      report: reportOf(suite, chosen, total > 1 ? { current: index + 1, total } : null),
    }));
  });
}

test("any split into projects and shards merges to the verdict of the whole", () => {
  const verdictOf = ({ ok, complete, runs: [{ plugins }] }) => ({
    ok,
    complete,
    tools: plugins.flatMap(({ tools }) => tools.map(({ name, verdict }) => `${name} ${verdict}`)).toSorted(),
  });
  const outcomes = new Set();
  fc.assert(
    fc.property(someSuite, (suite) => {
      const whole = reportOf(suite);
      outcomes.add(whole.ok);
      expect(verdictOf(mergeReports(partsOf(suite)))).toEqual(verdictOf(whole));
    }),
    seeded(300),
  );
  expect(outcomes).toEqual(new Set([true, false]));
});

const flaws = {
  "left out": () => [],
  partial: (part) => [{ ...part, report: { ...part.report, complete: false } }],
  "from another commit": (part) => [{ ...part, report: { ...part.report, commit: "def" } }],
  "from an unknown commit": (part) => [{ ...part, report: { ...part.report, commit: undefined } }],
};

test.each(Object.entries(flaws))("with any one part %s, a passing suite fails", (_flaw, spoil) => {
  fc.assert(
    fc.property(healthySuite, fc.nat(), fc.boolean(), (suite, pick, besideWhole) => {
      const parts = partsOf(suite);
      fc.pre(parts.length > 1);
      const others = besideWhole ? [{ name: "whole.json", report: reportOf(suite) }] : [];
      const spoilt = parts.flatMap((part, index) => (index === pick % parts.length ? spoil(part) : part));

      expect(mergeReports([...parts, ...others]).ok).toBe(true);
      expect(mergeReports([...spoilt, ...others]).ok).toBe(false);
    }),
    seeded(40),
  );
});

test("merging a merged report again changes nothing, and it is a valid report", () => {
  fc.assert(
    fc.property(someSuite, (suite) => {
      const merged = mergeReports(partsOf(suite));
      const again = mergeReports([{ name: "merged.json", report: reportSchema.parse(merged) }]);
      const judgement = ({ ok, runs: [{ plugins }] }) => [
        ok,
        plugins.map(({ tools, findings }) => [
          tools,
          findings.map(({ tool, code, severity }) => [tool, code, severity]),
        ]),
      ];
      expect(judgement(again)).toEqual(judgement(merged));
    }),
    seeded(100),
  );
});
