import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scriptedModels } from "../../src/hosts/openclaw/attached/gateway.ts";
import { inverseOf, patchBetween, pathsLostTo, undone } from "../../src/hosts/openclaw/attached/patches.ts";
import { Relays } from "../../src/playwright/relays.ts";
import { attachmentVariables, runningStackOf } from "../../src/settings/attachment.ts";
import { validate } from "../../src/settings/validate.ts";
import { isObject } from "../../src/system/values.ts";

describe("the variables", () => {
  const all = {
    DISPATCH_PROBE_GATEWAY_URL: "http://127.0.0.1:18789/",
    DISPATCH_PROBE_GATEWAY_TOKEN: "token",
    DISPATCH_PROBE_MODEL_URL: "http://127.0.0.1:11434",
  };
  const read = (variables, DISPATCH_PROBE_DATABASE_URL = "postgres://db") =>
    runningStackOf({ ...validate(attachmentVariables, variables, "the environment"), DISPATCH_PROBE_DATABASE_URL });

  test("name a stack whose config stays as it is, unless they say otherwise", () => {
    expect(read({ ...all, DISPATCH_PROBE_SERVICES: '{"crm":{"url":"http://127.0.0.1:1"}}' })).toEqual({
      entry: { url: "http://127.0.0.1:18789", token: "token" },
      modelUrl: "http://127.0.0.1:11434",
      services: { crm: { url: "http://127.0.0.1:1", gatewayUrl: "http://127.0.0.1:1" } },
      mayChangeConfig: false,
    });
    expect(read({ ...all, DISPATCH_PROBE_CHANGE_CONFIG: "0" }).mayChangeConfig).toBe(false);
    expect(read({ ...all, DISPATCH_PROBE_CHANGE_CONFIG: "1" }).mayChangeConfig).toBe(true);
  });

  test("DISPATCH_PROBE_DATABASE_URL alone attaches to nothing", () => {
    expect(read({})).toBeUndefined();
  });

  test("that are missing or wrong are named", () => {
    expect(() => read({ DISPATCH_PROBE_GATEWAY_TOKEN: "token" }, "")).toThrow(
      "also set DISPATCH_PROBE_GATEWAY_URL, DISPATCH_PROBE_MODEL_URL, DISPATCH_PROBE_DATABASE_URL.",
    );
    expect(() => read({ ...all, DISPATCH_PROBE_GATEWAY_URL: "localhost:18789" })).toThrow(
      /GATEWAY_URL: expected a URL/,
    );
    expect(() => read({ ...all, DISPATCH_PROBE_SERVICES: "crm=http://crm" })).toThrow(/SERVICES: expected JSON/);
  });
});

test("turns go to fake-Ollama's model under any provider's name, and never to another model", () => {
  const models = scriptedModels([
    { name: "paid/large", id: "large", api: "openai-completions", codeMode: false },
    { name: "local/fake", id: "fake", api: "ollama", codeMode: false },
  ]);

  expect(Object.entries(models).filter(([, name]) => name)).toEqual([
    ["ollama/direct", "local/fake"],
    ["ollama/tool-search", "local/fake"],
  ]);
});

describe("taking changes back", () => {
  // RFC 7386, which the host's config.patch follows.
  const patched = (target, patch) => {
    if (!isObject(patch)) return patch;
    const result = isObject(target) ? { ...target } : {};
    for (const [key, value] of Object.entries(patch)) {
      if (value === null) delete result[key];
      else result[key] = patched(result[key], value);
    }
    return result;
  };
  const leaf = fc.oneof(fc.boolean(), fc.array(fc.nat(3), { maxLength: 2 }));
  const objectOf = (value) => fc.dictionary(fc.constantFrom("a", "b", "c"), value, { noNullPrototype: true });
  const config = objectOf(fc.oneof(leaf, objectOf(fc.oneof(leaf, objectOf(leaf)))));

  test("restores the config after any series of changes, and keeps those of others", () => {
    fc.assert(
      fc.property(config, fc.array(config, { maxLength: 4 }), (original, patches) => {
        const changes = [];
        let current = original;
        for (const patch of patches) {
          changes.unshift({ patch, before: current });
          current = patched(current, patch);
        }
        const meanwhile = { ...current, theirs: "added by somebody else" };
        const undo = patchBetween(meanwhile, changes.reduce(undone, meanwhile));
        expect(patched(meanwhile, undo)).toEqual({ ...original, theirs: meanwhile.theirs });
        expect(changes.map(({ patch, before }) => inverseOf(patch, before)).reduce(patched, current)).toEqual(original);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  test("keeps what somebody has put beside the run's value, and brings back no deleted agent", () => {
    const patch = { tools: { toolSearch: false }, agents: { made: { tools: { deny: ["x"] } } } };
    const before = { agents: { made: { name: "made" } } };
    const now = { tools: { toolSearch: false, deny: ["exec"] }, agents: {} };

    expect(undone(now, { patch, before })).toEqual({ tools: { deny: ["exec"] }, agents: {} });
  });

  test("names the arrays that a patch replaces, or deletes with their object", () => {
    const before = { agents: { mine: { tools: { deny: [] } }, theirs: { tools: { deny: ["x"] } } }, folders: ["a"] };

    expect(pathsLostTo({ agents: { mine: null }, folders: [] }, before, Array.isArray)).toEqual([
      "agents.mine.tools.deny",
      "folders",
    ]);
  });
});

describe("a relayed message", () => {
  test("reaches the test whichever side comes first", async () => {
    const relays = new Relays();
    const early = relays.takeMessage("one");
    const replies = Promise.all([relays.send("one", "first"), relays.send("two", "second")]);

    expect([await early, await relays.takeMessage("two")]).toEqual(["first", "second"]);
    relays.giveReply("two", "2");
    relays.giveReply("one", "1");
    expect(await replies).toEqual(["1", "2"]);
  });

  test("ends its turn when its test ends", async () => {
    const relays = new Relays();
    const reply = relays.send("attempt 1", "hello");

    relays.abandon("attempt");

    expect(await reply).toBe("");
  });
});
