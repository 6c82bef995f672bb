import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { bystanderProject, PROMPT_MS, QUICK_RELEASE, trap } from "./bystander.ts";
import { checkout, judgementOf, linkKit, newProject, specimens } from "./project.ts";

async function closedPort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Playwright loads one small spec much sooner than this repository's suites. */
function bystanderSuite(urls = []) {
  const command =
    "node -e 'http.createServer((_, response) => response.end()).listen(process.env.PORT, process.env.HOST)'";
  const user = bystanderProject(
    { services: { backend: { command } } },
    {
      "playwright.config.ts": `import { withDispatchProbe } from "dispatch-probe/playwright";
        export default withDispatchProbe({ projects: [{ name: "all", testDir: "e2e" }] });`,
      "e2e/visits.spec.ts": `import { expect, test } from "dispatch-probe/playwright";
        test("visits", async ({ probe }) => expect(await probe("visits", { urls: ${JSON.stringify(urls)} })).toHaveDispatched());`,
    },
  );
  user.copy(join(checkout, "e2e/coverage.spec.ts"), "e2e/coverage.spec.ts");
  return linkKit(user);
}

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
      async () => ({ DISPATCH_PROBE_DATABASE_URL: `postgres://probe:hunter22@127.0.0.1:${await closedPort()}/audit` }),
      3,
      /DISPATCH_PROBE_DATABASE_URL \(postgres:\/\/127.0.0.1:\d+\/audit\) cannot be used: .*ECONNREFUSED/g,
    ],
  ])("%s", async (_name, variables, status, message) => {
    const project = bystanderSuite();

    const { exitCode, all } = await project.playwright(["--reporter=list"], await variables());

    expect(all.match(message), all).toHaveLength(1);
    expect(all).not.toMatch(/hunter22|^\s+at /m);
    expect(exitCode).toBe(status);
    expect(await project.leftovers()).toEqual([]);
  });
});

describe("a run that is ended while its gateway runs leaves nothing", () => {
  const gatewayRuns = (project) =>
    vi.waitUntil(
      async () =>
        (await project.leftovers()).some(
          (line) => /^openclaw|openclaw.mjs gateway/.test(line) || line.includes("openclaw.mjs"),
        ),
      { timeout: 600_000, interval: 250 },
    );

  test.each(["SIGINT", "SIGTERM", "SIGKILL"])("the suite, by %s", async (signal) => {
    const project = bystanderSuite();
    const running = project.playwright();
    await gatewayRuns(project);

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
    const project = newProject();
    const running = project.cli(["check", `${specimens}/healthy/optional`]);
    await gatewayRuns(project);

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

test("a suite's gateway gets SIGTERM in mid-probe", async () => {
  const place = await trap((gatewayId) => process.kill(gatewayId, "SIGTERM"));
  const user = bystanderSuite([place.url]);

  const { exitCode, all } = await user.playwright([], QUICK_RELEASE);

  expect(exitCode, all).toBe(3);
  expect(Date.now() - place.struckAt).toBeLessThan(PROMPT_MS);
  expect(user.report()).toMatchObject({
    ok: false,
    complete: false,
    problems: [expect.stringContaining('gateway was sent SIGTERM from outside while it ran "visits"')],
  });
  expect(user.report().runs[0].plugins.map(judgementOf)).toEqual([{ visits: "unprobed" }]);
  expect(await user.leftovers()).toEqual([]);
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
