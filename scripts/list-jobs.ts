// Usage: list-jobs [shards]. Prints the CI matrix: a job for each shard of each project of a default Playwright run.
import type { JSONReport, JSONReportSuite } from "@playwright/test/reporter";
import { execa } from "execa";

const shards = Number(process.argv[2] ?? 1);
if (!Number.isInteger(shards) || shards < 1)
  throw new Error(`Expected a number of shards, but got ${process.argv[2]}.`);

const { stdout } = await execa("playwright", ["test", "--list", "--reporter=json"], { preferLocal: true });
const { config, suites } = JSON.parse(stdout) as JSONReport;
const withTests = new Set(suites.flatMap(projectsIn));
const jobs = config.projects
  .filter(({ name, metadata }) => metadata.dispatchProbe && withTests.has(name))
  .flatMap(({ name }) =>
    Array.from({ length: shards }, (_, index) => ({ project: name, shard: `${index + 1}/${shards}` })),
  );
console.log(JSON.stringify(jobs));

function projectsIn({ specs, suites: inner = [] }: JSONReportSuite): string[] {
  return [...specs.flatMap(({ tests }) => tests.map(({ projectName }) => projectName)), ...inner.flatMap(projectsIn)];
}
