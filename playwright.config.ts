import { withDispatchProbe } from "dispatch-probe/playwright";

export default withDispatchProbe({
  fullyParallel: true,
  forbidOnly: Boolean(process.env.CI),
  reporter: [["list"], ["html", { open: "never" }]],
  projects: [
    {
      name: "integration",
      testDir: "e2e/integration",
      plugins: ["pinchy-files", "pinchy-context", "pinchy-docs"],
      services: [],
    },
    { name: "odoo", testDir: "e2e/odoo", plugins: ["pinchy-odoo"], services: ["odoo"] },
    { name: "email", testDir: "e2e/email", plugins: ["pinchy-email"], services: ["gmail"] },
    { name: "web", testDir: "e2e/web", plugins: ["pinchy-web"], services: ["brave"] },
    { name: "gptme", testDir: "e2e/gptme", host: "gptme", plugins: ["notebook"], services: [] },
    { name: "chat", testDir: "e2e/chat", plugins: ["pinchy-docs"], services: [], chatPage: true, default: false },
  ],
});
