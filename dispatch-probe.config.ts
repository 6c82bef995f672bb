import { defineConfig } from "dispatch-probe";
import { credentials, WRONG_KEY } from "./e2e/shared/credentials.ts";
import { triggers } from "./e2e/shared/fake-ollama/triggers.ts";

/** Short, because each suite waits for one time-out. */
const timeoutMs = 2000;

export default defineConfig({
  plugins: ["plugins/*", "e2e/gptme/notebook"],
  strictParameters: true,
  triggers,
  services: {
    odoo: { command: "jiti e2e/odoo/mock/main.ts", env: credentials },
    gmail: { command: "jiti e2e/email/mock/main.ts", env: credentials },
    brave: { command: "jiti e2e/web/mock/main.ts", env: credentials },
  },
  agents: { smithers: {}, intern: { deny: ["odoo_delete", "email_send"] }, stranger: {} },
  pluginConfig: ({ services, workspace }) => ({
    "pinchy-files": { allowedFolders: [`${workspace}/files`] },
    "pinchy-context": { folder: `${workspace}/context` },
    "pinchy-docs": { folder: `${workspace}/docs` },
    "pinchy-odoo": {
      baseUrl: services.odoo.url,
      database: "probe",
      login: "smithers@example.com",
      apiKey: credentials.ODOO_API_KEY,
      agents: { stranger: { apiKey: WRONG_KEY } },
      timeoutMs,
    },
    "pinchy-email": {
      baseUrl: services.gmail.url,
      accessToken: credentials.GMAIL_ACCESS_TOKEN,
      agents: { stranger: { accessToken: WRONG_KEY } },
      timeoutMs,
    },
    "pinchy-web": {
      baseUrl: services.brave.url,
      apiKey: credentials.BRAVE_API_KEY,
      agents: { stranger: { apiKey: WRONG_KEY } },
      allowedPrivateHosts: [new URL(services.brave.url).host],
      timeoutMs,
    },
  }),
});
