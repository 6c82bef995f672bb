import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { takeBaseline } from "../../src/cli/baseline.ts";
import { readInstallation } from "../../src/hosts/openclaw/operator/installation.ts";
import { pluginsAt } from "../../src/hosts/openclaw/plugins/find.ts";
import { toolListLine, withTools } from "../../src/hosts/openclaw/plugins/manifest-edit.ts";
import { loadSettings } from "../../src/settings/load.ts";
import { mapValues } from "../../src/system/values.ts";
import { reference } from "./reports/samples.ts";
import { scratchFolder } from "./scratch.ts";

const withMark = (text) => `\uFEFF${text}`;
const withCrlf = (text) => text.replaceAll("\n", "\r\n");
const manifestWith = (...tools) =>
  `{\n  // Ours.\n  "id": "crm",\n  "contracts": {\n    "tools": [\n${tools.map((name) => `      "${name}"`).join(",\n")}\n    ]\n  }\n}\n`;

describe.each([
  ["clean", (text) => text],
  ["with a byte-order mark", withMark],
  ["with CRLF", withCrlf],
  ["with both", (text) => withMark(withCrlf(text))],
])("files saved %s", (_how, save) => {
  const folderWith = (files) => scratchFolder(mapValues(files, save));

  test.each([
    ["package.json", '{\n  "workspaces": ["packages/*"]\n}\n'],
    ["pnpm-workspace.yaml", "packages:\n  - packages/*\n"],
  ])("%s leads to a plugin, whose manifest is edited in its own style", (name, text) => {
    const [plugin] = pluginsAt(
      folderWith({
        [name]: text,
        "packages/a/package.json": '{\n  "openclaw": { "extensions": ["./main.js"] }\n}\n',
        "packages/a/openclaw.plugin.json": manifestWith("find"),
      }),
    );
    expect(plugin).toMatchObject({ id: "crm", entries: ["main.js"], failure: undefined });
    expect(plugin.manifest.contracts.tools).toEqual(["find"]);
    expect(toolListLine(plugin.manifest.text)).toBe(5);
    expect(withTools(plugin.manifest.text, ["save"])).toBe(save(manifestWith("find", "save")));
  });

  test.each([
    ["ts", "export default"],
    ["mts", "export default"],
    ["js", "export default"],
    ["mjs", "export default"],
    ["cjs", "module.exports ="],
  ])("dispatch-probe.config.%s gives its settings", async (ending, exporting) => {
    const root = folderWith({
      [`dispatch-probe.config.${ending}`]: `${exporting} {\n  env: { NOTE: \`a\nb\` },\n};\n`,
    });
    expect((await loadSettings(root)).env).toEqual({ NOTE: "a\nb" });
  });

  test("an operator's config, its includes and its .env give the installation", () => {
    const root = folderWith({
      "openclaw.json": "// Mine.\n{ tools: { $include: 'tools.json5' } }\n",
      "tools.json5": "{\n  deny: ['${FIRST}', '${QUOTED}', '${LAST_TOKEN}'],\n}\n",
      ".env": 'FIRST=a\n# A note\nQUOTED="b\nc"\nLAST_TOKEN=hunter22\n',
      "extensions/crm/openclaw.plugin.json": manifestWith("find"),
    });
    expect(readInstallation(join(root, "openclaw.json"), {})).toMatchObject({
      plugins: [{ id: "crm" }],
      tools: { deny: ["a", "b\nc", "hunter22"] },
      keys: ["hunter22"],
      caveats: [],
    });
  });

  test("a baseline opens whole", () => {
    const root = folderWith({ "report.json": JSON.stringify(reference, null, 2) });
    expect(takeBaseline(join(root, "report.json"), root)).toEqual(reference);
  });
});

test("a trailing comma in a workspace's package.json is named as the cause", () => {
  const root = scratchFolder({ "package.json": '{ "workspaces": ["packages/*"], }' });
  expect(() => pluginsAt(root)).toThrow("package.json is not valid JSON");
});
