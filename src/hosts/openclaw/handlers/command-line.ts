import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { handlerLabel } from "../../../evidence/handler.ts";
import { TapReader } from "../../../tap/node/reader.ts";
import type { HandlerReply } from "../../handlers.ts";
import type { Job } from "./ledger.ts";

/** Runs one of a plugin's CLI commands in a process of its own. With no words of the user's, it only asks for its help. */
export async function runCommand({ ledger, target, id, text = "--help", signal }: Job): Promise<HandlerReply> {
  const { staged, handler } = target;
  const eventsFile = join(ledger.deployment.folder, `tap-${randomUUID()}.jsonl`);
  const tap = new TapReader(eventsFile);
  const command = ledger.launch({ args: `${id} ${text}`.trim().split(/\s+/), eventsFile });
  signal.addEventListener("abort", () => void command.stop());
  const { code } = await command.ended;
  for (const { result, ...run } of tap.handlers().recent())
    if (result && run.instance === staged.instance && handlerLabel(run) === handlerLabel(handler))
      ledger.tap.handlers().adopt({ ...run, result });
  return { text: command.output.lines().join("\n"), isError: code !== 0 };
}
