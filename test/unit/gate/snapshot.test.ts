import { readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { applyBaseline } from "../../../src/report/baseline.ts";
import { buildReport } from "../../../src/report/build.ts";
import { changesOf } from "../../../src/report/changes.ts";
import { applySnapshot } from "../../../src/report/snapshot/compare.ts";
import { withoutPlaces } from "../../../src/report/snapshot/entries.ts";
import { linesInSnapshot, readSnapshot, SNAPSHOT_FILE, writeSnapshot } from "../../../src/report/snapshot/file.ts";
import { UsageError } from "../../../src/system/errors.ts";
import { schemaOf, TEXT } from "../diagnosis/evidence.ts";
import { FORM, found, OTHER_FORM, plugin, run, tool } from "../reports/samples.ts";
import { scratchFolder } from "../scratch.ts";

function finder({
  name = "find",
  schema = schemaOf({ q: TEXT }, []),
  description = "Finds",
  shape,
  reads = ["id"],
  ...sent
} = {}) {
  const answer = { standIn: true, reads };
  const request = {
    method: "GET",
    url: "https://crm.dev/a?q=probe-q",
    headers: "authorization: Bearer a",
    body: "",
    carries: ["q"],
    answer,
    ...sent,
  };
  const call = { label: "all", form: FORM, verdict: "dispatched", arguments: { q: "probe-q" }, requests: [request] };
  return tool(name, "dispatched", { description, schema, calls: [{ ...call, shape: shape ?? { id: "text" } }] });
}
const runOf = (...plugins) => run(plugins, "2026.9.6", { forms: [FORM] });
const crm = (...tools) => runOf(plugin("crm", tools));
const DOWN = plugin("crm", [], [found("load-failed")]);
const textIn = (root) => readFileSync(join(root, SNAPSHOT_FILE), "utf8");

function written(first = crm(finder()), second = first) {
  const root = scratchFolder();
  writeSnapshot(root, {}, [[first], [second]], true);
  return root;
}

function findingsAfter(root, now, how = {}) {
  const [{ plugins }] = applySnapshot([now], readSnapshot(root), { root, isWhole: true, ...how });
  return plugins.flatMap(({ findings }) => findings);
}

describe("the file", () => {
  function resaved(save) {
    const root = written();
    writeFileSync(join(root, SNAPSHOT_FILE), save(textIn(root)));
    return root;
  }
  const withConflict = (text) => text.replace(/.*"Finds",\n/, "<<<<<<< HEAD\n$&=======\n$&>>>>>>> main\n");

  test.each([
    ["a byte-order mark", (text) => `\uFEFF${text}`],
    ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
    ["tabs", (text) => JSON.stringify(JSON.parse(text), null, "\t")],
    ["one line", (text) => JSON.stringify(JSON.parse(text))],
  ])("means the same with %s", (_, save) => {
    expect(readSnapshot(resaved(save))).toEqual(readSnapshot(written()));
  });

  test.each([
    ["it has a merge conflict", withConflict],
    ["it is not saved as UTF-8", (text) => Buffer.from(`\uFEFF${text}`, "utf16le")],
    ["in JSON at position", (text) => text.replace('"Finds",', '"Finds"')],
    ["Unexpected end of JSON", () => ""],
    ["plugins.crm.tools", (text) => text.replace('"tools"', '"tool"')],
  ])("is refused with %j, and can be written anew", (cause, save) => {
    const root = resaved(save);
    for (const expected of [UsageError, cause, "check --update-snapshot"])
      expect(() => readSnapshot(root)).toThrow(expected);
    expect(readSnapshot(root, true)).toEqual({});
  });

  test("names a tool whose requests differ in number between its two runs, and a plugin that the second lacks", () => {
    const twice = finder();
    twice.calls[0].requests.push({ ...twice.calls[0].requests[0], method: "PUT" });
    const unsettled = (second) => writeSnapshot(scratchFolder(), {}, [[crm(finder())], [second]], true);
    expect([crm(finder()), crm(twice), runOf(DOWN)].map(unsettled)).toEqual([[], ["find"], ["crm"]]);
  });

  test("of a later release is neither read nor replaced", () => {
    const root = resaved((text) => text.replace('"snapshotVersion": 1', '"snapshotVersion": 2'));
    for (const isReplaced of [false, true])
      expect(() => readSnapshot(root, isReplaced)).toThrow("needs a later release");
  });

  test("is the same whatever the order of tools, parameters and headers, and whatever the scratch folder", () => {
    const text = (order, folder) => {
      const schema = schemaOf(Object.fromEntries(order(["a", "b"]).map((name) => [name, TEXT])));
      const [headers, body] = [order(["a: 1", "b: 2"]).join("\n"), join(tmpdir(), folder, "a.txt")];
      return textIn(written(crm(...order(["find", "list"]).map((name) => finder({ name, schema, headers, body })))));
    };
    expect(text((list) => list.toReversed(), "dispatch-probe-b")).toBe(text((list) => list, "dispatch-probe-a"));
  });

  test("keeps the entry of a plugin that is down, and of one that a partial run lacks", () => {
    const root = written(runOf(plugin("crm", [finder()]), plugin("mail", [finder()])));
    const [before, down] = [readSnapshot(root), [runOf(DOWN)]];
    writeSnapshot(root, before, [down, down], false);
    expect(readSnapshot(root)).toEqual(before);
    writeSnapshot(root, before, [down, down], true);
    expect(readSnapshot(root)).toEqual({ crm: before.crm });
  });

  test("has a tool on a line of its own, which is not that of a parameter with its name", () => {
    const root = written(
      crm(
        finder({ schema: schemaOf({ tags: { ...TEXT, description: "long ".repeat(30) } }) }),
        finder({ name: "tags" }),
      ),
    );
    expect(textIn(root).split("\n")[linesInSnapshot(root, "crm")("tags") - 1]).toBe('        "tags": {');
  });
});

describe("a later run", () => {
  test.each([
    ["another path", { url: "https://crm.dev/b?q=probe-q" }, '+ request.to: "GET https://crm.dev/b"', "error"],
    ["another method", { method: "POST" }, '+ request.to: "POST https://crm.dev/a"', "error"],
    ["a renamed field", { url: "https://crm.dev/a?s=probe-q" }, '- request.query.q: "probe-q"', "error"],
    ["a lost header", { headers: "" }, '- request.headers: "authorization: Bearer"', "error"],
    [
      "a lost key",
      { headers: "authorization: Bearer undefined" },
      '+ request.headers: "authorization: Bearer undefined"',
      "error",
    ],
    ["another field read", { reads: ["key"] }, '- request.reads: "id"', "error"],
    ["another result", { shape: { key: "text" } }, '- result.id: "text"', "error"],
    ["a newly required parameter", { schema: schemaOf({ q: TEXT }) }, '+ parameters.required: "q"', "error"],
    [
      "a further parameter",
      { schema: schemaOf({ q: TEXT, n: TEXT }, []) },
      '+ parameters.properties.n.type: "string"',
      "warning",
    ],
    ["a further field in its result", { shape: { id: "text", n: "number" } }, '+ result.n: "number"', "warning"],
    ["another description", { description: "Seeks" }, '+ description: "Seeks"', "warning"],
  ])("with %s differs, and beside a baseline that is judged by whether it breaks", (_, edit, line, besideBaseline) => {
    const [root, now] = [written(), crm(finder(edit))];
    expect(findingsAfter(root, now)).toMatchObject([
      { code: "tool-changed", severity: "error", tool: "find", changes: expect.arrayContaining([line]) },
    ]);
    expect(findingsAfter(root, now, { allowsAdditions: true })).toMatchObject([{ severity: besideBaseline }]);
  });

  test("may differ where two runs of the same code did, and only there", () => {
    const at = (time, unit = "s") => crm(finder({ body: JSON.stringify({ time, unit }) }));
    const root = written(at(1), at(2));
    expect(findingsAfter(root, at(3))).toEqual([]);
    expect(findingsAfter(root, at(3, "ms"))).toMatchObject([
      { changes: ['- request.body.unit: "s"', '+ request.body.unit: "ms"'] },
    ]);
  });

  test("may lay a query out anew, and shows where a long one differs", () => {
    const fields = Array.from({ length: 80 }, (_, index) => `field${index}`);
    const asks = (indent, last) => crm(finder({ body: JSON.stringify({ query: [...fields, last].join(indent) }) }));
    const root = written(asks("\n  ", "total"));
    expect(findingsAfter(root, asks("\n\t\t", "total"))).toEqual([]);
    expect(findingsAfter(root, asks("\n  ", "sum"))[0].changes).toEqual([
      expect.stringMatching(/^- request.body.query: ….{50,60} total"$/),
      expect.stringMatching(/^\+ request.body.query: ….{50,60} sum"$/),
    ]);
  });

  test("may send on an answer of the stand-in's that has another serial number", () => {
    const sends = (serial) => crm(finder({ body: `{\t${serial.repeat(10)}"id":1}<p>more</p>` }));
    expect(findingsAfter(written(sends(" \t")), sends("\t "))).toEqual([]);
  });

  test("with a lost member of a union shows just that one", () => {
    const offers = (...values) =>
      crm(finder({ schema: schemaOf({ q: { anyOf: values.map((each) => ({ const: each })) } }) }));
    expect(findingsAfter(written(offers("a", "b", "c")), offers("a", "c"))).toMatchObject([
      { changes: ['- parameters.properties.q.anyOf.const: "b"'] },
    ]);
  });

  test("names a tool that is gone and one that is new, unless it was narrowed to others", () => {
    const root = written(crm(finder(), finder({ name: "old" })));
    expect(findingsAfter(root, crm(finder(), finder({ name: "new" })), { allowsAdditions: true })).toMatchObject([
      { tool: "old", severity: "error" },
      { tool: "new", severity: "warning" },
    ]);
    expect(findingsAfter(root, crm(finder()), { isNarrowed: true })).toEqual([]);
  });

  test("names the tools of a plugin that is gone, unless it ran only some plugins", () => {
    expect([true, false].map((isWhole) => findingsAfter(written(), runOf(), { isWhole }).length)).toEqual([1, 0]);
  });

  test("adds nothing to the error of a plugin that is down", () => {
    expect(findingsAfter(written(), runOf(DOWN))).toMatchObject([{ code: "load-failed" }]);
  });

  test("in another form compares requests and not results", () => {
    const inOtherForm = (edit) => JSON.parse(JSON.stringify(crm(finder(edit))).replaceAll(FORM, OTHER_FORM));
    expect(findingsAfter(written(), inOtherForm({ shape: "text", reads: [] }))).toEqual([]);
    expect(findingsAfter(written(), inOtherForm({ method: "PUT" }))).toHaveLength(1);
  });
});

describe.each([
  ["a lost parameter", schemaOf({}), ['the parameter "q" is gone']],
  ["a further parameter", schemaOf({ q: TEXT, n: TEXT }, []), []],
])("%s", (_, schema, breaks) => {
  const [before, after] = [crm(finder()), crm(finder({ schema }))];

  test("is held against a baseline", () => {
    const { ok, runs } = applyBaseline(buildReport([after]), buildReport([before]));
    expect(ok).toBe(breaks.length === 0);
    expect(runs[0].plugins[0].findings.flatMap(({ changes }) => changes)).toEqual(breaks.map((line) => `- ${line}`));
  });

  test("is held against an earlier release", () => {
    const [{ kind, causes }] = changesOf(
      buildReport([{ ...before, host: { name: "openclaw", version: "2026.4.9" } }, after]),
    );
    expect([kind, causes.map(({ cause }) => cause)]).toEqual([breaks.length > 0 ? "narrowed" : "none", breaks]);
  });
});

test("an error that a baseline may excuse does not hide a changed request of its tool", () => {
  const broken = (sent) =>
    runOf(plugin("crm", [{ ...finder(sent), verdict: "broken" }], [found("bad-schema", "find")]));
  const findings = findingsAfter(written(broken()), broken({ method: "DELETE" }), { allowsAdditions: true });
  expect(findings).toMatchObject([{ code: "bad-schema" }, { code: "tool-changed", severity: "error" }]);
});

test("a request that only a tool's first call sends may neither come nor go", () => {
  const { calls, ...rest } = finder();
  const wipe = { ...calls[0].requests[0], method: "DELETE", url: "https://crm.dev/all", carries: [] };
  const sending = (...early) =>
    crm({ ...rest, calls: [{ ...calls[0], label: "first", requests: [...early, ...calls[0].requests] }, ...calls] });
  for (const [before, now] of [
    [sending(), sending(wipe)],
    [sending(wipe), sending()],
  ])
    expect(findingsAfter(written(before), now)).toMatchObject([
      { code: "tool-changed", changes: expect.arrayContaining([expect.stringContaining("DELETE")]) },
    ]);
});

test("what a real service said in preparation stays out of the file", () => {
  const { calls, ...rest } = finder({ url: "https://crm.dev/orgs/8841/find", answer: {} });
  const lookUp = { ...calls[0].requests[0], url: "https://crm.dev/users/ada@corp.example", carries: [] };
  const first = { ...calls[0], label: "first", requests: [lookUp, ...calls[0].requests] };
  const text = textIn(written(crm({ ...rest, calls: [first, ...calls] })));
  expect(text).toContain("GET https://crm.dev");
  expect(text).not.toMatch(/ada@|8841/);
});

test("a short project folder is named in a path, and not in an address", () => {
  const addresses = ["https://app.asana.com/1", "https://crm.dev/app/installs"];
  expect(withoutPlaces(["/app/a.md", "file:///app/b.md", ...addresses], "/app")).toEqual([
    "<project>/a.md",
    "file://<project>/b.md",
    ...addresses,
  ]);
});
