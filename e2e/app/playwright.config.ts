import { withDispatchProbe } from "dispatch-probe/playwright";
import { env } from "./environment.ts";

const server = (command: string, url: string, path: string) =>
  ({
    command,
    url: url + path,
    env: { PORT: new URL(url).port, OLLAMA_URL: env.DISPATCH_PROBE_MODEL_URL },
    reuseExistingServer: !process.env.CI,
    gracefulShutdown: { signal: "SIGTERM", timeout: 10_000 },
    // The first start also installs OpenClaw.
    timeout: 600_000,
  }) as const;

export default withDispatchProbe({
  fullyParallel: true,
  // Turns run one at a time anyway.
  workers: 1,
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  outputDir: "test-results",
  // In this order, since the app looks for its model as it starts. In your project, the first is `npx dispatch-probe fake-ollama`.
  webServer: [
    server("node ../../dist/cli/main.js fake-ollama", env.DISPATCH_PROBE_MODEL_URL, "/api/tags"),
    server("node --import jiti/register helpdesk-mock.ts", env.HELPDESK_URL, "/health"),
    server("node --import jiti/register server/main.ts", env.APP_URL, "/health"),
  ],
  // With one plugin in a project, the kit can tell whose manifest has lost a tool.
  projects: [
    { name: "notes", testMatch: "notes.probe.ts", plugins: ["pinchy-context"] },
    { name: "helpdesk", testMatch: "helpdesk.probe.ts", plugins: ["helpdesk"] },
    { name: "chat", testMatch: "chat.probe.ts", plugins: [] },
  ],
  coverageSpec: "probes/coverage.probe.ts",
});
