import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { Hono } from "hono";
import { type Format, formats } from "../src/evidence/forms.ts";
import { installRelease } from "../src/hosts/gptme/install/release.ts";
import { type Answer, chatRequest } from "../src/model/conversation.ts";
import { openAiChat } from "../src/model/openai-api.ts";
import { readEnvironment } from "../src/settings/environment.ts";
import { writeWhole } from "../src/system/files.ts";
import { listen } from "../src/system/http.ts";
import { builtFile } from "../src/system/package.ts";
import { expectAll } from "./workloads.ts";

const NAMES = Array.from({ length: 20 }, (_, index) => `tool_${index}`);
const MODULE = `from gptme.message import Message
from gptme.tools import ToolSpec
from gptme.tools.base import Parameter

def execute(code, args, kwargs):
    return Message("system", f"Sunny in {code or kwargs['city']}")

city = [Parameter("city", "string", required=True)]
${NAMES.map((name) => `${name} = ToolSpec("${name}", "The weather", execute=execute, block_types=["${name}"], parameters=city)`).join("\n")}
`;

/** Seconds for three bare runs of gptme, one for each format with a call to each of 20 tools, and for `check` on the same. */
export async function measureGptme(scratch: string): Promise<{ gptmeBare: number; gptmeCheck: number }> {
  const { python } = await installRelease(undefined, readEnvironment(process.cwd()));
  const cwd = mkdtempSync(join(scratch, "gptme-"));
  writeWhole(join(cwd, "weather/__init__.py"), "");
  writeWhole(join(cwd, "weather/tools/weather.py"), MODULE);
  writeWhole(join(cwd, "gptme.toml"), '[plugins]\npaths = ["weather"]\n');

  let gptmeBare = 0;
  for (const format of formats) gptmeBare += await bareRun(python, cwd, format);
  const { stdout, durationMs } = await execa(process.execPath, [builtFile("cli/main.js"), "check", "weather"], { cwd });
  expectAll(NAMES.length, stdout);
  return { gptmeBare, gptmeCheck: durationMs / 1000 };
}

async function bareRun(python: string, cwd: string, format: Format): Promise<number> {
  const answered = new Set<string>();
  const model = await listen(
    new Hono().post("/v1/chat/completions", async (c) => {
      const request = chatRequest.parse(await c.req.json());
      const { messages } = request;
      const start = messages.findLastIndex(({ text }) => /^Call tool_\d+/.test(text));
      const name = /tool_\d+/.exec(messages[start]?.text ?? "")?.[0];
      const followers = messages.slice(start + 1);
      if (name && followers.some(({ text }) => text.includes("Sunny in Oslo"))) answered.add(name);
      const isDue = name && !followers.some(({ role }) => role === "assistant");
      return openAiChat(isDue ? callTo(name, format) : { text: "Done." }, request);
    }),
  );
  const env = {
    HOME: mkdtempSync(join(cwd, "home-")),
    OPENAI_BASE_URL: `${model.url}/v1`,
    TOOL_ALLOWLIST: NAMES.join(),
    GPTME_TIKTOKEN_TIMEOUT: "0",
    GPTME_CHECK: "false",
  };
  const flags = ["-n", "--no-stream", "--name", "run", "-m", "local/fake", "--tool-format", format, "-w", cwd];
  const prompts = NAMES.flatMap((name) => ["-", `Call ${name}`]).slice(1);
  const { durationMs } = await execa(python, ["-m", "gptme", ...flags, ...prompts], {
    cwd,
    env,
    extendEnv: false,
    stdin: "ignore",
  }).finally(() => model.stop());
  if (answered.size !== NAMES.length) throw new Error(`Bare gptme ran only ${answered.size} tools in ${format}.`);
  return durationMs / 1000;
}

function callTo(name: string, format: Format): Answer {
  if (format === "tool") return { toolCalls: [{ id: `call_${name}`, name, args: { city: "Oslo" } }] };
  return { text: format === "xml" ? `<tool-use><${name}>Oslo</${name}></tool-use>` : `\`\`\`${name}\nOslo\n\`\`\`` };
}
