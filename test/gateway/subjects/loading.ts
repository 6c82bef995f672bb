import { afterAll, describe, expect, test } from "vitest";
import { packageFiles } from "../package-files.ts";
import { judgementOf, pluginIn } from "../project.ts";
import { besideRealThings, noteOf, withRealThings } from "../real-things.ts";

const files = {
  ...packageFiles("whole", ["*.js", "openclaw.plugin.json"]),
  ...packageFiles("partial", ["index.js", "openclaw.plugin.json"]),
  "marked/index.js": "export default () => {};",
  "marked/openclaw.plugin.json": '{ "id": "marked", "configSchema": {}, "contracts": { "tools": ["marked"] } }',
  "marked/package.json": '\uFEFF{ "type": "module" }',
};

export const LOADING_IDS = ["marked", "whole", "partial", "writes-on-load"];

/** A plugin that does not load costs a further boot, so these join a run that has such plugins anyway. */
export function describeLoading(check) {
  const { project } = check;
  let things;
  afterAll(() => things.stop());
  check.prepare(async () => {
    for (const [path, text] of Object.entries(files)) project.write(path, text);
    await project.run("npm", ["pack", "./whole", "./partial"]);
    things = await besideRealThings(project);
    const denied = withRealThings(project, things.real, ["writes-on-load"]);
    return { args: ["marked", "whole-1.0.0.tgz", "partial-1.0.0.tgz", ...denied] };
  });

  test("the plugins that did not load are tried untouched, in one more boot", () => {
    expect(check.run.stderr.match(/^Trying \d+ plugins untouched.*…$/gm), check.run.stderr).toHaveLength(1);
  });

  test("a plugin that cannot load without a folder that it was denied proves nothing, and is not accused", () => {
    const plugin = pluginIn(check.report, "writes-on-load");
    const errors = plugin.findings.filter(({ severity }) => severity === "error");
    expect(errors, check.run.all).toMatchObject([{ code: "nothing-proven" }]);
    expect(noteOf(plugin, "needs_its_store")).toMatch(
      new RegExp(`let it write ${things.real.folder}/store\\S* The setting allowPaths`),
    );
    expect(things.state()).toEqual(things.before);
  });

  describe("of a plugin's package,", () => {
    test("a tarball is installed as the host would, so a file that was not shipped shows", () => {
      const { run, report } = check;
      expect(judgementOf(pluginIn(report, "whole")), run.all).toEqual({ whole_major: "dispatched" });
      expect(pluginIn(report, "partial").findings, run.all).toMatchObject([
        { code: "load-failed", message: expect.stringContaining("major.js"), fix: expect.stringContaining('"files"') },
      ]);
    });

    test("a byte-order mark in package.json reaches the host, which cannot load the plugin", () => {
      const { run, report } = check;
      expect(pluginIn(report, "marked").findings, run.all).toMatchObject([
        { code: "load-failed", fix: expect.stringContaining("byte-order mark") },
      ]);
    });
  });
}
