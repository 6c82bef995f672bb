// What ends a run early is the same for every host, so these run gptme, which starts sooner than a gateway.
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test, vi } from "vitest";
import { PROMPT_MS, trap } from "./bystander.ts";
import { freePort } from "../../src/system/free-port.ts";
import { checkout, judgementOf, linkKit, newProject, specimens } from "./project.ts";

const command =
  "node -e 'http.createServer((_, response) => response.end()).listen(process.env.PORT, process.env.HOST)'";

/** A project with a service, a suite, and one healthy tool that visits an address. */
function visitorProject(url = "") {
  const settings = {
    plugins: ["visitor"],
    services: { backend: { command } },
    allowHosts: ["localhost"],
    timeoutSeconds: 300,
    tools: { visits: { args: { url } } },
  };
  const user = newProject({
    "package.json": '{ "type": "module" }',
    "dispatch-probe.config.ts": `export default ${JSON.stringify(settings)};`,
    "visitor/__init__.py": "",
    "visitor/tools/visit.py": `import requests
from gptme.tools import ToolSpec
def visits(url: str): return requests.get(url).text if url else "Stayed at home"
tool = ToolSpec(name="visit", desc="Visits", functions=[visits])
`,
    "playwright.config.ts": `import { withDispatchProbe } from "dispatch-probe/playwright";
      export default withDispatchProbe({ projects: [{ name: "all", testDir: "e2e" }] });`,
    "e2e/visits.spec.ts": `import { expect, test } from "dispatch-probe/playwright";
      test("visits", async ({ probe }) => expect(await probe("visits", { url: "${url}" })).toHaveDispatched());`,
  });
  user.copy(join(checkout, "e2e/coverage.spec.ts"), "e2e/coverage.spec.ts");
  return linkKit(user);
}

const check = (project) => project.cli(["check", "--forms", "xml"]);

describe("a suite that cannot start says why, once", () => {
  test.each([
    [
      "a bad setting",
      () => ({ DISPATCH_PROBE_STABLE_SECONDS: "soon" }),
      2,
      /DISPATCH_PROBE_STABLE_SECONDS: expected a number/g,
    ],
    ["an unknown release", () => ({ OPENCLAW_VERSION: "1999.1.1" }), 2, /There is no OpenClaw release "1999.1.1"/g],
    [
      "an unreachable database",
      async () => ({ DISPATCH_PROBE_DATABASE_URL: `postgres://probe:hunter22@127.0.0.1:${await freePort()}/audit` }),
      3,
      /DISPATCH_PROBE_DATABASE_URL \(postgres:\/\/127.0.0.1:\d+\/audit\) cannot be used: .*ECONNREFUSED/g,
    ],
  ])("%s", async (_name, variables, status, message) => {
    const project = visitorProject();
    // None of these gets as far as a gateway.
    project.copy(join(specimens, "bystander"), "bystander");
    project.edit("dispatch-probe.config.ts", (text) => text.replace('["visitor"]', '["bystander"]'));

    const { exitCode, all } = await project.playwright(["--reporter=list"], await variables());

    expect(all.match(message), all).toHaveLength(1);
    expect(all).not.toMatch(/hunter22|^\s+at /m);
    expect(exitCode).toBe(status);
    expect(await project.leftovers()).toEqual([]);
  });
});

describe("a run that is ended while its host runs leaves nothing", () => {
  const hostRuns = (project) =>
    vi.waitUntil(async () => (await project.leftovers()).some((line) => /^\S*python/.test(line)), {
      timeout: 600_000,
      interval: 250,
    });

  test.each(["SIGINT", "SIGTERM", "SIGKILL"])("the suite, by %s", async (signal) => {
    const project = visitorProject();
    const running = project.playwright();
    await hostRuns(project);

    running.kill(signal);

    expect((await running).failed).toBe(true);
    await expect.poll(() => project.leftovers(), { timeout: 20_000 }).toEqual([]);
    expect(project.report()).toMatchObject({ ok: false, complete: false });
  });

  test.each([
    ["SIGINT", 130, "The run was interrupted by SIGINT."],
    ["SIGTERM", 143, "The run was interrupted by SIGTERM."],
    ["SIGKILL", undefined, "The run did not finish."],
  ])("check, by %s", async (signal, status, problem) => {
    const project = visitorProject();
    const running = check(project);
    await hostRuns(project);

    running.kill(signal);

    expect((await running).exitCode).toBe(status);
    await expect.poll(() => project.leftovers(), { timeout: 20_000 }).toEqual([]);
    expect(project.report()).toMatchObject({
      ok: false,
      complete: false,
      problems: [problem],
    });
  });
});

test.each(["SIGINT", "SIGKILL"])("no server outlives a run that gets %s", async (signal) => {
  const project = newProject({ starts: "", "dispatch-probe.config.ts": 'export default { allowPaths: ["."] };' });
  const line = `TRACES="${project.root}" node "${join(specimens, "mcp/stdio.js")}" slow-list`;
  const running = project.cli(["check", "--mcp", line]);
  await vi.waitUntil(() => project.read("starts") !== "", { timeout: 600_000 });

  running.kill(signal);
  await running;

  await vi.waitFor(async () => expect(await project.leftovers()).toEqual([]), { timeout: 30_000 });
});

describe("the embedded Postgres is killed in mid-call", () => {
  async function killedIn(start, meanwhile = async () => {}) {
    const place = await trap(async () => {
      await meanwhile();
      const { stdout } = await execa("ps", ["axww", "-o", "pid,command"]);
      const postgres = stdout.split("\n").find((line) => line.includes(user.temp) && line.endsWith("/postgres serve"));
      process.kill(parseInt(postgres), "SIGKILL");
    });
    const user = visitorProject(place.url);

    const { exitCode, all } = await start(user);

    expect(exitCode, all).toBe(3);
    expect(Date.now() - place.struckAt).toBeLessThan(PROMPT_MS);
    expect(user.report()).toMatchObject({
      ok: false,
      complete: false,
      problems: [expect.stringMatching(/^The embedded Postgres was ended by SIGKILL/)],
    });
    expect(await user.leftovers()).toEqual([]);
    return user.report().runs[0].plugins.map(judgementOf);
  }

  test("of a check, after a second one has shared the cache and passed", async () => {
    let second;
    expect(await killedIn(check, async () => void (second = await check(visitorProject())))).toEqual([]);
    expect(second.exitCode, second.all).toBe(0);
  });

  test("of a suite", async () => {
    expect(await killedIn((user) => user.playwright())).toEqual([{ visits: "unprobed" }]);
  });
});

describe("wrong usage of check exits 2 with a message that names it", () => {
  const plugin = `${specimens}/healthy/optional`;
  test.each([
    [["--frobnicate"], /unknown option '--frobnicate'/],
    [["@ollama/openclaw-web-search@99.0.0"], /The npm registry has no package "@ollama\/openclaw-web-search@99.0.0"/],
    [[plugin, "--openclaw", "./nowhere"], /no OpenClaw is installed at/],
  ])("check %j", async (args, message) => {
    const { exitCode, stderr, stdout } = await newProject().cli(["check", ...args]);

    expect(stderr).toMatch(message);
    expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: "" });
  });
});
