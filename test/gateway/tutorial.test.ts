import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { marked } from "marked";
import { expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { checkout, linkKit, newProject } from "./project.ts";

const WORKFLOW = ".github/workflows/dispatch.yml";

/** Each block of code, with what stands right before it: a file's name, or a comment with a command's exit status. */
const steps = marked
  .lexer(readFileSync(join(checkout, "docs/tutorial.md"), "utf8"))
  .filter(({ type }) => type !== "space")
  .flatMap(({ type, lang, text }, index, tokens) =>
    type === "code" ? { lang, text, label: tokens[index - 1].raw } : [],
  );

function newReader() {
  const project = linkKit(newProject());
  const bin = join(project.root, "node_modules/.bin");
  mkdirSync(bin);
  symlinkSync("../dispatch-probe/dist/cli/main.js", join(bin, "dispatch-probe"));
  symlinkSync("../@playwright/test/cli.js", join(bin, "playwright"));
  // The page shows the default release, and npx is to download nothing.
  const shell = (command, env = {}) =>
    project.run("sh", ["-c", command], { OPENCLAW_VERSION: undefined, npm_config_yes: "false", ...env });
  return { ...project, shell };
}

/** Whole lines, whatever their indentation. "…" stands for any text, and alone on a line for any number of lines. */
function patternOf(shown) {
  const escaped = (line) => line.trim().replaceAll(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  const lines = shown.map((line) => (line === "…" ? "(?:.*\n)*" : ` *${escaped(line).replaceAll("…", ".*")}\n`));
  return new RegExp(`^${lines.join("")}$`);
}

function applyDiff(text, diff) {
  const side = (sign) => diff.split("\n").flatMap((line) => (line.startsWith(sign) ? line.slice(1) : []));
  return text.replace(side("-").join("\n"), () => side("+").join("\n"));
}

test("a reader who follows docs/tutorial.md sees what it shows", async () => {
  const reader = newReader();
  const commands = [];

  for (const { lang, text, label } of steps) {
    if (lang === "console") {
      const [command, ...shown] = text.replace(/^\$ /, "").split("\n");
      const run = await reader.shell(command);
      expect(label, run.all).toContain(`<!-- exit status ${run.exitCode} -->`);
      expect(`${run.stdout}\n`).toMatch(patternOf(shown));
      commands.push(command);
    } else {
      const file = /^`(.+)`$/.exec(label.trim())?.[1];
      expect(file, `The page names no file for:\n${text}`).toBeDefined();
      if (lang === "diff") reader.edit(file, (before) => applyDiff(before, text));
      else reader.write(file, `${text}\n`);
    }
  }

  // The workflow from init runs the two commands that the reader has seen fail.
  const inCi = parseYaml(reader.read(WORKFLOW)).jobs.probes.steps.flatMap(({ run }) => run ?? []);
  expect(inCi[0]).toBe("npm ci");
  expect(inCi.filter((command) => command.startsWith("npx"))).toEqual([commands[0], commands.at(-1)]);
  await reader.shell(inCi.at(-1), { GITHUB_STEP_SUMMARY: "run-page.md" });
  expect(reader.read("run-page.md")).toContain("2 of 2 tools dispatched");
  expect(await reader.leftovers()).toEqual([]);
});
