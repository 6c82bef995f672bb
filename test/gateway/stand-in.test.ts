import { beforeAll, describe, expect, test } from "vitest";
import { expected } from "../recorded/stand-in.ts";
import { judgementOf, newProject, pluginIn, specimens } from "./project.ts";
import { checkAndRecord, expectFreshRecording } from "./recording.ts";

describe("check on the specimens that want a key or a service", () => {
  const project = newProject({ "package.json": '{ "type": "module" }' });
  let run, report;
  const toolOf = (plugin, name) => pluginIn(report, plugin).tools.find((tool) => tool.name === name);

  beforeAll(async () => {
    const settings = {
      plugins: ["specimens/keyed/*"],
      hostConfig: { messages: { responsePrefix: "From the host's config:" } },
    };
    project.copy(specimens, "specimens");
    project.write("dispatch-probe.config.ts", `export default ${JSON.stringify(settings)};`);
    run = await checkAndRecord(project);
    report = project.report();
  });

  test("exits 1, having judged them all", () => {
    expect(run.exitCode, run.all).toBe(1);
    expect(report.runs[0].plugins.map(({ id }) => id)).toEqual(Object.keys(expected));
  });

  test.each(Object.entries(expected))("judges %s", (id, judgement) => {
    expect(judgementOf(pluginIn(report, id)), run.stdout).toEqual(judgement);
  });

  test("the recorded evidence is as this run's", () => expectFreshRecording(project, "stand-in"));

  test("a tool's report has its request, and says that the stand-in answered it", () => {
    expect(toolOf("after-the-answer", "healthy_forecast")).toMatchObject({
      standIn: true,
      requests: [{ method: "GET", url: "https://api.weather.example/v1/forecast?city=probe-city", carries: ["city"] }],
    });
    expect(toolOf("notes", "note_get").standIn).toBeUndefined();
  });

  test("a crash points at its own file and line, in TypeScript too", () => {
    const lineOf = (file, text) =>
      project
        .read(file)
        .split("\n")
        .findIndex((line) => line.includes(text)) + 1;
    for (const [plugin, tool, entry, text] of [
      ["after-the-answer", "removed_helper", "index.js", "wrapLines"],
      ["on-evidence", "hides_its_crash", "index.ts", "noLongerHere"],
    ]) {
      const file = `specimens/keyed/${plugin}/${entry}`;
      const { location } = pluginIn(report, plugin).findings.find((found) => found.tool === tool);
      expect(location).toEqual({ file, line: lineOf(file, text) });
    }
  });

  test("a switch that was turned on is named", () => {
    expect(run.stdout).toMatch(/behind-a-switch.*made up: admin/);
  });

  test("the keys that were looked up are made up, and a list of denials is left alone", () => {
    const madeUp = (plugin) => pluginIn(report, plugin).madeUp.pluginConfig;
    expect(madeUp("by-agent")).toEqual(
      expect.arrayContaining(["agents.smithers.grants.weather", "allowAgents", "cities.probe-city.zone", "rooms.*"]),
    );
    expect(madeUp("by-agent")).not.toContain("denyAgents");
    expect(madeUp("by-collection")).toEqual(
      expect.arrayContaining(["scopes", "desks.front", "accounts.smithers.token"]),
    );
  });

  test("hostConfig reaches the plugin", () => {
    expect(toolOf("own-channel", "reads_host_config").calls[0].result).toBe(
      "[redacted: hostConfig.messages.responsePrefix] probe-appId probe-city",
    );
  });

  test("no fix is long or names a host that the kit invented, and nothing is left behind", async () => {
    for (const { fix } of report.runs[0].plugins.flatMap(({ findings }) => findings)) {
      expect(fix.length).toBeLessThanOrEqual(300);
      expect(fix).not.toContain(".invalid");
    }
    expect(await project.leftovers()).toEqual([]);
  });
});
