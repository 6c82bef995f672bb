import { existsSync } from "node:fs";
import { beforeEach, expect, test, vi } from "vitest";
import { Driver } from "../../../src/engine/driver.ts";
import { FORM, subject } from "../diagnosis/evidence.ts";
import { stackWith } from "./stack.ts";

beforeEach(() => {
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  return () => stderr.mockRestore();
});

const inspect = ({ id }) => subject({ id }).plugin;
const ids = (plugins) => plugins.map(({ id }) => id);

/** Drives two plugins on a release with no control tool, whose sessions have only what every host must give, and `more`. */
async function drive(more = () => ({})) {
  const calls = (scripted) => scripted.map(({ tool }) => ({ id: tool, name: tool, offered: true }));
  const { resources, session } = stackWith({ stop: async () => {} }, { calls });
  Object.assign(resources, { pluginConfig: {}, mocks: { all: [] }, host: { kind: { inspect } } });
  Object.assign(resources.settings, { allowHosts: [] });
  const started = [];
  const start = async (plan) => {
    started.push(plan);
    return { ...session, plugins: () => plan.plugins.map(inspect), ...more() };
  };
  const release = { facts: { label: "The host" }, start };
  const driver = await Driver.start({ resources, release, forms: [FORM], plugins: [{ id: "a" }, { id: "b" }] });
  return { driver, started };
}

test("a host with no extras takes a turn, and gets a changed plugin in a new session", async () => {
  const { driver, started } = await drive();
  expect(Object.keys(driver.session).toSorted()).toEqual(["log", "observe", "plugins", "send", "state", "stop"]);
  const { calls } = await driver.runTurn({ form: FORM, calls: [{ tool: "find" }] });
  expect(calls).toMatchObject([{ tool: "find", reply: "Done.", audit: [{ outcome: "success" }] }]);

  await driver.renew([]);
  await driver.renew([{ id: "b", isNew: true }]);
  expect(started.map(({ plugins }) => plugins[1])).toEqual([{ id: "b" }, { id: "b", isNew: true }]);
  expect(started.map(({ folder }) => existsSync(folder))).toEqual([false, true]);
});

test("a copy that the host refuses is left out, and the rest is reloaded in the same session", async () => {
  const reload = vi.fn(async (admitted) => (ids(admitted).includes("b") ? { refused: { id: "b" } } : "applied"));
  const { driver, started } = await drive(() => ({ reload }));
  await driver.renew([{ id: "a" }, { id: "b" }]);
  expect(reload.mock.calls.map(([admitted]) => ids(admitted))).toEqual([["a", "b"], ["a"]]);
  expect([ids(driver.excluded), started.length]).toEqual([["b"], 1]);
});

test("a reload that no turn can prove ends in a new session", async () => {
  const config = { whyPending: () => Promise.reject(new Error("The connection broke.")) };
  const { driver, started } = await drive(() => ({ reload: async () => "applied", config }));
  await driver.renew([{ id: "a" }]);
  expect([driver.excluded, started.length]).toEqual([[], 2]);
});

test("a session in which a call has hung is replaced, and never reloaded", async () => {
  const reload = vi.fn();
  const state = () => ({ phase: "ready", runs: [{ tool: "find", startedAt: 0, yielded: true }] });
  const { driver, started } = await drive(() => ({ reload, state, send: () => new Promise(() => {}) }));
  await driver.runTurn({ form: FORM, calls: [{ tool: "find" }] });
  await driver.renew([]);
  expect([reload.mock.calls.length, started.length, driver.isSpent()]).toEqual([0, 2, false]);
});
