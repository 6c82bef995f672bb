import { join } from "node:path";
import { onTestFinished } from "vitest";
import { listen } from "../../src/system/http.ts";
import { newProject, specimens } from "./project.ts";

/** A tenth of the time-out of a bystander's call, which a fault must not have to wait for. */
export const PROMPT_MS = 30_000;

/** A project with one healthy plugin, whose tool `visits` fetches some addresses. */
export function bystanderProject(settings, files = {}) {
  const project = newProject({
    "package.json": '{ "type": "module" }',
    "dispatch-probe.config.ts": `export default ${JSON.stringify({ plugins: ["bystander"], allowHosts: ["localhost"], timeoutSeconds: 300, ...settings })};`,
    ...files,
  });
  for (const name of ["bystander", "parts.js"]) project.copy(join(specimens, name), name);
  return project;
}

/** An address for the tool to visit. `strike` gets the gateway's process id, and the tool is held for ever after. */
export async function trap(strike) {
  const state = { url: "", struckAt: NaN };
  const server = await listen({
    async fetch({ headers }) {
      await strike(Number(headers.get("x-process")));
      state.struckAt = Date.now();
      return new Promise(() => {});
    },
  });
  onTestFinished(() => server.stop());
  return Object.assign(state, { url: server.url });
}
