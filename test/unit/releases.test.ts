import { expect, test } from "vitest";
import { gatewayConfig } from "../../src/hosts/openclaw/config.ts";
import { chooseForms } from "../../src/hosts/forms.ts";
import { formsOnOffer } from "../../src/hosts/openclaw/forms.ts";
import { traitsOf } from "../../src/hosts/openclaw/traits.ts";

const formsOf = (version, choice) => chooseForms(formsOnOffer(version), choice);

test("a form in which a release leaves no audit row is refused, with those that it has", () => {
  expect(() => formsOf("2026.8.2", ["ollama/direct"])).toThrow("It has: openai/direct, openai/tool-search.");
  expect(formsOf("2026.9.6", "all")).toHaveLength(6);
});

test.each([
  ["2026.8.2", 3],
  ["2026.9.6", 1],
])("on %s, three setups make %i gateway sections, and each new one is a restart", (version, sections) => {
  const wiring = {
    version,
    traits: traitsOf(version),
    forms: formsOf(version),
    recorder: {},
    hostConfig: {},
    plugins: [],
  };
  const setup = { agents: { one: {} }, pluginConfig: {}, surface: "direct" };
  const setups = [setup, { ...setup, surface: "tool-search" }, { ...setup, agents: { one: {}, two: {} } }];

  expect(new Set(setups.map((each) => JSON.stringify(gatewayConfig(wiring, each).gateway))).size).toBe(sections);
});
