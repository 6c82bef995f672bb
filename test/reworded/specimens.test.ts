import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newProject, specimens } from "../gateway/project.ts";
import { readRecording, replay } from "../recorded/replay.ts";
import granted from "../specimens/handlers/fixed-handlers/settings.js";
import fixed from "../specimens/healthy/fixed-once-configured/settings.js";
import { errorsIn, rewordSpecimens } from "./reword.ts";

async function errorsOf({ isReworded }, settings, flags) {
  const project = newProject({
    "package.json": '{ "type": "module" }',
    "dispatch-probe.config.ts": `export default ${JSON.stringify(settings)};`,
  });
  project.copy(specimens, "specimens");
  if (isReworded) rewordSpecimens(join(project.root, "specimens"));
  const run = await project.cli(["check", ...flags]);
  expect(run.exitCode, run.all).toBe(1);
  return errorsIn(project.report().runs[0].plugins).toSorted();
}

/** Only its complaint tells how its key must begin. Without that it never loads, and the run has to say so. */
const NEVER_LOADED = { "stand-in": ["picky-key › *: nothing-proven"] };

test.each([
  [
    "specimens",
    {
      plugins: ["specimens/faulty/*", "specimens/healthy/*"],
      pluginConfig: {
        ...fixed.pluginConfig,
        "wrong-settings": { retries: "many" },
        "needs-network": { allowedUrl: "http://one.invalid", otherUrl: "http://other.invalid" },
      },
      tools: { skipped: { skip: "ends the process" } },
    },
    ["--no-stand-in", "--timeout", "10"],
  ],
  ["stand-in", { plugins: ["specimens/keyed/*"] }, []],
  ["handlers", { ...granted, plugins: ["specimens/handlers/*"] }, ["--timeout", "4"]],
])("OpenClaw's specimens in other words have the errors of the recording %s", async (name, settings, flags) => {
  const recorded: string[] = [...errorsIn(readRecording(name).map(replay)), ...(NEVER_LOADED[name] ?? [])];
  expect(await errorsOf({ isReworded: true }, settings, flags)).toEqual(recorded.toSorted());
});

test("gptme's specimens in other words have the same errors", async () => {
  const folders = ["healthy", "faulty", "keyed"].flatMap((kind) =>
    readdirSync(join(specimens, "gptme", kind)).map((name) => `specimens/gptme/${kind}/${name}`),
  );
  expect(await errorsOf({ isReworded: true }, {}, folders)).toEqual(await errorsOf({ isReworded: false }, {}, folders));
});
