import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { Confinement } from "../src/confinement/index.ts";
import type { Form } from "../src/evidence/forms.ts";
import { type InstalledAgent, installAgent } from "../src/hosts/agents/install.ts";
import { AgentProcess } from "../src/hosts/agents/process.ts";
import { claudeCode } from "../src/hosts/agents/recipes/claude-code.ts";
import { codex } from "../src/hosts/agents/recipes/codex.ts";
import { gemini } from "../src/hosts/agents/recipes/gemini.ts";
import { openCode } from "../src/hosts/agents/recipes/opencode.ts";
import type { SessionPlan } from "../src/hosts/session.ts";
import { loadSettings } from "../src/settings/load.ts";
import { readText, writeWhole } from "../src/system/files.ts";
import { builtFile, packageRoot } from "../src/system/package.ts";

const RECIPES = [claudeCode, codex, gemini, openCode];
const TOOLS = 20;
const SERVER = `import { serve, tool } from "./serve.mjs";
const inputSchema = { type: "object", properties: { city: { type: "string" }, days: { type: "integer" } }, required: ["city"] };
serve(Array.from({ length: ${TOOLS} }, (_, index) => tool("weather_" + index, { inputSchema })));
`;

/** Seconds for a bare run of each agent in each of its forms, with two calls to each of 20 tools, and for `check` on the same. */
export async function measureAgents(scratch: string): Promise<{ agentsBare: number; agentsCheck: number }> {
  const cwd = mkdtempSync(join(scratch, "agents-"));
  writeWhole(join(cwd, "serve.mjs"), readText(join(packageRoot, "test/specimens/agents/serve.js")));
  writeWhole(join(cwd, "bench.mjs"), SERVER);
  const settings = await loadSettings(cwd);
  const run = {
    scratch: cwd,
    workspace: join(cwd, "workspace"),
    confinement: await Confinement.start(settings, cwd, "check"),
  };

  let agentsBare = 0;
  for (const recipe of RECIPES) {
    const agent = await installAgent(recipe, recipe.release, settings.environment.DISPATCH_PROBE_CACHE);
    for (const form of recipe.forms) agentsBare += await bareRun(agent, form, { run, folder: cwd } as SessionPlan);
  }
  const args = ["check", "--mcp", "node bench.mjs", ...RECIPES.flatMap(({ name }) => ["--host", name])];
  const { stdout, durationMs } = await execa(process.execPath, [builtFile("cli/main.js"), ...args], { cwd });
  if (stdout.split(`${TOOLS} of ${TOOLS} tools dispatched`).length <= RECIPES.length) throw new Error(stdout);
  return { agentsBare, agentsCheck: durationMs / 1000 };
}

/** The agent starts the server itself, with no proxy, tap or audit log. It is confined, as it always is. */
async function bareRun(agent: InstalledAgent, form: Form, plan: SessionPlan): Promise<number> {
  const { recipe, label } = agent;
  const startedAt = performance.now();
  const running = new AgentProcess(agent, form);
  await running.start(plan, { bench: { command: process.execPath, args: [join(plan.folder, "bench.mjs")] } }, []);
  try {
    await running.untilAsked();
    const offered = (await recipe.findTools?.(running, ["bench"])) ?? running.request.tools;
    const tools = offered.filter(({ name }) => name.includes("weather_"));
    for (const [round, args] of [{ city: "Oslo", days: 3 }, { city: "Oslo" }].entries()) {
      const calls = tools.map(({ name, namespace }, index) => ({ id: `r${round}c${index}`, name, namespace, args }));
      await running.call(calls.map((call) => recipe.write?.(call, running) ?? call));
    }
    const answered = [...running.request.results.values()].filter(({ text }) => text.includes("Oslo")).length;
    if (answered !== 2 * TOOLS) throw new Error(`Bare ${label} answered only ${answered} calls in ${form}.`);
    return (performance.now() - startedAt) / 1000;
  } finally {
    await running.stop();
  }
}
