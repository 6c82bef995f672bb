import { expect, test } from "vitest";
import { judgementOf, linkKit, newProject, pluginIn, specimens } from "./project.ts";

const OWN_PROBES = `import { expect, test } from "dispatch-probe/playwright";

test("a command answers with its arguments", async ({ probe }) => {
  const sent = await probe.command("/forecast Bergen");
  expect(sent).toHaveDispatched();
  expect(sent.reply).toContain("Bergen");
  expect(sent).not.toHaveFiredHook("after_tool_call");
});

test("a tool's probe sees the hooks of its turn", async ({ probe }) => {
  const call = await probe("fixed_forecast", { city: "Oslo" });
  expect(call).toHaveFiredHook("after_tool_call", "every-hook");
  expect(call).not.toHaveFiredHook("after_tool_call", "fixed-handlers");
});

test("a route and a method get what the probe sends", async ({ probe }) => {
  expect(await probe.route("/odd/json", { body: { city: "Oslo" } })).toMatchObject({ status: 200, json: { city: "Oslo" } });
  expect((await probe.method("odd.wantsCity", { city: "Oslo" })).json).toEqual({ sky: "sunny" });
  expect(await probe.command("/no-such-command")).not.toHaveDispatched();
});

test("this one is wrong about the reply", async ({ probe }) => {
  expect((await probe.command("/weather-today")).reply).toBe("Rain");
});
`;

test("init writes passing probes of handlers, and coverage misses the one whose probe is gone", async () => {
  const project = linkKit(newProject({ "package.json": '{ "type": "module" }' }));
  project.copy(specimens, "specimens");
  const ids = ["every-hook", "answers-oddly", "fixed-handlers"];
  const init = await project.cli(["init", "--no-install", ...ids.map((id) => `specimens/handlers/${id}`)]);
  expect(init.exitCode, init.all).toBe(0);
  project.edit("e2e/answers-oddly/handlers.probe.ts", (text) =>
    text.replace(/test\("the method odd\.returns[^]*?\n\}\);/, ""),
  );
  project.write("e2e/fixed-handlers/own.probe.ts", OWN_PROBES);

  const run = await project.playwright();

  const report = project.report();
  const failed = [...run.stdout.matchAll(/^ +\d+\) .* › (.*?) *─*$/gm)].map(([, title]) => title);
  expect(failed, run.all).toEqual(["this one is wrong about the reply", "every registered tool was dispatched"]);
  const judged = Object.assign({}, ...ids.map((id) => judgementOf(pluginIn(report, id))));
  expect(Object.entries(judged).filter(([, judgement]) => judgement.startsWith("broken"))).toEqual([
    ["method odd.returns", "broken never-dispatched"],
    ["command weather-today", "broken probe-failed"],
  ]);
  expect(judged).toMatchObject({
    "hook before_reset": "dispatched",
    "hook before_prompt_build": "dispatched (grant-needed)",
    "method odd.wantsCity": "dispatched",
    "skill folded": "dispatched",
  });
});
