// Starting a gateway is slow, so the subjects in subjects/ have no run of their own. Each adds its plugins and settings
// to one that a test file starts, and asserts on its own share of the result.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll } from "vitest";
import { checkout } from "./project.ts";
import { together } from "./together.js";

/** Runs before the file's tests. Whatever was given to `prepare` runs first, and may return `args` and `env` to add. */
export function sharedRun(project, start) {
  const preparations = [];
  const shared = { project, run: undefined, report: undefined, prepare: (step) => void preparations.push(step) };
  beforeAll(async () => {
    let command = { args: [], env: {} };
    for (const prepare of preparations) command = together(command, (await prepare()) ?? {});
    shared.run = await start(command);
    shared.report = project.report();
  });
  return shared;
}

/** Adds to the project's settings. They are given as data, or as the text of a module. */
export function addSettings(project, name, settings) {
  const text = typeof settings === "string" ? settings : `export default ${JSON.stringify(settings)};`;
  project.write(`${name}.settings.ts`, text);
  const modules = readdirSync(project.root).filter((file) => file.endsWith(".settings.ts"));
  project.write(
    "dispatch-probe.config.ts",
    `import { together } from ${JSON.stringify(join(checkout, "test/gateway/together.js"))};
    ${modules.map((file, index) => `import part${index} from "./${file}";`).join("\n")}
    export default [${modules.map((_file, index) => `part${index}`).join()}].reduce(together);`,
  );
}

/** Adds a Playwright project with one spec, and with no service. */
export function addProject(project, name, plugins, spec) {
  const entry = JSON.stringify({ name, testDir: `e2e/${name}`, plugins, services: [] });
  project.edit("playwright.config.ts", (text) => text.replace("projects: [", `$& ${entry},`));
  project.write(`e2e/${name}/${name}.spec.ts`, spec);
}

/** How each test of one of Playwright's projects ended, by title, as its JSON reporter wrote in results.json. */
export function outcomesIn(project, name) {
  const specsIn = ({ specs = [], suites = [] }) => [...specs, ...suites.flatMap(specsIn)];
  return Object.fromEntries(
    specsIn(JSON.parse(project.read("results.json"))).flatMap(({ title, tests }) =>
      tests.filter(({ projectName }) => projectName === name).map(({ status }) => [title, status]),
    ),
  );
}

export function failuresIn(project, name) {
  const outcomes = Object.entries(outcomesIn(project, name));
  if (outcomes.length === 0) throw new Error(`The project "${name}" ran no test.`);
  return outcomes.flatMap(([title, outcome]) => (outcome === "unexpected" ? title : []));
}
