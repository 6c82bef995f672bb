import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { summaries } from "../../src/wording/summaries.ts";
import { expected as atGate } from "../recorded/gate.ts";
import { expected as withHandlers } from "../recorded/handlers.ts";
import { faulty, healthy } from "../recorded/specimens.ts";

// In docs/findings.md, a comment before each block of code names the files that it is from:
//   <!-- bad: path, fixed: path -->   before a diff
//   <!-- bad: path -->  or  <!-- fixed: path -->   before plain code

/** No code of a plugin's is at fault for the first or the last, and no plugin is known that makes a host do the second. */
const SIDES_SHOWN = { "never-dispatched": ["fixed"], "dispatched-twice": [], "tool-changed": [] };

/** What gateway tests assert of the sources that test/recorded/specimens.ts does not list. */
const JUDGED_ELSEWHERE = {
  "bad: test/specimens/disruptive/exits-in-call/index.js": ["host-crashed"], // containment.test.ts
  "bad: docs/tutorial.md": ["probe-failed"], // tutorial.test.ts
  "bad: test/specimens/agents/lossy.js": ["schema-cut"], // agents.test.ts
  "fixed: test/specimens/agents/fixed.js": [],
  "fixed: docs/tutorial.md": [],
  "fixed: e2e/integration/context.spec.ts": [], // the suite
};

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

/** Without what Prettier changes when it wraps a line, and without the prefix that keeps a twin's names apart. */
const bare = (code) =>
  code
    .replaceAll(/(?<=")fixed[_-]/g, "")
    .replaceAll(/\s+/g, "")
    .replaceAll(/,(?=[)\]}])/g, "");

function snippetsIn(text) {
  return [...text.matchAll(/^(?:<!-- (.+) -->\n\n)?```(\w*)\n([^]*?)^```/gm)].flatMap(([, sources, language, code]) =>
    (sources?.split(", ") ?? ["unknown"]).map((source) => {
      const [side, path] = source.split(": ");
      const otherSide = side === "bad" ? /^\+.*\n/gm : /^-.*\n/gm;
      return { side, path, code: language === "diff" ? code.replaceAll(otherSide, "").replaceAll(/^./gm, "") : code };
    }),
  );
}

function codesFoundIn({ side, path }) {
  const id = /^test\/specimens\/(?:faulty|healthy|handlers|gate)\/([^/]+)\//.exec(path)?.[1];
  const judgement = { ...faulty, ...healthy, ...withHandlers, ...atGate }[id];
  if (!judgement) return JUDGED_ELSEWHERE[`${side}: ${path}`];
  return Object.values(judgement).flatMap((text) => text.split(/[ ()]/).filter((word) => word in summaries));
}

const [introduction, ...sections] = read("docs/findings.md").split(/^## /m);

test("the helpers that the page shows are the specimens' own", () => {
  const { path, code } = snippetsIn(introduction).find(({ side }) => side === "helpers");
  expect(code).toBe(read(path));
});

describe.each(sections.map((section) => [section.split("\n")[0], snippetsIn(section)]))("%s", (name, snippets) => {
  test("shows bad code and different, fixed code, each with its source", () => {
    expect([...new Set(snippets.map(({ side }) => side))]).toEqual(SIDES_SHOWN[name] ?? ["bad", "fixed"]);
    expect(new Set(snippets.map(({ code }) => bare(code))).size).toBe(snippets.length);
  });

  test.each(snippets)("the $side code stands in $path, which a gateway run judges so", (snippet) => {
    expect(bare(snippet.code)).not.toBe("");
    expect(bare(read(snippet.path))).toContain(bare(snippet.code));
    expect(codesFoundIn(snippet)).toEqual(snippet.side === "bad" ? expect.arrayContaining([name]) : []);
  });
});
