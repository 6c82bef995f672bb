import type { PlannedCall } from "../../arguments/plan/planned-call.ts";
import { madeUpFolder, SAMPLE } from "../../check/settings-trials.ts";
import { patternIn, VARIES } from "../../report/snapshot/lines.ts";
import { unique, without } from "../../system/values.ts";
import { indented, literal, oneLine } from "./code.ts";
import type { PluginDraft, ProjectDraft, ToolDraft } from "./draft.ts";
import type { Recording, Recordings } from "./record.ts";
import { fixturesFor } from "./references.ts";
import { stepsOf } from "./steps.ts";

const MAX_RESULT_LENGTH = 4000;

/** With no recording of it, a probe asserts only the dispatch. */
export function specFile({ id, tools }: PluginDraft, project: ProjectDraft, recordings?: Recordings): string {
  const loads = `test(${literal(`${id} runs in its host`)}, async ({ gateway }) => {
  // No tool can be called yet. The coverage spec still fails if the plugin does not load, or drifts from its manifest.
  expect(await gateway.auditRows()).not.toHaveLength(0);
});
`;
  const probes = tools.map((tool) => probeOf(tool, project, recordings?.get(tool.title)));
  const needs = new Set(probes.flatMap((probe) => probe.needs));
  const sample = `test.beforeEach(({ workspace }) =>
  workspace.write(${literal(`${madeUpFolder(id)}/${SAMPLE.name}`)}, ${literal(SAMPLE.text)}),
);
`;
  const imports = [
    needs.has("randomUUID") ? 'import { randomUUID } from "node:crypto";\n' : "",
    needs.has("writeFile") ? 'import { writeFile } from "node:fs/promises";\n' : "",
    'import { expect, test } from "dispatch-probe/playwright";\n',
  ];
  return [
    imports.join(""),
    JSON.stringify(project.madeUp).includes(madeUpFolder(id)) ? sample : [],
    probes.map(({ code }) => code),
    tools.some(isCallable) ? [] : loads,
  ]
    .flat()
    .join("\n");
}

function isCallable({ obstacle, refused }: ToolDraft): boolean {
  return !obstacle || refused;
}

function probeOf(tool: ToolDraft, project: ProjectDraft, recording?: Recording): { code: string; needs: string[] } {
  const { name, title, refused, call = { plugin: "", tool: name, args: {} } } = tool;
  const earlier = project.plugins.flatMap(({ tools }) => tools.flatMap((each) => each.call?.after ?? []));
  const isSetUp = ({ tool: other }: PlannedCall): boolean => earlier.some((each) => each.call.tool === other);
  const { lines, needs } = stepsOf(
    { ...call, args: without(call.args, tool.idle) },
    project,
    (each) => isSetUp(each) && !project.mock?.serves.includes(each.tool),
  );
  const expectations = refused
    ? [
        "// Once it has what it needs, expect toHaveDispatched() and remove its skip from the settings.",
        "expect(call.stages).toMatchObject({ offered: true, executed: true, audited: true, delivered: true });",
      ]
    : [
        "expect(call).toHaveDispatched();",
        ...(recording ? expectationsOf(recording) : ["// Now assert call.requests and call.result."]),
      ];
  const body = [...lines, "", ...expectations].join("\n");
  const probe = `test(${literal(title)}, async (${fixturesFor(body, needs.includes("workspace") ? ["probe", "workspace"] : ["probe"])}) => {
${indented(body)}
});
`;
  return { code: isCallable(tool) ? probe : `// Skipped in the settings.\n${indented(probe, "// ")}`, needs };
}

function expectationsOf({ requests, mayHaveOthers, json, result }: Recording): string[] {
  const list = Array.isArray(requests) ? requests : [];
  // Requests that are sent at once arrive in any order.
  const ofRequests =
    list.length > 1 || mayHaveOthers
      ? list.map((request) => `expect(call.requests).toContainEqual(${expected(request)});`)
      : list.map((request) => `expect(call.requests).toEqual(${expected([request])});`);
  const count = list.length > 1 && !mayHaveOthers ? [`expect(call.requests).toHaveLength(${list.length});`] : [];
  const whole =
    json === undefined
      ? `expect(call.result).toEqual(${expected(result)});`
      : `expect(call.json).toEqual(${expected(json)});`;
  const marks = unique(String(result).match(/\b(probe|stand-in)-[\w-]*\w/g) ?? []).slice(0, 8);
  const ofResult =
    whole.length <= MAX_RESULT_LENGTH
      ? [whole]
      : marks.map((mark) => `expect(call.result).toContain(${literal(mark)});`);
  return [...ofRequests, ...count, ...ofResult];
}

function expected(value: unknown): string {
  return literal(value, (leaf) => {
    const pattern = typeof leaf === "string" ? patternIn(leaf) : undefined;
    if (leaf === VARIES || pattern === "^.*$") return "expect.anything()";
    return pattern && `expect.stringMatching(/${oneLine(pattern)}/s)`;
  });
}
