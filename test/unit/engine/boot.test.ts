import { beforeEach, expect, test, vi } from "vitest";
import { assertFailUntouched, bootStack } from "../../../src/engine/boot.ts";
import { KitError } from "../../../src/system/errors.ts";
import { PortTaken } from "../../../src/system/ports.ts";
import { FORM, subject } from "../diagnosis/evidence.ts";
import { stackWith } from "./stack.ts";

beforeEach(() => {
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  return () => stderr.mockRestore();
});

/** Boots four plugins on a release that never gets ready, and says nothing of why, if `fails` holds for their ids. */
function boot(fails, more) {
  return bootStack(planOf(fails, more));
}

function planOf(fails, more = {}) {
  let echoed;
  const { resources, facts, session } = stackWith(
    { send: async () => echoed },
    { calls: () => [{ id: "1", name: "control", offered: true, result: { text: echoed } }] },
  );
  resources.model.register = async (_turn, { calls: [{ args }] }) => void (echoed = JSON.stringify(args));
  Object.assign(resources, { pluginConfig: {} });
  Object.assign(resources.settings, { allowHosts: [] });
  Object.assign(resources, { mocks: { all: [] } });
  const inspect = ({ id }) => subject({ id }).plugin;
  Object.assign(resources, { host: { kind: { inspect } } });
  const start = async ({ plugins }) => {
    const phase = fails(plugins.map(({ id }) => id)) ? "stuck" : "ready";
    return { ...session, stop: async () => {}, state: () => ({ phase }), plugins: () => plugins.map(inspect), ...more };
  };
  const release = { facts: { ...facts, wording: { process: "the host" } }, start };
  return { resources, release, forms: [FORM], plugins: ["a", "b", "c", "d"].map((id) => ({ id, isUntouched: false })) };
}

test("a plugin that keeps the host from starting is found and left out, alone", async () => {
  const { excluded, session } = await boot((ids) => ids.includes("c"));
  expect(excluded).toMatchObject([{ id: "c", failure: { kind: "obstructs" } }]);
  expect(session.plugins().map(({ id }) => id)).toEqual(["a", "b", "d"]);
});

test.each([
  ["with no plugin", () => true, "fails with no plugin under test loaded"],
  ["only with several plugins", (ids) => ids.includes("a") && ids.includes("d"), "no single plugin"],
])("a host that fails %s gets none blamed", async (_name, fails, message) => {
  const error = await boot(fails).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(KitError);
  expect(error.message).toContain(message);
});

test("a plugin is blamed for not loading only if it fails untouched too", async () => {
  const failed = subject({ id: "b", failure: { kind: "not-loaded", detail: "No trust" } });
  const tried = [];
  const confirm = (untouched, subjects = [subject({ id: "a" }), failed]) =>
    assertFailUntouched(
      planOf((ids) => void tried.push(ids), { plugins: () => [untouched.plugin] }),
      subjects,
    );

  await confirm(failed);
  await expect(confirm(subject({ id: "b" }))).rejects.toThrow(/loads b as it is.*No trust/);
  await confirm(failed, [subject({ id: "a" })]);
  expect(tried).toEqual([["b"], ["b"]]);
});

test("once the host has failed with no plugin, no plugin is tried alone", async () => {
  const tried = [];
  await expect(boot((ids) => tried.push(ids))).rejects.toThrow(KitError);
  expect(tried).toEqual([["a", "b", "c", "d"], []]);
});

/** Gives how often the host was started, and what that ended with, if each start meets `outsideCause`. */
async function bootAgainst(outsideCause) {
  let starts = 0;
  const error = await boot(() => ++starts, { state: () => ({ phase: "ended", outsideCause }) }).catch(
    (thrown) => thrown,
  );
  return [starts, error];
}

test("a port that is taken a second time ends the run", async () => {
  const taken = new PortTaken("The port is taken.");
  expect(await bootAgainst(taken)).toEqual([2, taken]);
});

test("a host that is killed from outside as it boots gets no plugin tried alone", async () => {
  const killed = new KitError("It was sent SIGKILL from outside.");
  expect(await bootAgainst(killed)).toEqual([1, killed]);
});
