import { expect, test } from "vitest";
import { linesAbout, loadErrorIn, PLUGIN_DIAGNOSTICS, withOwnPaths } from "../../src/hosts/openclaw/log.ts";

const staged = {
  root: "/scratch/staged-4",
  folder: "/scratch/staged-4/crm",
  source: { id: "crm", shownAs: "/project/crm" },
};
const capture = "/scratch/home/.openclaw/tmp/plugin-captures/fbcb/captures/openclaw-plugin-build-P2ppEo";
const line =
  `2026-01-01T15:21:06.456+00:00 [plugins] crm failed during load from ${staged.folder}/index.tapped.js: ` +
  `Package subpath './gone' is not defined in ${capture}/node_modules/openclaw/package.json ` +
  `imported from ${capture}/package-0/node_modules/crm/index.js`;

test("a load error survives a flooded log, and names the user's paths in place of scratch ones", () => {
  const lines = linesAbout(staged, ["[plugins] crm-two failed during load", line]).map((each) =>
    withOwnPaths(each, staged),
  );

  expect(line).toMatch(PLUGIN_DIAGNOSTICS);
  expect(loadErrorIn(lines)).toBe(
    "Package subpath './gone' is not defined in openclaw/package.json imported from /project/crm/index.js",
  );
});

test("a plugin's own words in the log are no load error", () => {
  const own = ["[plugins] crm failed to load its cache", "[plugins] crm: the callback must be synchronous"];

  expect(loadErrorIn(linesAbout(staged, own))).toBeUndefined();
});

test("a refusal is not about the plugin that owns the name", () => {
  const refusal = (owner, loser) =>
    `[plugins] cli command already registered: sync (${owner}) (plugin=${loser}, source=/x)`;

  expect(linesAbout(staged, [refusal("crm", "erp"), refusal("erp", "crm")])).toEqual([refusal("erp", "crm")]);
});
