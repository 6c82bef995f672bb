import { describe, expect, test } from "vitest";
import { packageFiles } from "../package-files.ts";
import { judgementOf, pluginIn } from "../project.ts";

const files = {
  ...packageFiles("whole", ["*.js", "openclaw.plugin.json"]),
  ...packageFiles("partial", ["index.js", "openclaw.plugin.json"]),
  "marked/index.js": "export default () => {};",
  "marked/openclaw.plugin.json": '{ "id": "marked", "configSchema": {}, "contracts": { "tools": ["marked"] } }',
  "marked/package.json": '\uFEFF{ "type": "module" }',
};

export function describePackages(check) {
  const { project } = check;
  check.prepare(async () => {
    for (const [path, text] of Object.entries(files)) project.write(path, text);
    await project.run("npm", ["pack", "./whole", "./partial"]);
    return { args: ["marked", "whole-1.0.0.tgz", "partial-1.0.0.tgz"] };
  });

  describe("of a plugin's package,", () => {
    test("a tarball is installed as the host would, so a file that was not shipped shows", () => {
      const { run, report } = check;
      expect(judgementOf(pluginIn(report, "whole")), run.all).toEqual({ whole_major: "dispatched" });
      expect(pluginIn(report, "partial").findings, run.all).toMatchObject([
        { code: "load-failed", message: expect.stringContaining("major.js"), fix: expect.stringContaining('"files"') },
      ]);
    });

    test("those that did not load are tried untouched, in one more boot", () => {
      expect(check.run.stderr.match(/^Trying .* untouched.*…$/gm)).toEqual([expect.stringContaining("2 plugins")]);
    });

    test("a byte-order mark in package.json reaches the host, which cannot load the plugin", () => {
      const { run, report } = check;
      expect(pluginIn(report, "marked").findings, run.all).toMatchObject([
        { code: "load-failed", fix: expect.stringContaining("byte-order mark") },
      ]);
    });
  });
}
