import { withDispatchProbe } from "dispatch-probe/playwright";
import example from "../../e2e/app/playwright.config.ts";

export default withDispatchProbe({
  timeout: 0,
  webServer: [example.webServer ?? []].flat().map((server) => ({ ...server, cwd: "../../e2e/app" })),
  projects: [{ name: "turns", testMatch: "turns.probe.ts" }],
  coverageSpec: "../../e2e/app/probes/coverage.probe.ts",
});
