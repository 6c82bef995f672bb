// Usage: python-tools lint | format | typecheck. Runs ruff or mypy from the cache, beside the tested gptme and its types.
import { join } from "node:path";
import { execa } from "execa";
import { DEFAULT_RELEASE } from "../src/hosts/gptme/facts.ts";
import { installRelease } from "../src/hosts/gptme/install/release.ts";
import { readEnvironment } from "../src/settings/environment.ts";
import { pythonPrograms } from "./python-programs.ts";

const environment = readEnvironment(process.cwd());
const programs = await pythonPrograms(["ruff==0.17.8", "mypy==2.5.0"]);

async function run(tool: string, ...args: string[]): Promise<void> {
  const { exitCode } = await execa(join(programs, tool), args, { stdio: "inherit", reject: false });
  if (exitCode !== 0) process.exitCode = 1;
}

const [job] = process.argv.slice(2);
if (job === "format") {
  await run("ruff", "format", "--quiet");
} else if (job === "lint") {
  await run("ruff", "check", "--quiet");
  await run("ruff", "format", "--quiet", "--check");
} else if (job === "typecheck") {
  await run("mypy", "--python-executable", (await installRelease(DEFAULT_RELEASE, environment)).python);
} else {
  throw new Error("Expected lint, format or typecheck.");
}
