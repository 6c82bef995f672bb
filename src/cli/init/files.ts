import { createHash } from "node:crypto";
import { STAND_IN_HOST, STAND_IN_URL } from "../../evidence/stand-in.ts";
import { indented, literal, propertyName, template } from "./code.ts";
import type { PluginDraft, ProjectDraft } from "./draft.ts";
import { handlerSettings } from "./handler-probes.ts";

export const MOCK_FILE = "e2e/mock.mjs";

export function specFolder({ id }: PluginDraft): string {
  if (/^[\w-]+$/.test(id)) return `e2e/${id}`;
  // The digest keeps apart ids that differ only in what a folder's name leaves out.
  const words = id.match(/\w+/g) ?? [];
  return `e2e/${[...words, createHash("sha256").update(id).digest("hex").slice(0, 6)].join("-")}`;
}

export function settingsFile(project: ProjectDraft): string {
  const skips = skipLines(project.plugins).map((line) => `    ${line}\n`);
  const tools =
    skips.length > 0
      ? `  // Nothing is proven about these yet. Give them pluginConfig, env, services or allowHosts, and remove the skip.\n  tools: {\n${skips.join("")}  },\n`
      : "";
  return `import { defineConfig } from "dispatch-probe";

export default defineConfig({
  plugins: ${literal(project.plugins.flatMap(({ folder }) => folder ?? []))},
${indented(standInSettings(project))}${tools}});
`;
}

/** The settings that do in a suite what the made-up settings and the stand-in did in the check. */
export function standInSettings({ plugins, madeUp, mock, workspace }: ProjectDraft): string {
  const places = new Map([[workspace, "workspace"]]);
  if (mock?.isAddressed) places.set(STAND_IN_URL, `services.${mock.service}.url`);
  const mentioned = JSON.stringify(madeUp.pluginConfig);
  const context = [...places].flatMap(([text, name]) => (mentioned.includes(text) ? name.split(".", 1) : []));
  const pluginConfig = literal(madeUp.pluginConfig, (leaf) => template(leaf, places));
  // These two cannot ask for the workspace, but it is the gateway's working folder.
  const relative = (leaf: unknown): string =>
    literal(typeof leaf === "string" ? leaf.replaceAll(workspace, ".") : leaf);
  const settings = [
    [
      madeUp.pluginConfig,
      `pluginConfig: ${context.length > 0 ? `({ ${context.join(", ")} }) => (${pluginConfig})` : pluginConfig},`,
    ],
    [madeUp.hostConfig, `hostConfig: ${literal(madeUp.hostConfig, relative)},`],
    [madeUp.env, `env: ${literal(madeUp.env, relative)},`],
  ] as const;
  const lines = settings.flatMap(([given, line]) => (Object.keys(given).length > 0 ? line : []));
  const isLeft =
    !mock?.isAddressed ||
    JSON.stringify([
      madeUp.hostConfig,
      madeUp.env,
      mock.routes.map(({ requests }) => requests.map(({ answer }) => answer)),
    ]).includes(STAND_IN_HOST);
  const hosts = mock?.hosts.filter((host) => isLeft || host !== STAND_IN_HOST) ?? [];
  const service = mock && {
    [mock.service]: { command: `node ${MOCK_FILE}`, ...(hosts.length > 0 && { hosts }) },
  };
  return [
    service ? `services: ${literal(service)},` : [],
    lines.length > 0 ? ["// Made up: no real key is needed.", ...lines] : [],
    handlerSettings(plugins.flatMap(({ handlers }) => handlers)),
  ]
    .flat()
    .map((line) => `${line}\n`)
    .join("");
}

export function skipLines(plugins: PluginDraft[]): string[] {
  return plugins.flatMap(({ tools }) =>
    tools.flatMap(({ name, obstacle }) => (obstacle ? `${propertyName(name)}: { skip: ${literal(obstacle)} },` : [])),
  );
}

export function playwrightConfig(plugins: PluginDraft[], host?: string): string {
  const projects = plugins.map(
    (plugin) =>
      `    { name: ${literal(plugin.id)}, testDir: ${literal(specFolder(plugin))}, plugins: [${literal(plugin.id)}]${host ? `, host: ${literal(host)}` : ""} },\n`,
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
