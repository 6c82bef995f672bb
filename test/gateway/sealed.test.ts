import { expect, test } from "vitest";
import { newProject } from "./project.ts";
import { sharedRun } from "./shared-run.ts";
import { describeConfinedCheck } from "./subjects/confined-check.ts";
import { describeSealedServers } from "./subjects/sealed-servers.ts";

const project = newProject({ "package.json": '{ "type": "module" }' });
const check = sharedRun(project, ({ args }) => project.cli(["check", ...args]));

test("check with no settings exits 1 for the faulty servers, and has no problem of its own", () => {
  expect([check.run.exitCode, check.report.problems], check.run.all).toEqual([1, undefined]);
});

describeConfinedCheck(check);
describeSealedServers(check);
