import { expect, test } from "vitest";
import { judgementOf, pluginIn, specimens } from "../project.ts";
import { addSettings, failuresIn } from "../shared-run.ts";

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

test("a provider gets what the probe sends", async ({ probe }) => {
  const sent = await probe.handler("fetch courier", "https://dead.invalid/lamps");
  expect(sent).toHaveDispatched();
  expect(sent.reply).toContain("The page at https://dead.invalid/lamps");
  expect(await probe.handler("speech nobody")).not.toHaveDispatched();
});

test("this one is wrong about the reply", async ({ probe }) => {
  expect((await probe.command("/weather-today")).reply).toBe("Rain");
});
`;

export function describeHandlerProbes(init, suite) {
  const { project } = init;
  const ids = ["every-hook", "answers-oddly", "fixed-handlers", "every-job"];
  init.prepare(() => {
    project.copy(specimens, "specimens");
    addSettings(project, "handlers", { plugins: ids.map((id) => `specimens/handlers/${id}`) });
  });
  suite.prepare(() => {
    project.edit("e2e/answers-oddly/handlers.probe.ts", (text) =>
      text.replace(/test\("the method odd\.returns[^]*?\n\}\);/, ""),
    );
    project.write("e2e/fixed-handlers/own.probe.ts", OWN_PROBES);
  });

  test("init writes passing probes of handlers, and coverage misses the one whose probe is gone", () => {
    const { run, report } = suite;
    expect(
      ids.flatMap((id) => failuresIn(project, id)),
      run.all,
    ).toEqual(["this one is wrong about the reply"]);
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
      "speech parrot": "dispatched",
      "provider lamp": "dispatched",
      "provider shelf": "dispatched",
      "channel pager/send": "dispatched",
    });
  });
}
