import { createHash } from "node:crypto";
import type { HostPlugins } from "../../hosts/choice.ts";
import { defaultHost } from "../../hosts/index.ts";
import { indented, literal, propertyName, template } from "./code.ts";
import type { MockDraft, PluginDraft, ProjectDraft } from "./draft.ts";
import { handlerSettings } from "./handler-probes.ts";

export const MOCK_FILE = "e2e/mock.mjs";

export function specFolder({ id }: PluginDraft): string {
  if (/^[\w-]+$/.test(id)) return `e2e/${id}`;
  // The digest keeps apart ids that differ only in what a folder's name leaves out.
  const words = id.match(/\w+/g) ?? [];
  return `e2e/${[...words, createHash("sha256").update(id).digest("hex").slice(0, 6)].join("-")}`;
}

export function settingsFile({ plugins }: ProjectDraft, servers?: string): string {
  return `import { defineConfig } from "dispatch-probe";

export default defineConfig({
  plugins: ${literal(plugins.flatMap(({ folder }) => folder ?? []))},${servers ? `\n${indented(servers)}` : ""}
});
`;
}

/** The settings that do in a suite what the made-up settings and the stand-in did in the check. */
export function suiteFile({ plugins, madeUp, mcpServers, mock, workspace }: ProjectDraft): string {
  const pluginConfig = literal(madeUp.pluginConfig, (leaf) => template(leaf, new Map([[workspace, "workspace"]])));
  const isInWorkspace = JSON.stringify(madeUp.pluginConfig).includes(workspace);
  // These two cannot ask for the workspace, but it is the gateway's working folder.
  const relative = (leaf: unknown): string =>
    literal(typeof leaf === "string" ? leaf.replaceAll(workspace, ".") : leaf);
  const skips = skipLines(plugins).map((line) => `  ${line}\n`);
  const lines = [
    mock ? servicesLine(mock) : [],
    Object.keys(madeUp.pluginConfig).length > 0
      ? `pluginConfig: ${isInWorkspace ? `({ workspace }) => (${pluginConfig})` : pluginConfig},`
      : [],
    Object.keys(madeUp.hostConfig).length > 0 ? `hostConfig: ${literal(madeUp.hostConfig, relative)},` : [],
    `env: ${literal({ TZ: "UTC", ...madeUp.env }, relative)},`,
    Object.keys(mcpServers).length > 0 ? `mcpServers: ${literal(mcpServers, relative)},` : [],
    handlerSettings(plugins.flatMap(({ handlers }) => handlers)),
    skips.length > 0
      ? `// Nothing is proven about these yet. Give them pluginConfig, env, services or allowHosts, and remove the skip.\ntools: {\n${skips.join("")}},`
      : [],
  ];
  return `import { defineConfig } from "dispatch-probe";

// Only the suite gets these, beneath your settings. The keys are made up.
export default defineConfig({
${indented(lines.flat().join("\n"))}
});
`;
}

export function servicesLine({ service, hosts }: MockDraft): string {
  return `services: ${literal({ [service]: { command: `node ${MOCK_FILE}`, hosts } })},`;
}

/** `project` is the project's folder within its repository, and `suite` the command that runs the probes. */
export function workflowFile(project: string, install: string, suite: string, check = "check"): string {
  const summary = `      - if: \${{ !cancelled() }}\n        run: cat dispatch-report/summary.md >> "$GITHUB_STEP_SUMMARY"`;
  return `name: Tool dispatch
on: pull_request
permissions: { contents: read }

jobs:
  probes:
    runs-on: ubuntu-latest
    defaults: { run: { working-directory: ${JSON.stringify(project || ".")} } }
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with: { node-version: 24 }
      - uses: actions/cache@v5
        with:
          path: ~/.cache/dispatch-probe
          key: dispatch-probe-\${{ hashFiles('**/package.json', '!**/node_modules/**') }}
      - run: ${install}
      - run: npm run build --if-present
      - run: npx dispatch-probe ${check}
${summary}
      - id: suite
        run: ${suite}
${summary.replace("!cancelled()", "!cancelled() && steps.suite.conclusion != 'skipped'")}
`;
}

export function skipLines(plugins: PluginDraft[]): string[] {
  return plugins.flatMap(({ tools }) =>
    tools.flatMap(({ name, obstacle }) => (obstacle ? `${propertyName(name)}: { skip: ${literal(obstacle)} },` : [])),
  );
}

export function playwrightConfig(plugins: PluginDraft[], groups: HostPlugins[]): string {
  const projects = groups.flatMap(({ host, plugins: own }, index) =>
    plugins
      .filter(({ id }) => index === 0 || own.some((plugin) => plugin.id === id))
      .map((plugin) => {
        const name = literal(index === 0 ? plugin.id : `${plugin.id} on ${host.name}`);
        return `    { name: ${name}, testDir: ${literal(specFolder(plugin))}, plugins: [${literal(plugin.id)}]${host === defaultHost ? "" : `, host: ${literal(host.name)}`} },\n`;
      }),
  );
  return `import { withDispatchProbe } from "dispatch-probe/playwright";

export default withDispatchProbe({
  testMatch: "*.probe.ts",
  coverageSpec: "e2e/coverage.probe.ts",
  projects: [
${projects.join("")}  ],
});
`;
}

export const COVERAGE_SPEC = `import { checkCoverage, test } from "dispatch-probe/playwright";

test("every registered tool was dispatched", checkCoverage);
`;
