import { withDispatchProbe } from "dispatch-probe/playwright";

export default withDispatchProbe({
  workers: 1,
  timeout: 0,
  reporter: "list",
  projects: [
    { name: "cases", testMatch: "cases.probe.ts" },
    { name: "helpdesk", testMatch: "ticket.probe.ts", plugins: ["helpdesk"] },
    { name: "looks", testMatch: "look.probe.ts", plugins: ["helpdesk"], default: false },
    { name: "mishaps", testMatch: "mishaps.probe.ts" },
  ],
  coverageSpec: "../../../e2e/app/probes/coverage.probe.ts",
});
