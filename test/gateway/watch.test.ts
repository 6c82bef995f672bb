import { renameSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { judgementOf, newProject, pluginIn } from "./project.ts";

const manifest = (id, tools, more = {}) =>
  JSON.stringify({ id, configSchema: { type: "object" }, contracts: { tools }, ...more });

/** Each tool answers with the value of `answer`. */
const code = (tools, answer, head = "") => `${head}
export default function register(api) {
  for (const name of ${JSON.stringify(tools)})
    api.registerTool({ name, description: name, parameters: { type: "object", properties: {} },
      execute: async () => ({ content: [{ type: "text", text: String(await (${answer})) }] }) });
}`;

// Each test goes on from where the one before left the files.
describe("one watch", () => {
  const imports = `import { word } from "./word.ts";\nimport { shared } from "../shared.js";`;
  const edited = (tools = ["edited_say"]) => code(tools, "`${word} ${shared} ${process.pid}`", imports);
  const project = newProject({
    "package.json": `{ "type": "module" }`,
    "dispatch-probe.config.ts": 'export default { allowPaths: ["edited"] };',
    "shared.js": `export const shared = "s1";`,
    "edited/openclaw.plugin.json": manifest("edited", ["edited_say"]),
    "edited/index.ts": edited(),
    "edited/word.ts": `export const word: string = "w1";`,
    "steady/openclaw.plugin.json": manifest("steady", ["steady_say"]),
    "steady/index.js": code(["steady_say"], "Math.random()"),
    "late/openclaw.plugin.json": "{",
    "late/index.js": code(["late_say"], "'here'"),
  });
  const word = (text) => project.write("edited/word.ts", `export const word: string = "${text}";`);
  const written = () => JSON.parse(project.read("edited/out/report.json"));
  const judged = (report, id = "edited") => judgementOf(pluginIn(report, id));
  const answer = (report, id = "edited") => pluginIn(report, id).tools[0].calls[0].result;

  let watch, lines, first, pid;
  let progress = "";
  const next = async () => {
    const { value } = await lines.next();
    if (value === undefined) throw new Error(`The watch has ended:\n${progress}`);
    return JSON.parse(value);
  };

  beforeAll(async () => {
    watch = project.cli(["check", "--watch", "--strict", "--json", "--out", "edited/out", "edited", "steady", "late"]);
    watch.stderr.on("data", (text) => (progress += text));
    lines = createInterface({ input: watch.stdout })[Symbol.asyncIterator]();
    first = await next();
    pid = answer(first).split(" ").at(-1);
  });
  afterAll(async () => {
    watch.kill();
    await watch;
  });

  test("a save by rename withdraws the report, and only that plugin is called again, in the same gateway", async () => {
    expect(answer(first)).toBe(`w1 s1 ${pid}`);
    project.write("draft", `export const word: string = "w2";`);
    renameSync(join(project.root, "draft"), join(project.root, "edited/word.ts"));
    await expect
      .poll(written, { timeout: 30_000, interval: 10 })
      .toMatchObject({ ok: false, complete: false, runs: [] });

    const report = await next();
    expect(answer(report)).toBe(`w2 s1 ${pid}`);
    expect(pluginIn(report, "steady").tools).toEqual(pluginIn(first, "steady").tools);
    expect(written()).toEqual(report);
  });

  test("a verdict that a save has overtaken is never shown", async () => {
    // The tool itself saves its next version, so the save falls inside the call.
    const save = JSON.stringify([join(project.root, "edited/index.ts"), edited()]);
    project.write("shared.js", `export const shared = "s2";`);
    project.write(
      "edited/index.ts",
      code(["edited_say"], `writeFileSync(...${save})`, `import { writeFileSync } from "node:fs";`),
    );
    expect(answer(await next())).toBe(`w2 s2 ${pid}`);
  });

  test("a syntax error is a finding, until the last save of a burst corrects it", async () => {
    word('"{');
    const broken = await next();
    expect(judged(broken)).toEqual({ "*": "load-failed", edited_say: "broken" });
    expect(pluginIn(broken, "edited").findings[0].message).toContain("word.ts");
    expect(judged(broken, "steady")).toEqual({ steady_say: "dispatched" });

    for (const text of ["w3", "w4", "w5"]) word(text);
    expect(answer(await next())).toBe(`w5 s2 ${pid}`);
  });

  test("tools come and go with the code and the manifest, which may be invalid in between", async () => {
    project.write("edited/index.ts", edited(["edited_new"]));
    expect(judged(await next())).toEqual({
      edited_say: "broken unregistered-tool",
      edited_new: "broken undeclared-tool",
    });
    project.write("edited/openclaw.plugin.json", "{");
    expect(judged(await next())).toEqual({ "*": "config-rejected" });
    project.write("edited/openclaw.plugin.json", manifest("edited", ["edited_new"], { configSchema: undefined }));
    expect(judged(await next())).toEqual({ "*": "config-rejected", edited_new: "broken" });
    project.write("edited/openclaw.plugin.json", manifest("edited", ["edited_new"]));
    const report = await next();
    expect(judged(report)).toEqual({ edited_new: "dispatched" });
    expect(answer(report)).toBe(`w5 s2 ${pid}`);
  });

  test("a plugin that was left out joins once it is corrected", async () => {
    expect(judged(first, "late")).toEqual({ "*": "config-rejected" });
    project.write("late/openclaw.plugin.json", manifest("late", ["late_say"]));
    const report = await next();
    expect(answer(report, "late")).toBe("here");
    expect(report.ok).toBe(true);
    expect(answer(report, "steady")).toBe(answer(first, "steady"));
  });

  test("an unchanged plugin loses its verdict to one that takes its tool's name, and regains it", async () => {
    project.write("edited/index.ts", edited(["steady_say"]));
    project.write("edited/openclaw.plugin.json", manifest("edited", ["steady_say"]));
    expect(judged(await next(), "steady")).toEqual({ steady_say: "broken name-conflict" });
    project.remove("edited/openclaw.plugin.json");
    expect(judged(await next(), "steady")).toEqual({ steady_say: "dispatched" });
  });

  test("changed settings ask for a restart", async () => {
    project.write("dispatch-probe.config.ts", "export default {};");
    expect(await next()).toMatchObject({
      complete: false,
      problems: [expect.stringContaining("Start the command again")],
    });
    project.write("dispatch-probe.config.ts", 'export default { allowPaths: ["edited"] };');
    expect(await next()).toMatchObject({ complete: true });
  });

  test("all of that took one boot, under --strict too, and plugins with no handlers had none run", () => {
    expect(progress.match(/^Starting .*…$/gm)).toHaveLength(1);
    expect(progress).not.toMatch(/^Running \d+ handler/m);
  });

  test("a plugin that ends the gateway is blamed alone, and Ctrl-C leaves that report and nothing else", async () => {
    project.write("late/index.js", "process.exit(7);");
    const report = await next();
    expect(judged(report, "late")).toEqual({ "*": "host-crashed", late_say: "broken" });
    expect(judged(report, "steady")).toEqual({ steady_say: "dispatched" });

    watch.kill("SIGINT");
    expect((await watch).exitCode).toBe(130);
    expect(written()).toEqual(report);
    await expect.poll(() => project.leftovers(), { timeout: 10_000 }).toEqual([]);
  });
});
