import { describe, expect, test } from "vitest";
import { asksForNoImport } from "../../../src/hosts/openclaw/handlers/grants.ts";
import { excused } from "../../../src/rules/absence.ts";
import { crash, judged, subject, summary } from "./evidence.ts";

const unset = { manifest: { unsetSettings: ["apiKey"] } };
const madeUp = { madeUp: { pluginConfig: { apiKey: "made-up" }, hostConfig: {}, env: {} } };
const reading = (settingsRead) => ({ registration: { tools: [], settingsRead } });
const onValue = crash("Cannot read properties of undefined", { kind: "wrong-value" });

describe.each(["Set apiKey first", "Der Index ist kaputt"])("a plugin that throws %s as it loads", (detail) => {
  const verdict = ({ unsetVariables = [], thrownCrash, ...about }) => {
    const failure = { kind: "not-loaded", detail, thrown: { unsetVariables }, crash: thrownCrash };
    const { plugin, ...rest } = subject({ registration: { tools: [] }, ...about, failure });
    return summary(judged({ ...rest, plugin: excused(plugin, rest.fullyConfigured) }));
  };

  test.each([
    ["with nothing to set", {}],
    ["before it reads an unset setting", unset],
    ["in a suite", { ...unset, ...reading(["apiKey"]), fullyConfigured: true }],
    ["from the engine, with nothing made up", { ...unset, ...reading(["apiKey"]), thrownCrash: onValue }],
    ["from the engine, before it reads what was made up", { ...madeUp, thrownCrash: onValue }],
    ["over code that no value cures", { ...madeUp, ...reading("all"), thrownCrash: crash("x is not defined") }],
    ["from the engine, on another value than was made up", { ...madeUp, ...reading(["apiKey"]), thrownCrash: onValue }],
  ])("%s is at fault", (_, about) => expect(verdict(about)).toBe("broken load-failed"));

  test.each([
    ["after it read an unset setting", { ...unset, ...reading(["apiKey"]) }],
    ["after its import missed a variable", { unsetVariables: ["KEY"] }],
    ["on made-up settings", madeUp],
    [
      "from the engine, on a value that was made up",
      { ...madeUp, ...reading(["apiKey"]), thrownCrash: { ...onValue, code: "apiKey.id.name" } },
    ],
  ])("%s proves nothing", (_, about) => expect(verdict(about)).toBe("unprobed nothing-proven"));
});

test.each([
  [[], "unprobed broken unregistered-tool"],
  [["admin"], "unprobed unprobed (unregistered-tool)"],
])("a declared tool is missing beside another, and the plugin read the settings %j", (settingsRead, expected) => {
  const manifest = { declaredTools: ["forecast", "radar"], unsetSettings: ["admin"] };

  expect(summary(judged(subject({ manifest, registration: { settingsRead } })))).toContain(expected);
});

test.each([
  ["gatewayMethodDispatch", true],
  ["speechProviders", false],
])("a manifest whose only contract is %s asks for no import: %s", (key, expected) => {
  expect(asksForNoImport({ manifest: { contracts: { [key]: ["x"] } } }, {})).toBe(expected);
});
