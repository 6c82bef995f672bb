import type { PlannedCall } from "../../arguments/plan/planned-call.ts";
import { madeUpFolder, SAMPLE } from "../../check/settings-trials.ts";
import { unique } from "../../system/values.ts";
import { indented, literal, patternFor, template } from "./code.ts";
import type { PluginDraft, ProjectDraft, ToolDraft } from "./draft.ts";
import { fixturesFor } from "./references.ts";
import type { SeenRequest } from "./requests.ts";
import { stepsOf } from "./steps.ts";

export function specFile({ id, tools }: PluginDraft, project: ProjectDraft): string {
  const loads = `test(${literal(`${id} runs in its host`)}, async ({ gateway }) => {
  // No tool can be called yet. The coverage spec still fails if the plugin does not load, or drifts from its manifest.
  expect(await gateway.auditRows()).not.toHaveLength(0);
});
`;
  const probes = tools.map((tool) => probeOf(tool, project));
  const needs = new Set(probes.flatMap((probe) => probe.needs));
  const service = needs.has("expectRequest") ? project.mock?.service : undefined;
  const sample = `test.beforeEach(({ workspace }) =>
  workspace.write(${literal(`${madeUpFolder(id)}/${SAMPLE.name}`)}, ${literal(SAMPLE.text)}),
);
`;
  const imports = [
    needs.has("randomUUID") ? 'import { randomUUID } from "node:crypto";\n' : "",
    needs.has("writeFile") ? 'import { writeFile } from "node:fs/promises";\n' : "",
    service ? 'import { connectMock } from "dispatch-probe/mocks";\n' : "",
    `import { expect, test${service ? " as base" : ""} } from "dispatch-probe/playwright";\n`,
  ];
  return [
    imports.join(""),
    service ? requestFixture(service) : [],
    JSON.stringify(project.madeUp).includes(madeUpFolder(id)) ? sample : [],
    probes.map(({ code }) => code),
    tools.some(isCallable) ? [] : loads,
  ]
    .flat()
    .join("\n");
}

function requestFixture(service: string): string {
  return `const test = base.extend<{ expectRequest: (route: unknown, ...texts: string[]) => Promise<void> }>({
  /** Expects that the mock got a request to the route during this test, with all the texts in its query or body. */
  async expectRequest({ services }, use) {
    const mock = connectMock(services.${service}!.url);
    const after = (await mock.requests()).at(-1)?.number;
    await use(async (route, ...texts) => {
      const requests = (await mock.requests({ after })).map(({ method, path, query, body }) => ({
        route: \`\${method} \${path}\`,
        texts: texts.filter((text) => \`\${JSON.stringify(query)} \${body}\`.includes(text)),
      }));
      expect(requests).toContainEqual({ route, texts });
    });
  },
});
`;
}

function isCallable({ obstacle, refused }: ToolDraft): boolean {
  return !obstacle || refused;
}

function probeOf(tool: ToolDraft, project: ProjectDraft): { code: string; needs: string[] } {
  const { name, refused, call = { plugin: "", tool: name, args: {} } } = tool;
  const earlier = project.plugins.flatMap(({ tools }) => tools.flatMap((each) => each.call?.after ?? []));
  const isSetUp = ({ tool: other }: PlannedCall): boolean => earlier.some((each) => each.call.tool === other);
  const steps = stepsOf(call, project, (each) => isSetUp(each) && !project.mock?.serves.includes(each.tool));
  const requests = refused
    ? []
    : unique(requestsToExpect(tool.requests).map((request) => expectationOf(request, project, steps.expressions)));
  const expectations = refused
    ? [
        "// Once it has what it needs, expect toHaveDispatched() and remove its skip from the settings.",
        "expect(call.stages).toMatchObject({ offered: true, executed: true, audited: true, delivered: true });",
      ]
    : [
        "expect(call).toHaveDispatched();",
        ...requests,
        `// Now assert the answer (call.result, call.json)${requests.length > 0 ? "" : " and the effect"}.`,
      ];
  const needs = [...steps.needs, ...(requests.length > 0 ? ["expectRequest"] : [])];
  const fixtures = ["probe", ...["workspace", "expectRequest"].filter((fixture) => needs.includes(fixture))];
  const body = [...steps.lines, "", ...expectations].join("\n");
  const probe = `test(${literal(`${name} ${refused ? "is reached" : "is dispatched"}`)}, async (${fixturesFor(body, fixtures)}) => {
${indented(body)}
});
`;
  return { code: isCallable(tool) ? probe : `// Skipped in the settings.\n${indented(probe, "// ")}`, needs };
}

/** One that only prepares another, as for a token, may not be sent again after an earlier probe. */
function requestsToExpect(requests: SeenRequest[]): SeenRequest[] {
  const telling = requests.filter(({ isAboutArguments }) => isAboutArguments);
  return telling.length > 0 ? telling : requests.slice(-1);
}

function expectationOf(request: SeenRequest, { mock }: ProjectDraft, expressions: Map<string, string>): string {
  const written = (text: string): string => {
    const code = template(text, expressions) ?? literal(text);
    // A supplied value may be a number.
    return /^\d+$/.test(text) && expressions.has(text) ? `String(${code})` : code;
  };
  const varies = request.route.includes("*") || [...expressions.keys()].some((text) => request.route.includes(text));
  const route = varies
    ? `expect.stringMatching(/^${request.anyRoute.split("*").map(patternFor).join("[^/]+")}$/)`
    : literal(request.route);
  const words = mock?.routes
    .find(({ requests }) => requests.includes(request))
    ?.words.filter((word) => request.words.includes(word));
  return `await expectRequest(${[route, ...unique([...(words ?? []), ...request.carries]).map(written)].join(", ")});`;
}
