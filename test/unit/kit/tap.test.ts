import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { hasFailed } from "../../../src/hosts/openclaw/recorder/outcome.ts";
import { describeResult } from "../../../src/tap/node/describe.ts";
import { overlay } from "../../../src/tap/node/patch.ts";
import { track, untrack } from "../../../src/tap/node/tracking.ts";
import { builtFile } from "../../../src/system/package.ts";

describe("a stand-in", () => {
  class Tool {
    name = "count";
    #calls = 0;
    get calls() {
      return this.#calls;
    }
    execute() {
      return ++this.#calls;
    }
  }

  test("runs methods and getters that use private fields", () => {
    const tool = overlay(new Tool(), {});
    expect([tool.execute(), tool.calls, tool instanceof Tool]).toEqual([1, 1, true]);
  });

  test("replaces a method of a frozen object, in a spread too, and leaves the original alone", () => {
    const original = Object.freeze({ name: "find", execute: () => "real" });
    const tool = overlay(original, { execute: (execute) => () => `tapped ${execute()}` });
    expect([tool.execute(), { ...tool }.execute(), original.execute()]).toEqual(["tapped real", "tapped real", "real"]);
    expect(JSON.stringify(tool)).toBe('{"name":"find"}');
  });

  test("loses in a copy what the original would lose", () => {
    expect(Object.keys(Object.assign({}, overlay(new Tool(), { execute: (execute) => execute })))).toEqual(["name"]);
  });

  test("passes changes on to the original", () => {
    const original = { old: 1 };
    const tool = overlay(original, {});
    tool.label = "Find";
    delete tool.old;
    expect(original).toEqual({ label: "Find" });
  });
});

describe("tracked parameters", () => {
  const tracked = () => {
    const reads = { names: new Set(), everything: false };
    const plain = Object.freeze({ city: "Oslo", days: [1] });
    return { plain, reads, params: track(plain, reads) };
  };

  test("note what is read, sent or not, but not what await asks of any object", async () => {
    const { params, reads } = tracked();
    const { city, unit } = await Promise.resolve(params);
    expect([city, unit, "lang" in params]).toEqual(["Oslo", undefined, false]);
    expect(Object.hasOwn(params, "zone")).toBe(false);
    expect(reads).toEqual({ names: new Set(["city", "unit", "lang", "zone"]), everything: false });
  });

  test.each([
    ["a spread", (params) => ({ ...params })],
    ["JSON", (params) => JSON.parse(JSON.stringify(params))],
    ["a clone of a result that holds them", (params) => structuredClone(untrack({ list: [params] })).list[0]],
  ])("count as wholly read by %s", (_how, copy) => {
    const { plain, params, reads } = tracked();
    expect(copy(params)).toEqual(plain);
    expect(reads.everything).toBe(true);
  });

  test("count as wholly read by a loop that waits between keys, but not by a listing that fetches none", async () => {
    const [looping, guarded] = [tracked(), tracked()];
    for (const key of Object.keys(looping.params)) await Promise.resolve(looping.params[key]);
    await Promise.resolve(Object.keys(guarded.params));
    expect([guarded.params.city, guarded.params.days]).toEqual(["Oslo", [1]]);
    expect([looping.reads.everything, guarded.reads.everything]).toEqual([true, false]);
    expect({ ...guarded.params }).toEqual(guarded.plain);
    expect(guarded.reads.everything).toBe(true);
  });

  test("can be cloned by a plugin, while what could not be cloned still cannot", () => {
    const script = `
      import v8 from "node:v8";
      import { letTrackedValuesBeCloned, track } from "${pathToFileURL(builtFile("tap/node/tracking.js")).href}";
      letTrackedValuesBeCloned();
      const params = track({ city: "Oslo" }, { names: new Set() });
      console.log(structuredClone({ params }).params.city, v8.deserialize(v8.serialize(params)).city);
      try { structuredClone(() => {}); } catch (error) { console.log(error.name); }`;
    expect(execFileSync(process.execPath, ["--input-type=module", "-e", script], { encoding: "utf8" })).toBe(
      "Oslo Oslo\nDataCloneError\n",
    );
  });

  test("leave a result that does not hold them as it is, even a circular one", () => {
    const result = { when: new Date(0), list: [] };
    result.list.push(result);
    expect(untrack(result)).toBe(result);
  });
});

describe("a result's description", () => {
  const text = (value) => [{ type: "text", text: value }];

  test("stays small for 50 MB", () => {
    const huge = "x".repeat(50_000_000);
    const described = describeResult({ content: text(huge), details: { huge, rows: Array(100_000).fill(huge) } });
    expect(described.text).toMatch(/^x+$/);
    expect(JSON.stringify(described).length).toBeLessThan(25_000);
  });

  test("keeps the text beside circular details", () => {
    const details = {};
    details.self = details;
    expect(describeResult({ content: text("done"), details })).toMatchObject({ text: "done", oddShape: undefined });
  });

  test("names binary data, and does not copy it", () => {
    const content = [{ type: "image", mimeType: "image/png", data: "AAAA" }];
    expect(describeResult({ content, details: { file: Buffer.alloc(1000), size: 10n } })).toMatchObject({
      hasMedia: true,
      data: '{"file":"(binary)","size":"10"}',
      oddShape: undefined,
    });
  });

  test.each([
    [undefined, "nothing"],
    ["done", "a bare string"],
    [[1], "a bare array"],
    [{ content: "done" }, 'an object with no "content" list'],
    [{ content: [] }, 'an empty "content"'],
    [{ content: ["done"] }, 'a "content" with no text part'],
  ])("calls %j %s", (result, oddShape) => {
    expect(describeResult(result).oddShape).toBe(oddShape);
  });
});

test.each([
  [{ error: "" }, true],
  [{ result: { details: { ok: false } } }, true],
  [{ result: { details: { error: "no key" } } }, true],
  [{ result: { details: { status: " Timed_Out " } } }, true],
  [{ result: { details: { exitCode: 1 } } }, true],
  [{ result: { details: { status: "cancelled", ok: true } } }, false],
  [{ result: { details: { status: "completed", exitCode: 1 } } }, false],
  [{ result: { details: { error: null, status: 404 } } }, false],
  [{ result: { isError: true } }, false],
  [{}, false],
])("the hook event %j is audited as a failure: %s", (event, failed) => {
  expect(hasFailed(event)).toBe(failed);
});
