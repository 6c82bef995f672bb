import { expect, test } from "vitest";
import { newProject, pluginIn, specimens } from "./project.ts";
import { sharedRun } from "./shared-run.ts";
import { describeForms } from "./subjects/forms.ts";
import { describeOpened } from "./subjects/opened.ts";
import { describeOwnDatabase } from "./subjects/own-database.ts";
import { describeSecretsInCheck } from "./subjects/secrets.ts";

const project = newProject({ "package.json": '{ "type": "module" }' });
project.copy(specimens, "specimens");
const check = sharedRun(project, ({ args, env }) =>
  project.cli(["check", ...args, "specimens/healthy/needs-key"], env),
);

test("check exits 1 after one boot, and leaves nothing behind", async () => {
  const { exitCode, all, stderr } = check.run;
  expect(exitCode, all).toBe(1);
  expect(stderr.match(/^Starting OpenClaw .*…$/gm), stderr).toHaveLength(1);
  expect(await project.leftovers()).toEqual([]);
});

test("a dispatch on a made-up key, or on the stand-in's answer, is marked and no finding", () => {
  const marked = { verdict: "dispatched", standIn: true };
  expect(pluginIn(check.report, "needs-key").tools).toMatchObject([marked, marked]);
  const { tools, findings } = pluginIn(check.report, "chat");
  expect([tools.find(({ name }) => name === "chat_send"), findings]).toMatchObject([marked, []]);
});

describeForms(check);
describeOpened(check);
describeOwnDatabase(check);
describeSecretsInCheck(check);
