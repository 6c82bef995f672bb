import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { handlerLabel } from "../../../evidence/handler.ts";
import { TapReader } from "../../../tap/node/reader.ts";
import type { HandlerReply } from "../../handlers.ts";
import type { Job } from "./ledger.ts";

/** Runs a command of the host's in a process of its own, and takes over the runs of the job's handler in there. */
export async function runCommand({ ledger, target, signal }: Job, line: string): Promise<HandlerReply> {
  const { staged, handler } = target;
  const eventsFile = join(ledger.deployment.folder, `tap-${randomUUID()}.jsonl`);
  const tap = new TapReader(eventsFile);
  const command = ledger.launch({ args: line.trim().split(/\s+/), eventsFile });
  signal.addEventListener("abort", () => void command.stop());
  const { code } = await command.ended;
  for (const { result, ...run } of tap.handlers().recent())
    if (result && run.instance === staged.instance && handlerLabel(run) === handlerLabel(handler))
      ledger.tap.handlers().adopt({ ...run, result });
  return { text: command.output.lines().join("\n"), isError: code !== 0 };
}
