import { fileURLToPath } from "node:url";

// What the staging and the run must agree on with docker-compose.yml.

export const checkout: string = fileURLToPath(new URL("..", import.meta.url));
export const staged: string = fileURLToPath(new URL("staged", import.meta.url));

/** The mocks' entry files, by their names in the settings and in the compose file. */
export const mocks = {
  odoo: "e2e/odoo/mock/main.ts",
  gmail: "e2e/email/mock/main.ts",
  brave: "e2e/web/mock/main.ts",
};

export const CREDENTIALS = ["ODOO_API_KEY", "GMAIL_ACCESS_TOKEN", "BRAVE_API_KEY"];

/** A server as other containers reach it. */
export function addressInStack(service: string): string {
  return `http://${service}:8080`;
}
