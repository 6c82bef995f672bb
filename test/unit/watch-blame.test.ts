import { expect, test } from "vitest";
import { refusedCopy } from "../../src/hosts/openclaw/plugins/complaint.ts";
import { withSharedNames } from "../../src/check/watch/watcher.ts";

const failed = (id, error) => `[plugins] ${id} failed during load from /scratch/${id}/index.tapped.js: ${error}`;

function blamed(log, earlier, registration) {
  const copies = ["crm", "notes"].map((id, index) => ({
    instance: `staged-${index + 7}`,
    root: `/scratch/staged-${index}`,
    folder: `/scratch/${id}`,
    source: { id, shownAs: `/project/${id}`, entries: ["index.js"] },
    earlierLog: new Set(earlier),
  }));
  const plugin = refusedCopy(
    copies,
    {},
    { copy: () => ({ registration, unsetVariables: [], madeUpVariables: {} }), denials: () => ({ ofCopy: () => [] }) },
    [...earlier, ...log],
  );
  return plugin && [plugin.id, plugin.failure.detail];
}

test("a failed reload is held against the copy of the host's first new complaint", () => {
  const log = [failed("notes", "SyntaxError"), failed("crm", "Cannot find module")];
  expect(blamed(log, [failed("crm", "an old error")])).toEqual(["notes", "SyntaxError"]);
});

test("a copy that has registered is not blamed for the old one that the host could not bring back", () => {
  const registration = { tools: [], factories: [], unsetVariables: [] };
  expect(blamed([failed("crm", "Cannot find module")], [], registration)).toBeUndefined();
});

test("a complaint about an unchanged plugin blames no new copy", () => {
  expect(blamed([failed("other", "SyntaxError"), failed("crm", "Cannot find module")], [])).toBeUndefined();
});

test("plugins that share a tool name with a changed one, even through a third, are checked again", () => {
  const claims = Object.entries({ a: ["x"], b: ["x", "y"], c: ["y"], d: ["z"] }).map(([id, tools]) => ({ id, tools }));
  expect(withSharedNames(["a"], claims)).toEqual(["a", "b", "c"]);
  expect(withSharedNames(["d"], claims)).toEqual(["d"]);
});

test("a refused manifest is quoted without the host's preamble", () => {
  const line =
    "[reload] config reload skipped (invalid config): plugins.entries.crm: plugin crm: manifest requires configSchema";
  expect(blamed([line], [])).toEqual(["crm", "manifest requires configSchema"]);
});
