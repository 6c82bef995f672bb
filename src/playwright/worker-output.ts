import { readFileSync, writeFileSync } from "node:fs";
import { redactBytes, redactStream, redactStyled } from "../evidence/redacted-stream.ts";
import { redactValue, Secrets } from "../evidence/secrets.ts";
import { isWithin } from "../system/paths.ts";
import { attempt, isObject, type JsonObject, mapValues } from "../system/values.ts";
import { askRunner } from "./rpc.ts";

// A probe sees real values, and any assertion may print them. All that a reporter gets of a test leaves the worker as
// a message to Playwright's runner. No public hook comes early enough to change a step, so the messages are changed.

/** The fields of those messages that hold a test's own text. The others are ids and states. */
const TEXTS = new Set(["title", "subtitle", "params", "name", "error", "errors", "fatalErrors", "annotations"]);

let secrets = new Secrets();
let known = "";

/** Keeps the run's secrets out of this worker's errors, steps, output and attachments, and its files in `outputDir`. */
export async function redactWorkerOutput(outputDir: string): Promise<void> {
  const isFirst = known === "";
  await learnSecrets();
  const send = process.send?.bind(process) as ((...args: unknown[]) => boolean) | undefined;
  if (!send || !isFirst) return;
  process.send = (message: unknown, ...rest: unknown[]) => {
    const event = isObject(message) && message.method === "__dispatch__" ? message.params : undefined;
    if (isObject(event) && isObject(event.params)) event.params = redactEvent(event.params, outputDir);
    return send(message, ...rest);
  };
}

/** A probe's arguments and `gateway.ensure` add to them. */
export async function learnSecrets(): Promise<void> {
  const list = await askRunner("secrets");
  if (JSON.stringify(list) === known) return;
  known = JSON.stringify(list);
  secrets = Secrets.of(list);
  for (const stream of [process.stdout, process.stderr]) redactStream(stream, secrets);
}

function redactEvent(event: JsonObject, outputDir: string): JsonObject {
  const { path } = event;
  // Playwright has just written the error context there, or copied an attachment. Any other file is the user's own.
  if (typeof path === "string" && isWithin(outputDir, path)) attempt(() => redactFile(path));
  return mapValues(event, (value, field) => {
    if (field === "body" && typeof value === "string")
      return redactBytes(Buffer.from(value, "base64"), secrets).toString("base64");
    return TEXTS.has(field) ? redactTexts(value, field === "params") : value;
  });
}

/** Playwright needs the keys and line numbers of its own objects. A step's parameters are the test's data. */
function redactTexts(value: unknown, isData: boolean): unknown {
  if (isData || typeof value === "string") return redactValue(value, (text) => redactStyled(text, secrets));
  if (Array.isArray(value)) return value.map((item) => redactTexts(item, false));
  return isObject(value) ? mapValues(value, (item) => redactTexts(item, false)) : value;
}

function redactFile(path: string): void {
  const bytes = readFileSync(path);
  const redacted = redactBytes(bytes, secrets);
  if (!redacted.equals(bytes)) writeFileSync(path, redacted);
}
